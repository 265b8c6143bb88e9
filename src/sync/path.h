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
    uint64_t work, span; /* in ticks, which are instructions unless a function is made faster */
    Playout playout;
    ARRAY(PathSegment) segments; /* in the path's order */
    InstrRanges instrs;          /* the same, by thread and position */
    ARRAY(LoneStretch) lone;     /* those of any weight; none with a faster function */
} Path;

/* `what_if` may be NULL. NULL if cancelled. */
Path *path_new(const Sync *sync, const WhatIf *what_if, Task *task, Error *error);
void path_free(Path *path);

static inline double path_parallelism(const Path *path) {
    return path->span ? (double)path->work / (double)path->span : 1;
}

typedef struct {
    LockId lock;
    uint64_t instrs;     /* of the path, run while holding it */
    uint64_t hand_overs; /* where the path goes from one thread to another by it */
} LockOnPath;

typedef ARRAY(LockOnPath) LocksOnPath;

/* Those that the path is handed over by, the most instructions first. */
LocksOnPath path_locks(const Path *path, const Sync *sync);

/* The recorded time of the path's sleeps and other calls that no thread ended, which the path leaves out. */
uint64_t path_outside_waits_us(const Path *path, const Sync *sync);

/* How many of the range's instructions are on the path. */
uint64_t path_overlap(const Path *path, InstrRange range);
