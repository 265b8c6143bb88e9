/* The recorded schedule of a trace that has the kernel's log. The kernel says when each thread was on which
 * CPU, and why it left. The trace says how far it had come by then. */
#pragma once

#include "sched/schedule.h"

/* Fills the lanes, which have their CPUs. */
void lay_out_stays(Schedule *schedule, Task *task);
