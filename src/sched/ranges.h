/* Time on one schedule's clock, and sets of it. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

/* From the schedule's start, in its Clock's unit. Times of two schedules do not mix. */
typedef int64_t Time;

typedef struct {
    Time start, end; /* half-open */
} Range;

static inline Time range_length(Range range) {
    return range.end - range.start;
}

static inline bool range_equal(Range a, Range b) {
    return a.start == b.start && a.end == b.end;
}

/* Empty, never inverted, if they do not meet. */
static inline Range range_clip(Range range, Range bounds) {
    const Time start = MAX(range.start, bounds.start), end = MIN(range.end, bounds.end);
    return (Range){start, MAX(start, end)};
}

static inline Time range_overlap(Range a, Range b) {
    return range_length(range_clip(a, b));
}

typedef struct {
    Range range;
    Time covered_before;
} RangeEntry;

/* Ranges in order that do not overlap, with prefix sums. */
typedef ARRAY(RangeEntry) Ranges;

/* Whatever part of `range` lies after the last one is added. */
void ranges_append(Ranges *ranges, Range range);
Time ranges_covered_before(const Ranges *ranges, Time time);

static inline Time ranges_covered(const Ranges *ranges, Range within) {
    return ranges->count
               ? ranges_covered_before(ranges, within.end) - ranges_covered_before(ranges, within.start)
               : 0;
}
