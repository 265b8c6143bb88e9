#include "sync/find/series.h"

#include "sync/find/permits.h"

#include <math.h>

/* Givings */

void givings_time(Givings *givings, const Finder *finder) {
    size_t span = 0;
    givings->starts_us.count = givings->ends_us.count = 0;
    ARRAY_RESERVE(&givings->starts_us, givings->all.count);
    ARRAY_RESERVE(&givings->ends_us, givings->all.count);
    ARRAY_EACH (giving, &givings->all) {
        giving->bounds = point_bounds(finder, giving->at, &span);
        ARRAY_PUSH(&givings->starts_us, (uint64_t)giving->bounds.start_us);
        ARRAY_PUSH(&givings->ends_us, (uint64_t)giving->bounds.end_us);
    }
    ARRAY_SORT_BY_KEY(&givings->starts_us);
    ARRAY_SORT_BY_KEY(&givings->ends_us);
}

static SortedTimes likely_times_ns(const Givings *givings, const Finder *finder) {
    SortedTimes times = {0};
    size_t span = 0;
    ARRAY_EACH (giving, &givings->all)
        ARRAY_PUSH(&times, position_time_ns(&finder->trace->threads.at[giving->at.thread],
                                            giving->at.position, &span));
    ARRAY_SORT_BY_KEY(&times);
    return times;
}

void givings_free(Givings *givings) {
    ARRAY_FREE(&givings->all);
    ARRAY_FREE(&givings->starts_us);
    ARRAY_FREE(&givings->ends_us);
}

/* One thread's. */
typedef struct {
    const Giving *at;
    size_t count;
} OwnGivings;

static OwnGivings own_givings(const Givings *givings, ThreadId thread) {
    size_t first, end;
    BISECT(first, i, 0, givings->all.count, givings->all.at[i].at.thread < thread);
    GALLOP(end, i, first, givings->all.count, givings->all.at[i].at.thread == thread);
    return (OwnGivings){end > first ? givings->all.at + first : NULL, end - first};
}

static int64_t own_by(OwnGivings own, uint64_t position) {
    size_t count;
    BISECT(count, i, 0, own.count, own.at[i].at.position <= position);
    return (int64_t)count;
}

/* `near` has the answer for a limit that may be close, and gets this one. */
static int64_t count_below(const SortedTimes *times, uint64_t limit, size_t *near) {
    for (size_t stride = 1; *near && times->at[*near - 1] >= limit; stride *= 2)
        *near -= MIN(stride, *near);
    GALLOP(*near, i, *near, times->count, times->at[i] < limit);
    return (int64_t)*near;
}

/* How many givings certainly came before some bounds, and how many may have come by their end. */
typedef struct {
    int64_t least, most;
} Given;

/* `near` is kept from one call to the next. */
static Given given_by_all(const Givings *givings, Bounds bounds, size_t near[2]) {
    return (Given){count_below(&givings->ends_us, (uint64_t)bounds.start_us, &near[0]),
                   count_below(&givings->starts_us, (uint64_t)bounds.end_us + 1, &near[1])};
}

static Given given_by_one(OwnGivings own, Bounds bounds) {
    size_t least, most;
    BISECT(least, i, 0, own.count, own.at[i].bounds.end_us < bounds.start_us);
    BISECT(most, i, 0, own.count, own.at[i].bounds.start_us <= bounds.end_us);
    return (Given){(int64_t)least, (int64_t)most};
}

bool givings_between(const Givings *givings, const Finder *finder, InstrRange range) {
    size_t span = 0, near[2] = {0};
    Bounds bounds = point_bounds(finder, (Point){range.thread, range.from}, &span);
    bounds.end_us = point_bounds(finder, (Point){range.thread, range.to}, &span).end_us;
    const Given all = given_by_all(givings, bounds, near),
                own = given_by_one(own_givings(givings, range.thread), bounds);
    return all.most - own.most > MAX(all.least - own.least, 0);
}

/* Needs */

