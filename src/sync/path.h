/* The critical path: the longest chain of instructions that must run one after another, however many cores
 * there are. It is the chain that ends last when every thread has a core of its own. */
#pragma once

#include "sync/what_if.h"

typedef struct {
    InstrRange instrs;
    const Gate *after; /* that its thread waited at before it; NULL for the first */
} PathSegment;

/* Instructions that one thread runs while no other can. */
typedef struct {
    InstrRange instrs;
    bool is_uneven; /* the others had finished their share of the same phase, and wait for this one */
} LoneStretch;

typedef struct {
    uint32_t doubt;
    uint64_t cost; /* ticks that the longest path waits there */
} DoubtOnPath;

/* In ticks, which are instructions unless a function is made faster. */
typedef struct {
    uint64_t work, spinning;     /* the second is among the first */
    uint64_t span, span_at_most; /* the second with every doubt in its recorded order */
    ARRAY(DoubtOnPath) doubts;   /* those that make the difference, the costliest first */
    Playout playout;
    ARRAY(PathSegment) segments; /* in the path's order */
    InstrRanges instrs;          /* the same, by thread and position */
    ARRAY(LoneStretch) lone;     /* those of any weight; none with a faster function */
} Path;

/* `what_if` may be NULL. NULL if cancelled. */
Path *path_new(const Sync *sync, const WhatIf *what_if, Task *task, Error *error);
void path_free(Path *path);

static inline double path_useful(const Path *path) {
    return (double)(path->work - path->spinning);
}

static inline double path_parallelism(const Path *path) {
    return path->span ? path_useful(path) / (double)path->span : 1;
}

static inline double path_parallelism_at_least(const Path *path) {
    return path->span_at_most ? path_useful(path) / (double)path->span_at_most : 1;
}

/* Whether one figure would mislead. */
static inline bool range_is_wide(double low, double high) {
    return high > 1.15 * low;
}

static inline bool path_is_in_doubt(const Path *path) {
    return range_is_wide((double)path->span, (double)path->span_at_most);
}

typedef struct {
    LockId lock;
    uint64_t instrs;     /* of the path, run while holding it */
    uint64_t hand_overs; /* where the path goes from one thread to another by it */
} LockOnPath;

typedef ARRAY(LockOnPath) LocksOnPath;

/* Those that the path is handed over by, the most instructions first. */
LocksOnPath path_locks(const Path *path, const Sync *sync);

/* The recorded time of the path's calls that no thread ended, which the path leaves out. */
typedef struct {
    uint64_t all_us, sleeps_us; /* the rest is for input and output */
} OutsideWaits;

OutsideWaits path_outside_waits(const Path *path, const Sync *sync);

/* How many of the range's instructions are on the path. */
uint64_t path_overlap(const Path *path, InstrRange range);
