/* The kernel's own account of a recording: each switch, fork and thread name. `corelanes record` writes it
 * beside the processes' folders. It is a stored format, which docs/recording.md describes. */
#pragma once

#include "trace/trace.h"

#define KERNEL_LOG_NAME "kernel.log"
/* The version follows in decimal, with a line end. */
#define KERNEL_LOG_MAGIC "corelanes kernel log "

enum { KERNEL_LOG_VERSION = 1 };

typedef enum {
    KERNEL_SWITCHED_IN,
    KERNEL_BLOCKED,
    KERNEL_PREEMPTED,
    KERNEL_EXITED,
    KERNEL_FORKED, /* the next entry is in its place, and has the parent's tid */
    KERNEL_NAMED,  /* the name takes the place of the next entry */
    KERNEL_LOST,   /* the tid's place has how many events */
} KernelEventKind;

typedef struct {
    uint64_t time_ns; /* from 1970 */
    uint32_t tid;
    uint16_t cpu;
    uint16_t kind; /* KernelEventKind */
} KernelEvent;

/* For the caller to free; NULL if the file's recording has none. */
char *kernel_log_path(const TraceFile *file);
/* Gives each thread its `kernel`, from the log of its workload. What is wrong with a log becomes a warning.
 */
void kernel_log_attach(Trace *trace);
/* For the facts of a bundle, or of a log: checks them, and lists their CPUs. */
bool kernel_facts_settle(Trace *trace);
