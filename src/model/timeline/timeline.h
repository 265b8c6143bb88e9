/* A schedule made ready for questions about any window. Read-only once built. */
#pragma once

#include "model/timeline/slice_list.h"
#include "sched/spec.h"

enum { ACTIVITY_BINS = 2048 };

typedef struct {
    Schedule *schedule; /* owned */
    SliceList *lanes, *threads;
    Time run_before[ACTIVITY_BINS + 1]; /* of all lanes, at even steps over the schedule */
    Ranges gaps;                        /* long stretches in which nothing runs, stalls aside */
    uint32_t workers;                   /* that it was built with, and that its users may take */
    bool has_stalls, has_waits;
} Timeline;

/* Takes the schedule, also on failure. Passes a NULL schedule through. */
Timeline *timeline_new(Schedule *schedule, Task *task, Error *error);
Timeline *timeline_build(const Trace *trace, const ScheduleSpec *spec, Task *task, Error *error);
void timeline_free(Timeline *timeline);

static inline Range timeline_whole(const Timeline *timeline) {
    return (Range){0, timeline->schedule->length};
}

/* The mean number of running threads, to the resolution of the activity bins. */
double timeline_activity(const Timeline *timeline, Range range);

/* How lanes spent a range. `span` leaves out untraced time: span = run + stall + wait + idle. */
typedef struct {
    Sums sums;
    Time span, wait, idle;
} LaneUse;

LaneUse lane_use(const Timeline *timeline, uint32_t lane, Range range);
LaneUse lane_use_add(LaneUse a, LaneUse b);

/* What a question is about. It chooses what is shown, never what is scheduled. */
typedef struct {
    Range range;
    const bool *cpus;    /* by CPU number, LIMIT_CPUS of them; NULL for all */
    const bool *threads; /* by ThreadId; NULL for all */
} Scope;

static inline bool scope_has_cpu(const Scope *scope, uint32_t cpu) {
    return !scope->cpus || scope->cpus[cpu];
}

static inline bool scope_has_thread(const Scope *scope, ThreadId thread) {
    return !scope->threads || scope->threads[thread];
}

static inline bool scope_has_slice(const Scope *scope, const Schedule *schedule, const Slice *slice) {
    return scope_has_thread(scope, slice->thread) && scope_has_cpu(scope, schedule->lanes[slice->lane].cpu);
}

/* The part of a slice within a range. Its start and end keep their flags only if they are not cut off. */
Slice slice_clip(const Schedule *schedule, const Slice *slice, Range range);

/* Over the chosen lanes. `sums` are of the chosen threads; a lane that runs another is not idle. */
LaneUse scope_use(const Timeline *timeline, const Scope *scope);
uint32_t scope_lane_count(const Schedule *schedule, const Scope *scope);

/* Whether it leaves nothing out. */
bool scope_is_whole(const Timeline *timeline, const Scope *scope);
