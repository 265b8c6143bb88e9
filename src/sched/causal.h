/* The causal schedule without its lanes, for a forecast. */
#pragma once

#include "sched/knobs.h"
#include "sync/what_if.h"

/* The knobs have a core count. `what_if` may be NULL. */
bool causal_playout(const Sync *sync, const Knobs *knobs, const WhatIf *what_if, bool keeps_doubts,
                    Playout *playout, Task *task, Error *error);
