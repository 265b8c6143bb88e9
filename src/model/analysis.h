/* Everything that the Stats view and `stats` show about a scope. */
#pragma once

#include "model/occupancy.h"
#include "model/stats.h"

typedef struct {
    const Timeline *timeline;
    Scope scope;
    Stats *stats;
    bool in_depth; /* has the two below, which cost about as much again */
    Occupancy occupancy;
    Findings findings;
    const Code *code; /* NULL until it is named */
    Profile *profile;
} Analysis;

/* Borrows the timeline and the scope's sets. NULL if cancelled. */
Analysis *analysis_new(const Timeline *timeline, const Scope *scope, bool in_depth, Task *task, Error *error);
/* Adds what ran. Borrows the code. */
bool analysis_name(Analysis *analysis, const Code *code, Task *task, Error *error);

void analysis_free(Analysis *analysis);

enum { DIFFERING_THREADS_MAX = 8 };

typedef struct {
    ThreadId at[DIFFERING_THREADS_MAX];
    size_t count;
} DifferingThreads;

/* The threads whose switches, migrations, queue wait and place in the finishing order differ most. */
DifferingThreads threads_that_differ(const Analysis *a, const Analysis *b);

typedef struct {
    uint32_t cores;
    Clock clock;
    Usage total;
    ThreadId last_thread;
    double last_thread_blocked_percent; /* of the schedule's length */
} SweepPoint;

/* Fills in each point from its `cores`, building the schedules in parallel. */
bool sweep_cores(const Trace *trace, const Knobs *knobs, SweepPoint *points, size_t count, Task *task,
                 Error *error);
