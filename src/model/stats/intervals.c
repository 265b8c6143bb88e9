/* Intervals of time, from the index alone. */
#include "model/stats/intervals.h"

#include "base/tournament.h"
#include "model/timeline/slice_iterator.h"

#include <math.h>

uint64_t syscalls_between(const Thread *thread, uint64_t from, uint64_t to) {
    uint64_t count = 0;
    for (size_t i = thread_first_event_from(thread, from + (from > 0));
         from < to && i < thread->history.events.count; i++) {
        const Event *event = &thread->history.events.at[i];
        if (event->instrs > to)
            break;
        count += event->kind == EVENT_CALL && event->flags & CALL_COUNTED;
    }
    return count;
}

typedef struct {
    size_t span, event;
} SpanCursor;

/* One series of intervals: of a thread, or of all. */
typedef struct {
    const Timeline *timeline;
    const IntervalRequest *request;
    ThreadId thread;
    SpanCursor *cursors;
    Tournament next_spans; /* by thread: the time of its first span not yet counted */
} Series;

static Time span_time(const Thread *thread, size_t span) {
    return span < thread_sightings(thread) ? thread_time_us(thread, span) * NS_PER_US : NEVER;
}

static bool on_chosen_cpu(const Series *series, const Thread *thread, size_t span) {
    return series->timeline->schedule->clock.ticks ||
           scope_has_cpu(&series->request->scope, thread->history.place.at[span] & PLACE_CPU_MASK);
}

/* As in the statistics, a call is on the CPU of the instruction before it. */
static bool is_chosen_call(const Series *series, const Thread *thread, const Event *event) {
    return event->flags & CALL_COUNTED &&
           (!series->request->scope.cpus ||
            on_chosen_cpu(series, thread, event->instrs ? span_at_position(thread, event->instrs - 1) : 0));
}

/* A record is in the interval of the timestamp before it. */
static void count_spans(Series *series, Time end, Interval *interval) {
    const Trace *trace = series->timeline->schedule->trace;
    for (Entrant next; (next = tournament_winner(&series->next_spans)).key < end;) {
        const Thread *thread = &trace->threads.at[series->thread == NO_THREAD ? next.player : series->thread];
        const History *history = &thread->history;
        SpanCursor *cursor = &series->cursors[next.player];
        for (; span_time(thread, cursor->span) < end; cursor->span++) {
            if (interval && on_chosen_cpu(series, thread, cursor->span))
                interval->counts =
                    counts_add(interval->counts, counts_subtract(span_counts_before(thread, cursor->span + 1),
                                                                 span_counts_before(thread, cursor->span)));
            for (; cursor->event < history->events.count &&
                   event_span(&history->events.at[cursor->event]) <= cursor->span;
                 cursor->event++)
                if (interval && is_chosen_call(series, thread, &history->events.at[cursor->event]))
                    interval->syscalls++;
        }
        tournament_set(&series->next_spans, next.player, span_time(thread, cursor->span));
    }
}

static void count_slices(const SliceList *list, const Scope *scope, Interval *interval) {
    for (SliceIterator each = iterator_begin(list, scope); iterator_next(&each);) {
        const Thread *thread = slice_thread(list->schedule, each.whole);
        const uint64_t from = each.part.first_instr, to = slice_end_instr(&each.part);
        const Counts before = thread_estimate_counts(thread, from, &interval->estimated);
        const Counts after = thread_estimate_counts(thread, to, &interval->estimated);
        interval->counts = counts_add(interval->counts, counts_subtract(after, before));
        interval->syscalls += syscalls_between(thread, from, to);
    }
}

static void count_interval(Series *series, Interval *interval) {
    const Timeline *timeline = series->timeline;
    const IntervalRequest *request = series->request;
    Scope scope = {interval->time, request->scope.cpus, request->scope.threads};
    if (request->by_timestamps)
        count_spans(series, interval->time.end, interval);
    else if (series->thread != NO_THREAD)
        count_slices(&timeline->threads[series->thread], &scope, interval);
    else
        for (uint32_t lane = 0; lane < timeline->schedule->lane_count; lane++)
            count_slices(&timeline->lanes[lane], &scope, interval);

    interval->has_use = request->by_timestamps != timeline->schedule->clock.ticks;
    /* What lies on the schedule's very end was counted by the interval that reached it. */
    scope.range.start += interval->number > 1 && interval->time.start == timeline->schedule->length;
    if (interval->has_use && series->thread == NO_THREAD)
        interval->use = scope_use(timeline, &scope);
    else if (interval->has_use)
        interval->use.sums = slices_sums_chosen(&timeline->threads[series->thread], &scope);
}

