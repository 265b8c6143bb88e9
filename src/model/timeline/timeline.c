#include "model/timeline/timeline.h"

#include "model/timeline/slice_iterator.h"

enum { GAP_LEAST_BINS = ACTIVITY_BINS / 128 };

typedef struct {
    Timeline *timeline;
    Time edges[ACTIVITY_BINS + 1];
    Time (*run_by_worker)[ACTIVITY_BINS];
    Task *task;
} Builder;

static void build_list(void *context, size_t item, uint32_t worker) {
    Builder *builder = context;
    Timeline *timeline = builder->timeline;
    const Schedule *schedule = timeline->schedule;
    task_advance(builder->task, 1);
    if (item >= schedule->lane_count) {
        const ThreadId thread = (ThreadId)(item - schedule->lane_count);
        timeline->threads[thread] = slices_of_thread(schedule, thread);
        return;
    }
    timeline->lanes[item] = slices_of_lane(schedule, (uint32_t)item);
    ColumnSummary *bins = NEW(ColumnSummary, ACTIVITY_BINS);
    slices_columns(&timeline->lanes[item], builder->edges, ACTIVITY_BINS, bins);
    for (size_t i = 0; i < ACTIVITY_BINS; i++)
        builder->run_by_worker[worker][i] += bins[i].sums.run;
    free(bins);
}

static bool anything_runs(const Timeline *timeline, Time start, Time end) {
    return scope_use(timeline, &(Scope){.range = {start, end}}).sums.run > 0;
}

/* The bins find the gaps; a bisection within the bins on either side finds their ends. */
static void find_gaps(Timeline *timeline, const Time *edges) {
    for (size_t first = 0, end; first < ACTIVITY_BINS; first = end + 1) {
        for (end = first;
             end < ACTIVITY_BINS && timeline->run_before[end + 1] == timeline->run_before[first];)
            end++;
        if (end - first < GAP_LEAST_BINS)
            continue;
        size_t start, after;
        BISECT(start, time, (size_t)edges[first - (first > 0)], (size_t)edges[first],
               anything_runs(timeline, (Time)time, edges[first]));
        BISECT(after, time, (size_t)edges[end], (size_t)edges[MIN(end + 1, ACTIVITY_BINS)],
               !anything_runs(timeline, edges[end], (Time)time + 1));
        if ((Time)(after - start) > timeline->schedule->length / ACTIVITY_BINS * (GAP_LEAST_BINS - 1))
            ranges_append(&timeline->gaps, (Range){(Time)start, (Time)after});
    }
}

Timeline *timeline_new(Schedule *schedule, Task *task, Error *error) {
    if (!schedule)
        return NULL;
    Timeline *timeline = NEW(Timeline, 1);
    timeline->schedule = schedule;
    timeline->lanes = NEW(SliceList, schedule->lane_count);
    timeline->threads = NEW(SliceList, schedule->trace->threads.count);

    const uint32_t workers = timeline->workers = task_worker_count(task);
    Builder builder = {.timeline = timeline, .task = task};
    builder.run_by_worker = memory_zeroed(workers, sizeof *builder.run_by_worker);
    for (size_t i = 0; i <= ACTIVITY_BINS; i++)
        builder.edges[i] = (Time)scale_by((uint64_t)schedule->length, i, ACTIVITY_BINS);
    const size_t lists = schedule->lane_count + schedule->trace->threads.count;
    task_begin(task, "Summing up the lanes", lists, false);
    task_for_each(task, lists, build_list, &builder);
    for (size_t i = 0; i < ACTIVITY_BINS; i++) {
        timeline->run_before[i + 1] = timeline->run_before[i];
        for (uint32_t worker = 0; worker < workers; worker++)
            timeline->run_before[i + 1] += builder.run_by_worker[worker][i];
    }
    free(builder.run_by_worker);
    if (!task_check(task, error)) {
        timeline_free(timeline);
        return NULL;
    }
    find_gaps(timeline, builder.edges);
    const LaneUse use = scope_use(timeline, &(Scope){.range = timeline_whole(timeline)});
    timeline->has_stalls = schedule->source->measured && !schedule->from_kernel;
    timeline->has_waits = use.wait > 0;
    return timeline;
}

Timeline *timeline_build(const Trace *trace, const ScheduleSpec *spec, Task *task, Error *error) {
    return timeline_new(schedule_build(trace, spec, task, error), task, error);
}

