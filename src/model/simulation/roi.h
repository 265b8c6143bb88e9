/* The instructions that go to a simulator: a range or a region, with some before it to warm up. */
#pragma once

#include "model/timeline/timeline.h"
#include "trace/pass.h"

/* The scope's range as it is when zeroed. */
typedef struct {
    uint64_t region, region_instrs; /* an interval's number and size; or 0 */
    uint64_t warmup_instrs;
} RoiRequest;

/* Part of one slice. */
typedef struct {
    InstrRange instrs;
    Time start; /* on the schedule */
    uint32_t lane;
    bool warms;
} RoiSlice;

typedef struct {
    ARRAY(RoiSlice) pieces;         /* lane by lane, in order */
    uint64_t instrs, warmup_instrs; /* the first without the second */
    Time start;                     /* of the earliest */
    Range time;                     /* without the warm-up */
} Roi;

/* The warm-up is the scope's instructions just before, and at least that many if there are. It is a failure
 * if nothing is left. Free it either way. */
bool roi_make(Roi *roi, const Timeline *timeline, const Scope *scope, RoiRequest request, Task *task,
              Error *error);
typedef struct {
    Time warm_from;
    Range time;
} WarmedRange;

/* Of ranges in order of time, within which the scope chooses CPUs and threads. The others only warm up. */
Roi roi_of_stretches(const Timeline *timeline, const Scope *scope, const WarmedRange *ranges, size_t count);
void roi_free(Roi *roi);
