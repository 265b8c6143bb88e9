/* Reads the knobs that name threads and cores, which takes the trace. */
#pragma once

#include "sched/source.h"
#include "sync/play/placement.h"

/* The knobs have a core count. Unknown threads and cores are a usage error. Free it either way. */
bool placement_of(const Trace *trace, const ScheduleSpec *spec, Placement *placement, Error *error);
void placement_free(Placement *placement);
