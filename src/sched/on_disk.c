/* A core-sharded trace is a schedule already: each instruction, idle and wait is a tick of its core. */
#include "sched/builder.h"

#include "base/limits.h"

typedef struct {
    ThreadId thread; /* plus 1; 0 if the extent was left out */
    uint64_t first_instr;
} Owner;

static void fill_lane(Schedule *schedule, uint32_t core, const FileIndex *index, const Owner *owners) {
    Lane *lane = &schedule->lanes[core];
    for (size_t i = 0; i < index->extents.count; i++) {
        const FileExtent *in_file = &index->extents.at[i];
        ranges_append(&lane->waits,
                      (Range){(Time)(in_file->tick - in_file->waits_before), (Time)in_file->tick});
        if (owners[i].thread && in_file->counts.instrs)
            lane_run(schedule, core, owners[i].thread - 1, (Time)in_file->tick, owners[i].first_instr,
                     in_file->counts.instrs);
    }
    lane->end = (Time)index->facts.ticks;
    ranges_append(&lane->waits, (Range){lane->end - (Time)index->facts.trailing_waits, lane->end});
}

Schedule *schedule_on_disk(const Trace *trace, Task *task, Error *error) {
    if (trace->files.count > LIMIT_CPUS) {
        error_set(error, ERROR_FAILED, "%s: there are more than %d cores, which is the limit", trace->name,
                  LIMIT_CPUS);
        return NULL;
    }
    const uint32_t cores = (uint32_t)trace->files.count;
    Owner **owners = NEW(Owner *, cores);
    for (uint32_t core = 0; core < cores; core++)
        owners[core] = NEW(Owner, trace->files.at[core].index.extents.count);
    for (ThreadId id = 0; id < trace->threads.count; id++)
        ARRAY_EACH (extent, &trace->threads.at[id].extents)
            owners[extent->file][extent->in_file - trace->files.at[extent->file].index.extents.at] =
                (Owner){id + 1, extent->before.instrs};

    Schedule *schedule = schedule_new(trace, SCHEDULE_ON_DISK, memory_format("recorded"), NULL, cores);
    for (uint32_t core = 0; core < cores; core++) {
        fill_lane(schedule, core, &trace->files.at[core].index, owners[core]);
        free(owners[core]);
    }
    free(owners);
    return schedule_finish(schedule, task, error);
}
