/* Everything that the Stats view and `stats` show about a scope. */
#pragma once

#include "model/caches/misses.h"
#include "model/stats/occupancy.h"
#include "model/stats/stats.h"
#include "model/stats/workloads.h"

typedef struct {
    const Timeline *timeline;
    Scope scope;
    Stats *stats;
    bool in_depth; /* has the two below, which cost about as much again */
    Occupancy occupancy;
    Findings findings;
    const Code *code; /* NULL until it is named */
    Profile *profile;
    const Causes *causes; /* NULL until it is explained */
    Violations violations;
    WorkloadUsage *workloads; /* these come with the causes */
    Misses *misses;           /* only their totals; NULL unless someone gives it them */
} Summary;

/* Borrows the timeline and the scope's sets. NULL if cancelled. */
Summary *summary_new(const Timeline *timeline, const Scope *scope, bool in_depth, Task *task, Error *error);

/* Adds what ran. Borrows the code. */
bool summary_name(Summary *summary, const Code *code, Task *task, Error *error);

/* In depth, explained and named. */
Summary *summary_in_full(const Timeline *timeline, const Scope *scope, const Causes *causes, Task *task,
                         Error *error);
void summary_free(Summary *summary);

enum { DIFFERING_THREADS_MAX = 8 };

typedef struct {
    ThreadId at[DIFFERING_THREADS_MAX];
    size_t count;
} DifferingThreads;

/* The threads whose switches, migrations, queue wait and place in the finishing order differ most. */
DifferingThreads threads_that_differ(const Summary *a, const Summary *b);
