/* What to tell a user whose paths led to no trace, or to one that is only partly converted. */
#pragma once

#include "trace/trace.h"

/* Where a workload's entries start in the lists of a discovery. */
typedef struct {
    size_t file, recording;
} DiscoveryMark;

/* A shell pattern may name strays too, but a workload without a trace is a mistake: false, with what
 * `path` holds and what to do about it. */
bool advice_require_trace(const Discovery *found, DiscoveryMark first, DiscoveryMark end, const char *path,
                          Error *error);
/* Each process of a recording, and each window, is converted by itself, so one is easily forgotten. */
void advice_warn_of_unconverted(Trace *trace, const Discovery *found);
