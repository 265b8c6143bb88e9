/* What changed from one recording of a program to another. Read-only once built. */
#pragma once

#include "model/caches/timing.h"
#include "sched/spec.h"

enum { BEFORE, AFTER, SIDES };

/* Of the functions or locks that have one name. */
typedef struct {
    char *name;
    const char *detail;     /* a function's module, or a lock's kind */
    uint64_t instrs[SIDES]; /* its own, or those run while holding it */
    uint64_t counts[SIDES]; /* calls, or acquisitions */
    const char *label;      /* for people */
} Change;
typedef ARRAY(Change) ChangeList;

typedef struct {
    const Causes *sides[SIDES];
    ThreadId *partners[SIDES];   /* by thread: the other side's, or NO_THREAD */
    ChangeList functions, locks; /* the largest change first */
    Messages caveats;            /* what was not compared, or only by address */
} Difference;

/* Pairs threads by role and order of creation, and gives those of `after` their partners' colours, so nothing
 * else may be using it. Borrows both. */
Difference *difference_new(const Causes *before, const Causes *after, Trace *trace_after);
void difference_free(Difference *difference);

/* From flags for one side's threads, the same for their partners. The caller frees them. NULL stays NULL. */
bool *partners_of(const Difference *difference, int side, const bool *chosen);
/* Settles what would otherwise follow each trace, so that both get the same kind of schedule and cores. */
ScheduleSpec spec_for_both(const Difference *difference, ScheduleSpec spec);

typedef enum {
    MEASURE_WORK,
    MEASURE_SPAN,
    MEASURE_PARALLELISM,
    MEASURE_THREADS,
    MEASURE_CYCLES,
    MEASURE_MEMORY_CYCLES,
    MEASURE_COUNT
} Measure;
extern const char *const MEASURE_WORDS[MEASURE_COUNT + 1];

/* NAN where the trace cannot tell. */
double difference_measure(const Difference *difference, Measure measure, int side);

/* The ends of its range. */
typedef struct {
    double low, high;
} MeasureRange;

MeasureRange difference_range(const Difference *difference, Measure measure, int side);

/* "span>+5%": a measure, > or <, and a change in percent or as a count; or with no sign and no %, a value. */
typedef struct {
    Measure measure;
    double amount;
    bool above, is_change, in_percent;
} Threshold;

bool threshold_parse(const char *text, Threshold *threshold, Error *error);
/* It is crossed only if that is so across both ranges. False, with the cause, if it cannot be told. */
bool threshold_crossed(const Difference *difference, const Threshold *threshold, bool *crossed, Error *error);
