/* Taken branches, which the index does not count. */
#pragma once

#include "trace/pass.h"

typedef struct {
    Counts counts;
    uint64_t taken_branches; /* conditional ones */
} Mix;

/* Reads the ranges, in parallel. */
bool count_mix(const Trace *trace, const InstrRanges *ranges, Mix *mix, Task *task, Error *error);
