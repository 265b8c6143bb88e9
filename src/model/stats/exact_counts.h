/* Exact counts in the middle of spans, which only the trace files have. */
#pragma once

#include "trace/trace.h"

typedef struct {
    ThreadId thread;
    uint32_t tag; /* the caller's */
    uint64_t position;
    Counts counts; /* the answer: all that comes before the next instruction */
} CountQuery;

/* Sorts the cuts and answers them, reading each chunk that holds any once, in parallel. */
bool count_queries_answer(const Trace *trace, CountQuery *cuts, size_t count, Task *task, Error *error);
