/* Where threads may run and which go first: what bindings, priorities and a limit on cores come to. */
#pragma once

#include "trace/trace.h"

/* No rule when zeroed. */
typedef struct {
    uint64_t **allowed; /* by thread: a bit for each core, or NULL for any. NULL if no thread is bound */
    uint32_t *places;   /* by thread: how many priorities are higher than its own. NULL if all are equal */
    uint32_t max_cores; /* that the threads of one workload hold at once; 0 for any */
    uint32_t alone;     /* 1 plus the only workload that runs; 0 for all */
    ARRAY(uint64_t *) masks; /* that `allowed` points to */
} Placement;

static inline bool placement_allows(const Placement *placement, ThreadId thread, uint32_t core) {
    return !placement->allowed || !placement->allowed[thread] ||
           placement->allowed[thread][core / 64] >> core % 64 & 1;
}

static inline uint32_t placement_place(const Placement *placement, ThreadId thread) {
    return placement->places ? placement->places[thread] : 0;
}

static inline bool placement_runs(const Placement *placement, const Thread *thread) {
    return !placement->alone || placement->alone == thread->workload + 1;
}
