/* What to tell a user whose paths led to no trace, or to raw streams that cannot be read whole. */
#pragma once

#include "trace/trace.h"

/* A shell pattern may name strays too, but a workload without a trace is a mistake: false, with what
 * `path` holds and what to do about it. */
bool advice_require_trace(const TraceFiles *files, uint32_t workload, const char *path, Error *error);
/* Before the trace takes its files. Marks as foreign the empty streams that are no damage. */
void advice_warn_of_raw_streams(Trace *trace, TraceFiles *files);
