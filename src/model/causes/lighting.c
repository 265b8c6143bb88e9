#include "model/causes/lighting.h"

#include <stdlib.h>
#include <string.h>

#include "model/causes/lock_usage.h"

/* A lane's ranges come thread by thread, so they are gathered and then sorted. */
typedef struct {
    KeyedList lit, waiting;
} Unsorted;

typedef struct {
    Lighting *lighting;
    const Schedule *schedule;
    Unsorted *lanes;
} Lighter;

static void light(const Lighter *lighter, InstrRange range) {
    const Schedule *schedule = lighter->schedule;
    const ThreadSlices *slices = &schedule->threads[range.thread];
    size_t i;
    BISECT(i, tried, 0, slices->count, slice_end_instr(slices->at[tried]) <= range.from);
    for (; i < slices->count && slices->at[i]->first_instr < range.to; i++) {
        const Slice *slice = slices->at[i];
        const Time start =
            range.from <= slice->first_instr ? slice->time.start : slice_time_of(schedule, slice, range.from);
        const Time end = MAX(slice_time_of(schedule, slice, range.to), MIN(start + 1, slice->time.end));
        ranges_append(&lighter->lighting->threads[range.thread].lit, (Range){start, end});
        ARRAY_PUSH(&lighter->lanes[slice->lane].lit, (Keyed){(uint64_t)start, (uint64_t)end});
    }
}

/* On a lane, a wait shows in the gap that its thread leaves. */
static void mark_waits(const Lighter *lighter, ThreadId thread, const Use *use, size_t *next_slice) {
    const ThreadSlices *slices = &lighter->schedule->threads[thread];
    for (size_t i = waits_of_use(slices, use, next_slice); i < *next_slice; i++) {
        const Slice *slice = slices->at[i];
        const Range wait = {slice->time.end, slices->at[i + 1]->time.start};
        if (slice->reason != END_BLOCKED || wait.end <= wait.start)
            continue;
        const bool is_last = slice == ARRAY_LAST(&lighter->schedule->lanes[slice->lane].slices);
        ranges_append(&lighter->lighting->threads[thread].waiting, wait);
        ARRAY_PUSH(&lighter->lanes[slice->lane].waiting,
                   (Keyed){(uint64_t)wait.start,
                           (uint64_t)(is_last ? wait.end : MIN(wait.end, slice[1].time.start))});
    }
}

static void light_locks(const Lighter *lighter, const Sync *sync, const bool *locks) {
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        size_t next_slice = 0;
        ARRAY_EACH (use, &sync->threads[id].uses) {
            if (!locks[use->lock])
                continue;
            mark_waits(lighter, id, use, &next_slice);
            light(lighter, use->released > use->taken ? (InstrRange){id, use->taken, use->released}
                                                      : (InstrRange){id, use->asked, use->taken});
        }
    }
}

static void settle(KeyedList *unsorted, Ranges *ranges) {
    ARRAY_SORT_BY_KEY(unsorted);
    ARRAY_EACH (range, unsorted)
        ranges_append(ranges, (Range){(Time)range->key, (Time)range->value});
    ARRAY_FREE(unsorted);
}

Lighting *lighting_new(const Timeline *timeline, const Causes *causes, const char *name, Error *error) {
    const Schedule *schedule = timeline->schedule;
    const bool is_path = strcmp(name, PATH_WORD) == 0;
    if (is_path && causes->sync->no_forecast) {
        error_set(error, ERROR_FAILED, "there is no critical path: %s", causes->sync->no_forecast);
        return NULL;
    }
    bool *locks = is_path ? NULL : locks_named(causes->sync, name, error);
    if (!is_path && !locks)
        return NULL;

    Lighting *lighting = NEW(Lighting, 1);
    *lighting =
        (Lighting){schedule, NEW(LitRow, schedule->lane_count), NEW(LitRow, schedule->trace->threads.count),
                   memory_format("%s", is_path ? "the critical path" : name), !is_path};
    const Lighter lighter = {lighting, schedule, NEW(Unsorted, schedule->lane_count)};
    if (locks)
        light_locks(&lighter, causes->sync, locks);
    for (size_t i = 0; is_path && i < causes->path->instrs.count; i++)
        light(&lighter, causes->path->instrs.at[i]);
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++) {
        settle(&lighter.lanes[lane].lit, &lighting->lanes[lane].lit);
        settle(&lighter.lanes[lane].waiting, &lighting->lanes[lane].waiting);
    }
    free(lighter.lanes);
    free(locks);
    return lighting;
}

static void free_rows(LitRow *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ARRAY_FREE(&rows[i].lit);
        ARRAY_FREE(&rows[i].waiting);
    }
    free(rows);
}

void lighting_free(Lighting *lighting) {
    if (!lighting)
        return;
    free_rows(lighting->lanes, lighting->schedule->lane_count);
    free_rows(lighting->threads, lighting->schedule->trace->threads.count);
    free(lighting->name);
    free(lighting);
}
