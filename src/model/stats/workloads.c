#include "model/stats/workloads.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const Schedule *together;
    WorkloadUsage *usages;
    Task *task;
    FirstError failure;
} Loner;

static void run_alone(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Loner *loner = context;
    const Schedule *together = loner->together;
    const ScheduleSpec spec = {together->source, together->knobs, .sync = together->sync, (uint32_t)item + 1};
    Error error;
    Schedule *alone =
        schedule_build(together->trace, &spec, &(Task){.workers = 1, .parent = loner->task}, &error);
    if (alone)
        loner->usages[item].end_alone = (double)alone->length;
    else
        first_error_offer(&loner->failure, &error);
    schedule_free(alone);
    task_advance(loner->task, 1);
}

WorkloadUsage *workload_usages(const Timeline *timeline, const Scope *scope, const Stats *stats, Task *task,
                               Error *error) {
    const Schedule *schedule = timeline->schedule;
    const Trace *trace = schedule->trace;
    WorkloadUsage *usages = NEW(WorkloadUsage, trace->workload_count);
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const ThreadUsage *thread = &stats->threads[id];
        WorkloadUsage *sum = &usages[trace->threads.at[id].workload];
        *sum = (WorkloadUsage){sum->threads + thread->present,
                               sum->instrs + thread->instrs,
                               sum->switches + thread->switches,
                               sum->migrations + thread->migrations,
                               sum->queued + thread->queued,
                               MAX(sum->end, thread->end),
                               NAN};
    }
    Loner loner = {schedule, usages, task};
    if (trace->workload_count > 1 && schedule->source->from_knobs && !schedule_is_partial(schedule) &&
        scope_is_whole(timeline, scope)) {
        task_begin(task, "Scheduling each workload alone", trace->workload_count, false);
        task_for_each(task, trace->workload_count, run_alone, &loner);
    }
    if (first_error_check(&loner.failure, task, error))
        return usages;
    free(usages);
    return NULL;
}
