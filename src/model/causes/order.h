/* A program's links on a schedule's time: where each starts and ends, and whether it runs backwards. */
#pragma once

#include "model/timeline/search.h"
#include "sync/sync.h"

/* The instruction that causes the link, and the first that had to wait. No slice if the schedule lacks it. */
Spot link_cause(const Schedule *schedule, const Link *link);
Spot link_effect(const Schedule *schedule, const Link *link);

/* Only a schedule in ticks on one clock can be checked, and only if some links can be known. */
bool can_check_order(const Schedule *schedule, const Sync *sync);
/* The hand-over of a lock never does. */
bool link_runs_backwards(const Schedule *schedule, const Link *link);

typedef struct {
    uint64_t count, checked;
    const Link *first;
} Violations;

/* The last step of building a schedule that a user will see: sets its `order`. `sync` may be NULL. */
bool check_order(Schedule *schedule, const Sync *sync, Task *task, Error *error);

/* Of the links whose effects lie within the scope. */
Violations count_violations(const Schedule *schedule, const Sync *sync, const Scope *scope);
/* The nearest after (1) or before (-1) a time, or a link there that may be NULL. NULL if there is none. */
const Link *next_violation(const Schedule *schedule, const Sync *sync, const Scope *scope, Time time,
                           const Link *from, int direction);

/* What ended the wait that follows the slice. In a causal schedule that is its own choice, and not the
 * recording's. False if no thread did. */
bool link_after_slice(const Timeline *timeline, const Sync *sync, const Slice *slice, Link *link);
/* What the thread last waited for at or before the position. */
bool link_before(const Timeline *timeline, const Sync *sync, ThreadId thread, uint64_t position, Link *link);

/* The gate that a causal schedule's slice is blocked at, or NULL. */
const Gate *slice_gate(const Schedule *schedule, const Slice *slice);

/* Appends "B 141 probably woke C 142 on index_lock". */
void describe_link(const Sync *sync, const Link *link, Text *text);
