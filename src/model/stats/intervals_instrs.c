/* Intervals of instructions. The index says where the cuts fall; the files give the counts there. */
#include "model/stats/intervals.h"

#include "base/tournament.h"
#include "model/stats/exact_counts.h"
#include "model/timeline/search.h"

enum { BATCH_INTERVALS = 1 << 16, BATCH_CUTS = 1 << 19 };
#define INSIDE_SPAN SIZE_MAX

/* A place in a thread's records. */
typedef struct {
    uint64_t position;
    size_t span; /* the span that starts here, or INSIDE_SPAN for just before the next instruction */
} Mark;

typedef struct {
    Mark from, to;
    bool open;
} Share;

typedef struct {
    const Timeline *timeline;
    const Trace *trace;
    const IntervalRequest *request;
    IntervalSink *sink;
    void *context;
    Task *task;
    Error *error;
    bool failed, stopped;

    Interval interval; /* being filled */
    uint64_t filled_instrs;
    Share *shares; /* by thread: its part of that interval so far */
    ARRAY(ThreadId) sharers;

    InstrRanges ranges; /* of the batch, and then of the one being filled */
    size_t batch_ranges;
    ARRAY(Interval) batch;  /* complete but for `cuts` */
    ARRAY(CountQuery) cuts; /* the tag is twice the interval's place, plus 1 to add and 0 to subtract */
} Cutter;

static void flush_batch(Cutter *builder) {
    builder->failed =
        builder->failed ||
        (builder->cuts.count && !count_queries_answer(builder->trace, builder->cuts.at, builder->cuts.count,
                                                      builder->task, builder->error));
    builder->stopped |= builder->failed;
    ARRAY_EACH (cut, &builder->cuts) {
        Counts *counts = &builder->batch.at[cut->tag / 2].counts;
        *counts = (cut->tag % 2 ? counts_add : counts_subtract)(*counts, cut->counts);
    }
    size_t first_range = 0;
    ARRAY_EACH (interval, &builder->batch) {
        interval->ranges = &builder->ranges.at[first_range];
        first_range += interval->range_count;
        builder->stopped = builder->stopped || !builder->sink(builder->context, interval);
    }
    builder->batch.count = builder->cuts.count = builder->ranges.count = builder->batch_ranges = 0;
}

static void count_mark(Cutter *builder, ThreadId id, Mark mark, bool add) {
    const Thread *thread = &builder->trace->threads.at[id];
    const bool is_cut =
        mark.span == INSIDE_SPAN && mark.position > 0 && mark.position < thread_instrs(thread);
    if (is_cut && !builder->request->estimate) {
        ARRAY_PUSH(&builder->cuts,
                   (CountQuery){id, (uint32_t)(2 * builder->batch.count + add), mark.position, {0}});
        return;
    }
    const size_t span = mark.span != INSIDE_SPAN ? mark.span : mark.position ? thread_sightings(thread) : 0;
    builder->interval.counts = (add ? counts_add : counts_subtract)(
        builder->interval.counts,
        is_cut ? thread_estimate_counts(thread, mark.position, &builder->interval.estimated)
               : span_counts_before(thread, span));
}

static Time time_of(const Cutter *builder, ThreadId id, uint64_t position) {
    const Schedule *schedule = builder->timeline->schedule;
    const Thread *thread = &builder->trace->threads.at[id];
    if (builder->request->by_timestamps && schedule->clock.ticks)
        return thread_time_us(thread, span_at_position(thread, position)) * NS_PER_US;
    return spot_of_position(schedule, id, position).time;
}

static void settle_share(Cutter *builder, ThreadId id) {
    Share *share = &builder->shares[id];
    Interval *interval = &builder->interval;
    count_mark(builder, id, share->from, false);
    count_mark(builder, id, share->to, true);
    interval->syscalls +=
        syscalls_between(&builder->trace->threads.at[id], share->from.position, share->to.position);
    if (share->from.position < share->to.position) {
        ARRAY_PUSH(&builder->ranges, (InstrRange){id, share->from.position, share->to.position});
        const Time first = time_of(builder, id, share->from.position),
                   last = time_of(builder, id, share->to.position - 1);
        /* Time steps back where slices overlap. */
        const Range time = {MIN(first, last), MAX(first, last) + 1};
        interval->time = (Range){MIN(interval->time.start, time.start), MAX(interval->time.end, time.end)};
    }
}

