/* Why a program takes as long as it does: its order, its critical path, and the bottlenecks on that path.
 * It holds on every schedule. Read-only once built. */
#pragma once

#include "sync/path.h"

typedef enum {
    BOTTLENECK_LOCK,
    BOTTLENECK_SERIAL,
    BOTTLENECK_UNEVEN,
    BOTTLENECK_HOT_CODE,
    BOTTLENECK_SMALL_JOBS,
    /* From here on, the cost is not part of the path. */
    BOTTLENECK_CALL_UNDER_LOCK,
    BOTTLENECK_SPINNING,
    /* These come with the timing. */
    BOTTLENECK_FALSE_SHARING,
    BOTTLENECK_CONTENTION,
    BOTTLENECK_WALK,
    BOTTLENECK_KIND_COUNT
} BottleneckKind;

typedef struct {
    BottleneckKind kind;
    uint64_t cost;         /* instructions of the path, or as many as it is worth */
    InstrRange place;      /* the largest of its stretches; for a lock, one hold of it */
    LockId lock;           /* or NO_LOCK */
    uint64_t span_without; /* that lock */
    Text brief;            /* "holding index_lock" */
    Text text;             /* with its code and its cost */
    const char *variable;  /* that is shared; or NULL */
} Bottleneck;

static inline bool bottleneck_is_memory(const Bottleneck *bottleneck) {
    return bottleneck->kind >= BOTTLENECK_FALSE_SHARING;
}

static inline bool bottleneck_is_lock(const Bottleneck *bottleneck) {
    return bottleneck->kind == BOTTLENECK_LOCK || bottleneck->kind == BOTTLENECK_CALL_UNDER_LOCK;
}

typedef struct {
    const Sync *sync;
    Path *path;
    LocksOnPath locks;
    ARRAY(Bottleneck) bottlenecks; /* the costliest first; none without a forecast */
    uint64_t start_up;             /* instructions of the path, in the loader */
    OutsideWaits outside_waits;
    Messages missing;            /* what the trace does not show, and what the path had to give up */
    const struct Timing *timing; /* if these are its causes; or NULL */
} Causes;

/* Borrows the sync. */
Causes *causes_new(const Sync *sync, Task *task, Error *error);
/* Adds what follows at once from its path: the locks, the outside waits and what is missing. */
void causes_complete(Causes *causes);
void causes_free(Causes *causes);

/* Of the path after start-up. */
double path_percent(const Causes *causes, uint64_t instrs);
