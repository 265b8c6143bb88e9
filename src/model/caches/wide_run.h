/* The caches under the causal schedule with a core for each thread, which shows all that threads would fight
 * over. */
#pragma once

#include "model/caches/misses.h"
#include "sync/sync.h"

typedef struct {
    uint64_t all, shared; /* the second are among the first */
} StallCycles;

typedef struct {
    const Sync *sync;
    Misses *
        misses; /* NULL if the trace has no forecast or no data, or is a bundle from before these were kept */
    StallCycles **stalls; /* by thread: before each gate, and then before its end */
} WideRun;

static inline uint32_t wide_run_cores(const Trace *trace) {
    enum { MOST_CORES = 256 };
    return (uint32_t)MIN(trace->threads.count, MOST_CORES);
}

/* Borrows the sync. A very long trace is sampled. */
WideRun *wide_run_new(const Sync *sync, const Machine *machine, Task *task, Error *error);
void wide_run_free(WideRun *run);
