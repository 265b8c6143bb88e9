/* When a thread that is on a CPU is inside the kernel. */
#pragma once

#include "sched/schedule.h"

/* Whether the thread spends most of `time` in kernel code, or in one system call that keeps its CPU. */
bool is_mostly_in_call(const Schedule *schedule, ThreadId id, Range time);