static void open_interval(Cutter *builder, ThreadId thread, uint64_t intervals_before) {
    ARRAY_EACH (id, &builder->sharers)
        builder->shares[*id].open = false;
    builder->sharers.count = builder->filled_instrs = 0;
    builder->ranges.count = builder->batch_ranges;
    while (builder->cuts.count && ARRAY_LAST(&builder->cuts)->tag / 2 == builder->batch.count)
        builder->cuts.count--;
    builder->interval = (Interval){.thread = thread, .number = intervals_before + 1, .time = {NEVER, 0}};
    builder->interval.extent.start = (Time)(intervals_before * builder->request->size);
}

static bool is_wanted(const IntervalRequest *request, const Interval *interval) {
    size_t place;
    BISECT(place, i, 0, request->only_count, request->only[i] < interval->number);
    return range_overlap(interval->time, request->scope.range) > 0 &&
           (!request->only || (place < request->only_count && request->only[place] == interval->number));
}

static void close_interval(Cutter *builder) {
    Interval *interval = &builder->interval;
    ARRAY_EACH (id, &builder->sharers)
        settle_share(builder, *id);
    interval->extent.end = interval->extent.start + (Time)builder->filled_instrs;
    if (builder->filled_instrs && is_wanted(builder->request, interval)) {
        interval->range_count = builder->ranges.count - builder->batch_ranges;
        builder->batch_ranges = builder->ranges.count;
        ARRAY_PUSH(&builder->batch, *interval);
    }
    open_interval(builder, interval->thread, interval->number);
    if (builder->batch.count >= BATCH_INTERVALS ||
        MAX(builder->cuts.count, builder->ranges.count) >= BATCH_CUTS)
        flush_batch(builder);
}

static void add_share(Cutter *builder, ThreadId id, Mark from, Mark to) {
    Share *share = &builder->shares[id];
    const bool continues = share->open && share->to.position == from.position && share->to.span == from.span;
    if (!share->open)
        ARRAY_PUSH(&builder->sharers, id);
    else if (!continues)
        settle_share(builder, id);
    *share = (Share){continues ? share->from : from, to, true};
    builder->filled_instrs += to.position - from.position;
}

/* Passes over the whole intervals between a cut and a position, all but the last. */
static Mark skip_ahead(Cutter *builder, Mark cut, uint64_t position) {
    const uint64_t whole = (position - cut.position - 1) / builder->request->size;
    open_interval(builder, builder->interval.thread, builder->interval.number - 1 + whole);
    return (Mark){cut.position + whole * builder->request->size, INSIDE_SPAN};
}

/* An interval closes only when another instruction comes, so that it keeps its last one's loads and stores.
 * An `early` fragment lies before the scope. */
static void feed(Cutter *builder, ThreadId id, Mark from, Mark to, bool early) {
    while (!builder->stopped &&
           to.position - from.position > builder->request->size - builder->filled_instrs) {
        const Mark cut = {from.position + builder->request->size - builder->filled_instrs, INSIDE_SPAN};
        add_share(builder, id, from, cut);
        close_interval(builder);
        from = early ? skip_ahead(builder, cut, to.position) : cut;
        builder->stopped |= task_cancelled(builder->task);
    }
    add_share(builder, id, from, to);
}

/* On all CPUs a thread is one fragment, so its cuts are found by arithmetic. */
static void cut_thread(Cutter *builder, ThreadId id) {
    const Thread *thread = &builder->trace->threads.at[id];
    const uint64_t size = builder->request->size, total = thread_instrs(thread);
    const Range range =
        slices_overlap(&builder->timeline->threads[id]) ? (Range){0, NEVER} : builder->request->scope.range;
    size_t first, end;
    BISECT(first, position, 0, range.start > 0 ? total : 0, time_of(builder, id, position) < range.start);
    BISECT(end, position, range.end < NEVER ? first : total, total,
           time_of(builder, id, position) < range.end);
    first -= first > 0;
    open_interval(builder, id, first / size);
    const uint64_t last = end / size < total / size ? (end / size + 1) * size : total;
    feed(builder, id, (Mark){first / size * size, INSIDE_SPAN}, (Mark){last, INSIDE_SPAN}, false);
    close_interval(builder);
}

/* The whole trace is its spans merged by when they start. In ticks, a switch also starts a span. */
typedef struct {
    Mark from, to;
    Range time; /* `start` is NEVER after the last */
    size_t slice;
    uint32_t cpu;
} Fragment;

