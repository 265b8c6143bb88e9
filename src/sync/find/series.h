/* How many givings each passing of a wait needs.
 *
 * The trace has no values, so it does not say. The recording only bounds it: a passing needs no more than
 * there had been by then, and more than there had been when it last failed. To keep to the upper bound would
 * keep the accidents of the recording. But programs are regular: the kth passing needs k items, or k rounds
 * of arrivals, or all but the room in a queue. So the need is taken to be a straight line between the bounds.
 * Where none fits, the rest is a doubt. */
#pragma once

#include "sync/find/finder.h"

typedef struct {
    Point at;
    Bounds bounds;
} Giving;

typedef ARRAY(uint64_t) SortedTimes;

/* Empty when zeroed. */
typedef struct {
    ARRAY(Giving) all; /* thread by thread, each in order */
    SortedTimes starts_us, ends_us;
} Givings;

/* They come in the order of `all`. */
static inline void givings_add(Givings *givings, Point at) {
    ARRAY_PUSH(&givings->all, (Giving){at});
}

/* Once all are there. */
void givings_time(Givings *givings, const Finder *finder);
/* Whether another thread's may lie between two positions of a thread. */
bool givings_between(const Givings *givings, const Finder *finder, InstrRange range);
void givings_free(Givings *givings);

typedef struct {
    Point at;          /* after its last try */
    uint64_t failed;   /* the position after the try before that; 0 if the first passed */
    uint64_t waits_at; /* where a playout makes it wait: before any lock that the giver needs */
    LockId lock;       /* or NO_LOCK */
    bool takes;        /* it uses up what was given */
} Passing;

typedef struct {
    Givings givings;
    ARRAY(Passing) passings; /* thread by thread, each in order */
    GateCause cause;
    LockId lock;        /* of the givings, or NO_LOCK */
    Doubt doubt;        /* to count, if there is one */
    bool one_each;      /* it is known that a passing takes one giving */
    bool may_be_chance; /* unless its needs are regular */
    bool first_sets_up; /* the first giving is not like the rest */
} Series;

/* Its givings are timed. */
void gate_series(Finder *finder, const Series *series);

static inline void series_free(Series *series) {
    givings_free(&series->givings);
    ARRAY_FREE(&series->passings);
}
