/* Times as a user gives them, which mean nothing until there is a schedule. */
#pragma once

#include "model/timeline/timeline.h"

typedef enum { MOMENT_UNSET, MOMENT_NS, MOMENT_PERCENT, MOMENT_TICKS, MOMENT_BARE } MomentKind;

typedef struct {
    MomentKind kind;
    double amount;  /* nanoseconds or percent */
    uint64_t whole; /* ticks, or a number without a unit */
} Moment;

static inline bool moment_equal(Moment a, Moment b) {
    return a.kind == b.kind && a.amount == b.amount && a.whole == b.whole;
}

/* What gives a moment its meaning. */
typedef struct {
    const Trace *trace;
    Clock clock;
    Time length;
    const Timeline *timeline; /* NULL on the trace's own timestamps */
} TimeBase;

TimeBase time_base_of(const Timeline *timeline);

/* "1.5ms", "200us", "40%", "5000ticks" or a whole number. */
bool moment_parse(const char *text, Moment *moment, Error *error);

/* A bare number is a timestamp if the trace holds it. Otherwise it is in the clock's own unit, as in CSV and
 * JSON, but only where it cannot have been meant as micro- or milliseconds. The time is not cut to the
 * length. */
bool moment_resolve(Moment moment, const TimeBase *base, Time *time, Error *error);

/* Either end may be unset. The range is cut to the length; it is a usage error if nothing is left. */
bool choose_range(Moment from, Moment to, const TimeBase *base, Range *range, Error *error);