/* The stretch that a series has anything in. */
static Range life_of(const Series *series) {
    const Schedule *schedule = series->timeline->schedule;
    if (!series->request->by_timestamps) {
        const bool whole = series->thread == NO_THREAD || schedule->source->cores_drift;
        return whole ? timeline_whole(series->timeline)
                     : slices_range(&series->timeline->threads[series->thread]);
    }
    Range life = {series->thread == NO_THREAD ? 0 : NEVER, 0};
    for (ThreadId id = series->thread == NO_THREAD ? 0 : series->thread;
         id < schedule->trace->threads.count && id <= series->thread; id++) {
        const Thread *thread = &schedule->trace->threads.at[id];
        life.start = MIN(life.start, MAX(span_time(thread, 0), 0));
        for (size_t span = 0; span < thread_sightings(thread); span++)
            life.end = MAX(life.end, span_time(thread, span) + 1);
    }
    return life;
}

/* Sets `*wanted` to false if the sink has had enough. */
static void stream_series(Series *series, IntervalSink *sink, void *context, const Task *task, bool *wanted) {
    const Schedule *schedule = series->timeline->schedule;
    const IntervalRequest *request = series->request;
    const double per_us = request->by_timestamps ? NS_PER_US : schedule->clock.per_us;
    const Time size = (Time)CLAMP(round((double)request->size * per_us), 1, 0x1p61);
    /* Timestamp intervals lie on multiples of their size in absolute time, as DynamoRIO's do. */
    const Time lead =
        request->by_timestamps
            ? (Time)(schedule->trace->first_timestamp_us % (uint64_t)(size / NS_PER_US)) * NS_PER_US
            : 0;
    const Range life = range_clip(life_of(series), request->scope.range);
    if (range_length(life) == 0)
        return;
    const Time first = (life.start + lead) / size;
    if (request->by_timestamps && first > 0)
        count_spans(series, first * size - lead, NULL);
    for (Time k = first; *wanted && k * size - lead < life.end && !task_cancelled(task); k++) {
        const Range time = {MAX(k * size - lead, 0), (k + 1) * size - lead};
        Interval interval = {
            .thread = series->thread, .number = (uint64_t)k + 1, .extent = time, .time = time};
        count_interval(series, &interval);
        *wanted = sink(context, &interval);
    }
}

bool intervals_by_time(const Timeline *timeline, const IntervalRequest *request, IntervalSink *sink,
                       void *context, Task *task, Error *error) {
    const Trace *trace = timeline->schedule->trace;
    const size_t members = request->per_thread ? 1 : trace->threads.count;
    bool wanted = true;
    task_begin(task, "Counting intervals", 0, false);
    for (ThreadId first = 0; wanted && first < trace->threads.count; first += (ThreadId)members) {
        if (request->per_thread && !scope_has_thread(&request->scope, first))
            continue;
        Series series = {timeline, request, request->per_thread ? first : NO_THREAD, NEW(SpanCursor, members),
                         tournament_new(members)};
        for (uint32_t i = 0; i < members; i++)
            if (scope_has_thread(&request->scope, first + i))
                tournament_set(&series.next_spans, i, span_time(&trace->threads.at[first + i], 0));
        stream_series(&series, sink, context, task, &wanted);
        free(series.cursors);
        tournament_free(&series.next_spans);
    }
    return task_check(task, error);
}

bool intervals_stream(const Timeline *timeline, const IntervalRequest *request, IntervalSink *sink,
                      void *context, Task *task, Error *error) {
    IntervalRequest whole = *request;
    whole.by_timestamps |= !timeline->schedule->clock.ticks;
    if (whole.by_timestamps != timeline->schedule->clock.ticks &&
        whole.scope.range.end >= timeline->schedule->length)
        whole.scope.range.end = NEVER;
    return (request->kind == INTERVALS_BY_TIME ? intervals_by_time : intervals_by_instrs)(
        timeline, &whole, sink, context, task, error);
}
