/* What co-scheduling costs each workload. */
#pragma once

#include "model/stats/stats.h"

typedef struct {
    uint64_t threads, instrs, switches, migrations;
    Time queued, end;
    double end_alone; /* with the same knobs and no other workload; NAN unless the whole of such a schedule is
                         asked about */
} WorkloadUsage;

/* One for each workload, for the caller to free. NULL on failure. */
WorkloadUsage *workload_usages(const Timeline *timeline, const Scope *scope, const Stats *stats, Task *task,
                               Error *error);

static inline double workload_slowdown(const WorkloadUsage *usage) {
    return usage->end_alone > 0 ? (double)usage->end / usage->end_alone : __builtin_nan("");
}
