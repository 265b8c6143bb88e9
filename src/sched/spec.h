/* Which schedule a user asks for, and the one way to get it. */
#pragma once

#include "sched/schedule.h"

/* With the standard knobs. `source` may be NULL: the trace's own schedule if it has one, else a synthetic
 * one. */
ScheduleSpec spec_of(const ScheduleSource *source);
/* "recorded", "synthetic", knobs such as "cores=8,quantum=1M", or "replay=FILE" after any knobs. */
bool spec_parse(const char *text, ScheduleSpec *spec, Error *error);

/* Why the trace has no recorded schedule, or NULL if it has. */
const char *why_not_recorded(const Trace *trace);
/* The trace's peak live cores if stated, else its recorded CPUs, else 4. */
uint32_t default_core_count(const Trace *trace);

/* Whether it has to be given a Sync before it is built. */
bool spec_needs_sync(const ScheduleSpec *spec);

Schedule *schedule_build(const Trace *trace, const ScheduleSpec *spec, Task *task, Error *error);
