/* What the sources of a schedule share. Each makes an empty schedule, fills its lanes and finishes it. */
#pragma once

#include "sched/schedule.h"

/* Lane i is CPU i until the source says otherwise. The schedule's name comes from the spec. */
Schedule *schedule_new(const Trace *trace, const ScheduleSpec *spec, uint32_t lane_count);
void schedule_warn(Schedule *schedule, const char *format, ...) PRINTF_LIKE(2);
/* The most slices that a schedule may have: the stated limit, or fewer if they would not fit in memory. */
uint64_t slice_limit(void);

/* For schedules in ticks: runs the instructions from `start`, in the lane's last slice if that touches. */
Slice *lane_run(Schedule *schedule, uint32_t lane, ThreadId thread, Time start, uint64_t first_instr,
                uint64_t instrs);

/* Says that the thread's last slice so far ends at none of its events, which saves looking. */
static inline void lane_run_was_quiet(const Schedule *schedule, ThreadId thread) {
    *ARRAY_LAST(&schedule->codes[thread]) |= 1;
}

/* Drops every slice so far. */
void schedule_restart(Schedule *schedule);

/* Links each thread's slices and derives lengths, switches and migrations; for a schedule read from files,
 * the reasons too. Frees the schedule and returns NULL if cancelled. */
Schedule *schedule_finish(Schedule *schedule, Task *task, Error *error);
