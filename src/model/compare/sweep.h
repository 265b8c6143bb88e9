/* Many schedules of one trace, built in parallel: one for each combination of some knobs' values. */
#pragma once

#include "model/caches/timing.h"
#include "model/stats/stats.h"
#include "sync/what_if.h"

typedef struct {
    KnobId knob;
    ARRAY(KnobValue) values;
} Axis;

typedef struct {
    Knobs knobs;
    Clock clock;
    Usage total;
    ThreadId last_thread;
    double last_thread_blocked_percent; /* of the schedule's length */
    double unchanged_end;               /* the same as the next, without the what-if */
    double causal_end;                  /* the length of the causal schedule; NAN without a forecast */
    double causal_end_at_most;          /* with every doubt in its recorded order */
    bool is_partial;                    /* it stops before every thread has ended */
    bool runs_backwards;                /* some links */
    bool deadlocked;                    /* its causal schedule, at first */
    double memory_end;                  /* `causal_end` in cycles, with caches; NAN without a timing */
    MissCounts misses;                  /* of the schedule itself, if they are asked for */
} SweepPoint;

typedef struct {
    const Trace *trace;
    const Causes *causes;  /* both borrowed, and may be NULL */
    const WhatIf *what_if; /* changes only the forecast */
    bool skips_forecast;
    const Machine *machine; /* to count each schedule's misses on; or NULL */
    const char *charted;    /* the name of the column to chart, or NULL for the usual ones */
    ARRAY(Axis) axes;
    ARRAY(SweepPoint) points; /* the last axis changes fastest */
    Messages warnings;        /* once it has run */
} Sweep;

enum { SWEEP_MOST_POINTS = 4096 };

/* "quantum=100K,1M,10M". */
bool sweep_add_axis(Sweep *sweep, const char *text, Error *error);
/* With no counts: powers of two, until every thread has a core. */
void sweep_add_cores(Sweep *sweep, const uint32_t *counts, size_t count);
const Axis *sweep_axis(const Sweep *sweep, KnobId knob);
/* Makes the points from the axes; `base` gives the other knobs. */
bool sweep_plan(Sweep *sweep, const Knobs *base, Error *error);
bool sweep_run(Sweep *sweep, Task *task, Error *error);
void sweep_free(Sweep *sweep);

static inline uint32_t point_cores(const SweepPoint *point) {
    return (uint32_t)point->knobs.value[KNOB_CORES].count;
}

/* Against the program as it is, on one core. */
static inline double sweep_speedup(const Sweep *sweep, double length) {
    return (double)(sweep->trace->total.instrs - (sweep->causes ? sweep->causes->sync->spinning_instrs : 0)) /
           length;
}

/* Whether the forecast's range is wide at any point. */
bool sweep_is_in_doubt(const Sweep *sweep);
