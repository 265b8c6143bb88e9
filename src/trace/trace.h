/* The index of everything a user opened: its files, its threads and what is wrong with them.
 * Read-only once loaded, so any number of threads may share it. */
#pragma once

#include "binary/binary.h"
#include "trace/discover.h"
#include "trace/syscalls.h"
#include "trace/thread.h"

typedef struct Trace Trace;

typedef struct {
    const TracePath *paths;
    size_t path_count;
    const char *cache_folder; /* NULL for no cache */
    bool any_runs; /* separate recordings in one workload only get a warning, as their times will not be used
                    */
    /* While a long read goes on, this now and then gets a trace of what there is so far, and takes it. It
     * runs on one of the reading threads. May be NULL. */
    void (*show_partial)(void *context, Trace *partial);
    void *context;
    SearchFolders binaries; /* for raw streams */
} TraceSource;

typedef struct {
    char *message;
    bool damage; /* part of the trace was unreadable */
} Warning;

struct Trace {
    char *name; /* of each workload's program, or else of its folder */
    TraceFiles files;
    ARRAY(Thread) threads; /* in ordinal order */
    ARRAY(CpuPlace) cpus;  /* those seen, by number */
    ARRAY(Warning) warnings;
    char *cache_failure; /* why the cache could not be written, or NULL */

    Counts total;
    uint64_t syscalls, maybe_blocking, kernel_instrs, timestamps;
    uint64_t unfiltered_instrs;  /* what a filtered trace's threads really ran; 0 unless all of them say */
    uint64_t first_timestamp_us; /* of the first workload */
    int64_t duration_us;         /* of the longest workload */
    uint64_t type_bits;
    uint32_t version, workload_count;
    uint32_t peak_live_cores; /* as stated beside a public trace, or 0 */
    bool core_sharded, cpus_known, damaged;
    bool has_kernel_log, has_stays; /* the second: it gave those of every thread */
    bool has_names;                 /* its threads have, and not all the same */
    bool times_real;                /* some thread's are */
    char *separate_runs;            /* why the files of some workload cannot be one run, or NULL */
    bool partial;                   /* it is still being read */
    char *bundle_of; /* if it came from a bundle, and so has no records: the trace that has them. Else NULL */
};

/* What an anonymous bundle has for `bundle_of`. */
#define UNNAMED_ORIGIN "the trace that it was made from"
/* Whether its functions and locks have numbers for names, which mean nothing outside it. */
bool trace_is_anonymous(const Trace *trace);

/* NULL if there is no thread to show. A damaged file only adds a warning. */
Trace *trace_load(const TraceSource *source, Task *task, Error *error);
/* The second half of loading, for files that have their indexes. Takes them from `found`. */
Trace *trace_from_files(Discovery *found, Error *error);
void trace_free(Trace *trace);
/* False, with a message that names the trace, for a bundle. */
bool trace_has_records(const Trace *trace, Error *error);

void trace_warn(Trace *trace, bool damage, const char *format, ...) PRINTF_LIKE(3);

/* Whether recorded times rest on a guess, because each buffer has only one timestamp. */
static inline bool trace_times_estimated(const Trace *trace) {
    return trace->times_real && trace->version < VERSION_BOTH_TIMESTAMPS;
}

/* "x86-64", or with several "x86-64, AArch64". */
Word trace_architectures(const Trace *trace);

/* Whether `text` is the thread's tid, its label, both, its name, or its tid after a workload, as in
 * "W1.T145". */
bool thread_matches(const Thread *thread, const char *text);
/* The first thread that matches, or NO_THREAD with a usage error. */
ThreadId trace_find_thread(const Trace *trace, const char *text, Error *error);

/* Whether a file created in `folder` would lie among trace files. */
bool trace_owns_folder(const Trace *trace, const char *folder);