/* Of one passing. The counts are of all givings for those that take, and otherwise of other threads'. */
typedef struct {
    uint64_t time_ns;
    Bounds bounds;    /* from its last failure, or 0, to its passing */
    uint32_t passing; /* its place */
    int32_t least, most;
    int32_t uncounted; /* its own that the counts leave out, less those that come after it starts to wait */
} Need;

typedef struct {
    Need *at;
    size_t count;
    int64_t givings;
    int64_t tolerance; /* how far out of order they may be */
} Needs;

typedef struct {
    Finder *finder;
    const Series *series;
    uint32_t counter;
    bool has_waited, has_permits;
    SortedTimes given_ns; /* empty until they are needed */
} Gater;

/* With only its own thread's part of the counts. The rest is quicker to find once the needs are in order. */
static Need need_of(const Gater *gater, const Passing *passing, OwnGivings own, size_t *span) {
    const Thread *thread = &gater->finder->trace->threads.at[passing->at.thread];
    const int64_t counted = passing->takes ? own_by(own, passing->at.position) : 0,
                  failed_us = passing->failed ? position_bounds(thread, passing->failed, span).start_us : 0;
    const uint64_t time_ns = position_time_ns(thread, passing->at.position, span);
    const Bounds bounds = {failed_us, span_bounds(thread, *span).end_us};
    const Given mine = given_by_one(own, bounds);
    return (Need){time_ns,
                  bounds,
                  (uint32_t)(passing - gater->series->passings.at),
                  passing->failed ? (int32_t)(counted + 1 - mine.least) : 0,
                  (int32_t)(counted - mine.most),
                  (int32_t)(own_by(own, passing->waits_at) - counted)};
}

static void complete_needs(const Givings *givings, Needs needs) {
    size_t near[2] = {0};
    for (Need *need = needs.at; need < needs.at + needs.count; need++) {
        const Given all = given_by_all(givings, need->bounds, near);
        need->most = (int32_t)MAX(need->most + all.most, 0);
        need->least = (int32_t)CLAMP(need->least + all.least, 0, need->most);
    }
}

static void await(const Gater *gater, const Need *need, int64_t count, bool is_doubt) {
    const Passing *passing = &gater->series->passings.at[need->passing];
    Gate gate = {.object = gater->counter,
                 (uint32_t)MAX(count + need->uncounted, 0),
                 passing->lock,
                 (uint16_t)gater->series->cause};
    if (count <= 0 || !gate.count)
        return;
    if (is_doubt)
        gate = (Gate){0,       gate.object, gate.count,
                      NO_LOCK, CAUSE_DOUBT, add_doubt(gater->finder, gater->series->doubt)};
    add_gate(gater->finder, (Point){passing->at.thread, passing->waits_at}, GATE_AWAIT, gate);
}

/* As the recording most likely had it. */
static int64_t recorded_need(Gater *gater, const Need *need, size_t *near) {
    if (!gater->given_ns.count)
        gater->given_ns = likely_times_ns(&gater->series->givings, gater->finder);
    const int64_t given = count_below(&gater->given_ns, need->time_ns + 1, near);
    return CLAMP(given - (gater->series->passings.at[need->passing].takes ? 0 : need->uncounted), need->least,
                 need->most);
}

