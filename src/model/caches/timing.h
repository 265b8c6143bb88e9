/* The forecast in cycles: the causes, with what threads wait for caches.
 *
 * The wide run gives each thread's stalls between its gates. Playouts on any number of cores then
 * take those as paces. Read-only once built. */
#pragma once

#include "model/caches/wide_run.h"
#include "model/causes/causes.h"

typedef struct Timing {
    Causes causes;        /* those that it was made from, with the bottlenecks of memory among the rest */
    const Misses *misses; /* these two are the run's, and the rest is there only if they are */
    StallCycles *const *stalls;
    uint64_t one_core; /* cycles */
    Path *path;        /* in cycles */
} Timing;

/* Borrows both. */
Timing *timing_new(const Causes *causes, const WideRun *run, Task *task, Error *error);
void timing_free(Timing *timing);

static inline const Timing *timing_of(const Causes *causes) {
    return causes && causes->timing && causes->timing->misses ? causes->timing : NULL;
}

/* The part of the span that its instructions alone would take. */
double timing_instr_cycles(const Timing *timing);

/* The critical path in cycles after the changes, which may be NULL. NULL if cancelled. */
Path *timed_path(const Timing *timing, const WhatIf *what_if, Task *task, Error *error);
/* The same changes, with paces in cycles on that many cores. It borrows nothing. */
WhatIf timed_what_if(const Timing *timing, const WhatIf *what_if, uint32_t cores);
/* Gives the variable a line for each thread, so that its false sharing goes. A usage error unless it has
 * some. */
bool what_if_pad(WhatIf *what_if, const Timing *timing, const char *name, Error *error);

/* memory_findings.c */
void find_memory_bottlenecks(Timing *timing);
