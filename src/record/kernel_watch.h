/* Has the kernel report a child's switches, forks and names, and writes them as trace/kernel_log.h says. It
 * takes no privileges where perf_event_paranoid is 2 or less. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

typedef struct KernelWatch KernelWatch;

/* The log starts when the child calls exec, and follows all its descendants. NULL, with the cause, if the
 * kernel will not. */
KernelWatch *kernel_watch_start(pid_t child, const char *path, Error *error);
/* Frees it. False if the log could not be written. */
bool kernel_watch_stop(KernelWatch *watch, Error *error);