static void next_by_timestamps(const Thread *thread, Fragment *fragment) {
    const size_t span = fragment->to.span;
    fragment->from = fragment->to;
    fragment->time.start = NEVER;
    if (span == thread_sightings(thread))
        return;
    fragment->to = (Mark){span_position(thread, span + 1), span + 1};
    fragment->time = (Range){thread_time_us(thread, span) * NS_PER_US,
                             thread_time_us(thread, MIN(span + 1, thread_sightings(thread) - 1)) * NS_PER_US};
    fragment->cpu = thread->history.place.at[span] & PLACE_CPU_MASK;
}

static void next_by_ticks(const SliceList *list, Fragment *fragment) {
    while (fragment->slice < list->count &&
           slice_end_instr(slices_at(list, fragment->slice)) <= fragment->to.position)
        fragment->slice++;
    fragment->time.start = NEVER;
    if (fragment->slice == list->count)
        return;
    const Slice *slice = slices_at(list, fragment->slice);
    const Thread *thread = slice_thread(list->schedule, slice);
    const uint64_t from = MAX(fragment->to.position, slice->first_instr);
    const uint64_t span_end = span_position(thread, span_at_position(thread, from) + 1),
                   to = MIN(span_end, slice_end_instr(slice));
    const Time start = slice->time.start + (Time)(from - slice->first_instr);
    *fragment = (Fragment){{from, INSIDE_SPAN},
                           {to, INSIDE_SPAN},
                           {start, start + (Time)(to - from)},
                           fragment->slice,
                           list->schedule->lanes[slice->lane].cpu};
}

/* Of one thread, or with NO_THREAD of all that are chosen. */
static void cut_fragments(Cutter *builder, ThreadId series) {
    const IntervalRequest *request = builder->request;
    const bool knows_cpus = request->by_timestamps != builder->timeline->schedule->clock.ticks;
    const ThreadId first = series == NO_THREAD ? 0 : series;
    const size_t members = series == NO_THREAD ? builder->trace->threads.count : 1;
    Fragment *fragments = NEW(Fragment, members);
    Tournament starts = tournament_new(members);
    /* Each thread enters with an empty fragment, before all time. */
    for (uint32_t i = 0; i < members; i++)
        if (scope_has_thread(&request->scope, first + i))
            tournament_set(&starts, i, INT64_MIN);

    open_interval(builder, series, 0);
    for (Entrant next; !builder->stopped && (next = tournament_winner(&starts)).key != NEVER;) {
        const ThreadId id = first + next.player;
        Fragment *fragment = &fragments[next.player];
        const uint64_t number = builder->interval.number;
        if (next.key != INT64_MIN && (!knows_cpus || scope_has_cpu(&request->scope, fragment->cpu))) {
            const bool early =
                request->scope.range.start > 0 && fragment->time.end < request->scope.range.start;
            feed(builder, id, fragment->from, fragment->to, early);
        }
        if (task_cancelled(builder->task) ||
            (next.key >= request->scope.range.end && builder->interval.number > number))
            break;
        if (request->by_timestamps)
            next_by_timestamps(&builder->trace->threads.at[id], fragment);
        else
            next_by_ticks(&builder->timeline->threads[id], fragment);
        tournament_set(&starts, next.player, fragment->time.start);
    }
    if (tournament_winner(&starts).key == NEVER)
        close_interval(builder);
    open_interval(builder, series, 0);
    free(fragments);
    tournament_free(&starts);
}

bool intervals_by_instrs(const Timeline *timeline, const IntervalRequest *request, IntervalSink *sink,
                         void *context, Task *task, Error *error) {
    const Trace *trace = timeline->schedule->trace;
    Cutter builder = {timeline, trace, request, sink,
                      context,  task,  error,   .shares = NEW(Share, trace->threads.count)};
    task_begin(task, "Finding the cuts", 0, false);
    for (ThreadId id = 0; request->per_thread && !builder.stopped && id < trace->threads.count; id++)
        if (scope_has_thread(&request->scope, id))
            (request->scope.cpus ? cut_fragments : cut_thread)(&builder, id);
    if (!request->per_thread)
        cut_fragments(&builder, NO_THREAD);
    if (!builder.stopped)
        flush_batch(&builder);
    free(builder.shares);
    ARRAY_FREE(&builder.sharers);
    ARRAY_FREE(&builder.batch);
    ARRAY_FREE(&builder.ranges);
    ARRAY_FREE(&builder.cuts);
    return !builder.failed && task_check(task, error);
}
