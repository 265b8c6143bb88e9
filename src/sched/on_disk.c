/* A core-sharded trace is a schedule already: each instruction, idle and wait is a tick of its core. */
#include "sched/builder.h"

#include "base/limits.h"

typedef struct {
    ThreadId thread; /* plus 1; 0 if the extent was left out */
    uint64_t first_instr;
} Owner;

typedef struct {
    uint32_t number, file;
} Core;

static int by_number(const void *a, const void *b) {
    return COMPARE(((const Core *)a)->number, ((const Core *)b)->number);
}

/* In order of the numbers in their names; if those will not do, numbered as their files come. */
static Core *list_cores(Schedule *schedule) {
    const Trace *trace = schedule->trace;
    Core *cores = NEW(Core, schedule->lane_count);
    for (uint32_t file = 0; file < schedule->lane_count; file++)
        cores[file] = (Core){core_in_name(trace->files.at[file].path), file};
    array_sort(cores, schedule->lane_count, sizeof *cores, by_number);
    for (uint32_t i = 0; i < schedule->lane_count; i++) {
        if (cores[i].number < LIMIT_CPUS && (i == 0 || cores[i].number != cores[i - 1].number))
            continue;
        schedule_warn(
            schedule,
            "%s: its name gives it no core number of its own below %d, so cores are numbered in the order of their files",
            trace->files.at[cores[i].file].path, LIMIT_CPUS);
        for (uint32_t file = 0; file < schedule->lane_count; file++)
            cores[file] = (Core){file, file};
        break;
    }
    return cores;
}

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

static Schedule *build(const Trace *trace, const ScheduleSpec *spec, Task *task, Error *error) {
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

    Schedule *schedule = schedule_new(trace, spec, cores);
    Core *listed = list_cores(schedule);
    for (uint32_t lane = 0; lane < cores; lane++) {
        const uint32_t file = listed[lane].file;
        schedule->lanes[lane].cpu = listed[lane].number;
        fill_lane(schedule, lane, &trace->files.at[file].index, owners[file]);
        free(owners[file]);
    }
    free(listed);
    free(owners);
    return schedule_finish(schedule, task, error);
}

static const char *obstacle(const Trace *trace) {
    return trace->core_sharded && ARRAY_LAST(&trace->files)->workload == 0
               ? NULL
               : "it is not one core-sharded trace";
}

const ScheduleSource CORE_SHARDED_SOURCE = {
    .name = "core-sharded",
    .word = "recorded",
    .obstacle = obstacle,
    .build = build,
    .counts_ticks = true,
    .in_trace = true,
    .cores_drift = true,
};