/* A line that starts below nothing is a queue's room. If nobody ever waited for it, it may be any size. */
static void gate_needs(Gater *gater, Needs needs) {
    enum { AHEAD = 8 };
    static const double SNAP = 0.15;
    complete_needs(&gater->series->givings, needs);
    const bool has_left_over = needs.at[needs.count - 1].most < needs.givings;
    if (gater->series->cause == CAUSE_BARRIER) /* OpenMP's workers end in a round that nobody completes */
        needs.givings = MIN(needs.givings, needs.at[needs.count - 1].most);
    const int64_t base = gater->series->first_sets_up && needs.givings > 1;
    const double ratio = (double)(needs.givings - base) / (double)needs.count, whole = MAX(round(ratio), 1);
    const bool is_whole =
        gater->series->one_each || fabs(ratio - whole) <= SNAP * whole + 1 / (double)needs.count;
    const double slope = gater->series->one_each ? 1 : is_whole ? whole : ratio;
    int64_t low = INT64_MIN, high = INT64_MAX;
    for (size_t i = 0; i < needs.count; i++) {
        const int64_t line = base + (int64_t)ceil(slope * (double)(i + 1));
        low = needs.at[i].least ? MAX(low, needs.at[i].least - line) : low;
        high = MIN(high, needs.at[i].most - line);
    }
    const int64_t offset = MIN(MAX(low, 0), high);
    if (gater->has_permits && offset < 0 &&
        gate_permits(gater->finder, gater->series, gater->counter, (uint32_t)(-offset - base)))
        return;
    const double left_over = (double)(needs.givings - base) - slope * (double)needs.count;
    const bool is_irregular =
        !gater->series->one_each &&
        (!is_whole || low > high + needs.tolerance || left_over > MAX(slope, (double)needs.tolerance + 1) ||
         (offset < 0 && gater->series->cause == CAUSE_BARRIER));
    const bool is_unsure =
        gater->series->cause == CAUSE_BARRIER
            ? gater->series->may_be_chance && (is_irregular || has_left_over)
            : offset < 0 && !gater->has_waited && (!gater->series->one_each || gater->has_permits);
    size_t near = 0;
    for (const Need *need = needs.at; need < needs.at + needs.count; need++) {
        const int64_t count =
            MAX(base + (int64_t)ceil(slope * (double)(need - needs.at + 1)) + offset, need->least);
        __builtin_prefetch(
            &gater->series->passings.at[need[MIN(AHEAD, needs.at + needs.count - 1 - need)].passing]);
        await(gater, need, count, is_unsure);
        const int64_t recorded = is_irregular ? recorded_need(gater, need, &near) : 0;
        if (recorded > count)
            await(gater, need, recorded, true);
    }
}

/* Threads that take share one line, and their passings that take nothing need nothing. Otherwise each has its
 * own. */
void gate_series(Finder *finder, const Series *series) {
    const Givings *givings = &series->givings;
    if (!givings->all.count || !series->passings.count)
        return;
    Gater gater = {finder, series, finder->sync->counter_count++};
    finder->has_inferred_gates = true;
    bool any_takes = false;
    ARRAY_EACH (passing, &series->passings) {
        gater.has_waited |= passing->failed != 0;
        any_takes |= passing->takes;
    }
    gater.has_permits = any_takes && series->cause != CAUSE_BARRIER && passes_permits(series);
    finder->sync->counter_count += gater.has_permits;
    uint32_t round = 0;
    ARRAY_EACH (giving, &givings->all) {
        round = giving > givings->all.at && giving[-1].at.thread == giving->at.thread ? round + 1 : 0;
        add_gate(finder, giving->at, GATE_SIGNAL,
                 (Gate){.object = gater.counter, round, series->lock, (uint16_t)series->cause});
    }
    Needs taken = {memory_dense(series->passings.count, sizeof(Need)),
                   .givings = (int64_t)givings->all.count};
    for (const Passing *passing = series->passings.at, *end = passing + series->passings.count;
         passing < end;) {
        const ThreadId thread = passing->at.thread;
        const OwnGivings own = own_givings(givings, thread);
        Needs needs = {taken.at + taken.count, 0, (int64_t)(givings->all.count - own.count)};
        for (size_t span = 0; passing < end && passing->at.thread == thread; passing++)
            if (passing->takes == any_takes)
                needs.at[needs.count++] = need_of(&gater, passing, own, &span);
        taken.count += any_takes ? needs.count : 0;
        taken.tolerance += needs.count > 0;
        if (!any_takes)
            gate_needs(&gater, needs);
    }
    sort_by_key(taken.at, taken.count, sizeof(Need));
    taken.tolerance--;
    if (any_takes)
        gate_needs(&gater, taken);
    free(taken.at);
    ARRAY_FREE(&gater.given_ns);
}