void timeline_free(Timeline *timeline) {
    if (!timeline)
        return;
    for (uint32_t lane = 0; lane < timeline->schedule->lane_count; lane++)
        slices_free(&timeline->lanes[lane]);
    for (size_t thread = 0; thread < timeline->schedule->trace->threads.count; thread++)
        slices_free(&timeline->threads[thread]);
    free(timeline->lanes);
    free(timeline->threads);
    ARRAY_FREE(&timeline->gaps);
    schedule_free(timeline->schedule);
    free(timeline);
}

static double run_before(const Timeline *timeline, Time time) {
    const double place = (double)CLAMP(time, 0, timeline->schedule->length) * ACTIVITY_BINS /
                         (double)timeline->schedule->length;
    const size_t bin = MIN((size_t)place, ACTIVITY_BINS - 1);
    return (double)timeline->run_before[bin] +
           (place - (double)bin) * (double)(timeline->run_before[bin + 1] - timeline->run_before[bin]);
}

double timeline_activity(const Timeline *timeline, Range range) {
    if (timeline->schedule->length == 0 || range_length(range) <= 0)
        return 0;
    return (run_before(timeline, range.end) - run_before(timeline, range.start)) /
           (double)range_length(range);
}

LaneUse lane_use(const Timeline *timeline, uint32_t lane_index, Range range) {
    const Lane *lane = &timeline->schedule->lanes[lane_index];
    const Range live = range_clip(range, (Range){0, lane->end});
    LaneUse use = {slices_sums(&timeline->lanes[lane_index], range),
                   range_length(live) - ranges_covered(&timeline->schedule->untraced, live),
                   ranges_covered(&lane->waits, live), 0};
    use.idle = use.span - use.sums.run - use.sums.stall - use.wait;
    return use;
}

/* Thousands of lanes of a very long schedule would overflow. */
static Time add_saturating(Time a, Time b) {
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

LaneUse lane_use_add(LaneUse a, LaneUse b) {
    return (LaneUse){sums_add(a.sums, b.sums), add_saturating(a.span, b.span), add_saturating(a.wait, b.wait),
                     add_saturating(a.idle, b.idle)};
}

/* Asking each thread's list is quicker than walking the lanes, unless the range holds few slices. */
static Sums sums_of_chosen_threads(const Timeline *timeline, const Scope *scope) {
    const Schedule *schedule = timeline->schedule;
    const size_t thread_count = schedule->trace->threads.count;
    const bool by_thread =
        !scope->cpus && (double)schedule->slice_count * (double)range_length(scope->range) >
                            (double)thread_count * (double)schedule->length;
    Sums sums = {0};
    for (ThreadId id = 0; by_thread && id < thread_count; id++)
        if (scope_has_thread(scope, id))
            sums = sums_add(sums, slices_sums(&timeline->threads[id], scope->range));
    for (uint32_t lane = 0; !by_thread && lane < schedule->lane_count; lane++)
        if (scope_has_cpu(scope, schedule->lanes[lane].cpu))
            sums = sums_add(sums, slices_sums_chosen(&timeline->lanes[lane], scope));
    return sums;
}

LaneUse scope_use(const Timeline *timeline, const Scope *scope) {
    LaneUse total = {0};
    for (uint32_t lane = 0; lane < timeline->schedule->lane_count; lane++)
        if (scope_has_cpu(scope, timeline->schedule->lanes[lane].cpu))
            total = lane_use_add(total, lane_use(timeline, lane, scope->range));
    if (scope->threads)
        total.sums = sums_of_chosen_threads(timeline, scope);
    return total;
}

uint32_t scope_lane_count(const Schedule *schedule, const Scope *scope) {
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++)
        count += scope_has_cpu(scope, schedule->lanes[lane].cpu);
    return count;
}

bool scope_is_whole(const Timeline *timeline, const Scope *scope) {
    const Schedule *schedule = timeline->schedule;
    bool whole = scope->range.start <= 0 && scope->range.end >= schedule->length &&
                 scope_lane_count(schedule, scope) == schedule->lane_count;
    for (ThreadId thread = 0; thread < schedule->trace->threads.count; thread++)
        whole = whole && scope_has_thread(scope, thread);
    return whole;
}

Slice slice_clip(const Schedule *schedule, const Slice *slice, Range range) {
    Slice part = *slice;
    if (range.start > slice->time.start) {
        part.time.start = range.start;
        part.first_instr = slice_position_at(schedule, slice, range.start);
        part.migrated = false;
    }
    uint64_t end_instr = slice_end_instr(slice);
    if (range.end < slice->time.end) {
        part.time.end = range.end;
        end_instr = MAX(slice_position_at(schedule, slice, range.end), part.first_instr);
        part.reason = END_CONTINUES;
        part.switches = part.voluntary = part.direct = part.departs = false;
    }
    part.instrs = end_instr - part.first_instr;
    return part;
}
