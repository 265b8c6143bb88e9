#include "sync/find/series.h"

#include <math.h>

/* Givings */

void givings_time(Givings *givings, const Finder *finder) {
    size_t span = 0;
    givings->starts_us.count = givings->ends_us.count = givings->times_ns.count = 0;
    ARRAY_EACH (giving, &givings->all) {
        const Thread *thread = &finder->trace->threads.at[giving->at.thread];
        ARRAY_PUSH(&givings->times_ns, position_time_ns(thread, giving->at.position, &span));
        giving->bounds = span_bounds(thread, span);
        ARRAY_PUSH(&givings->starts_us, (uint64_t)giving->bounds.start_us);
        ARRAY_PUSH(&givings->ends_us, (uint64_t)giving->bounds.end_us);
    }
    ARRAY_SORT_BY_KEY(&givings->starts_us);
    ARRAY_SORT_BY_KEY(&givings->ends_us);
    ARRAY_SORT_BY_KEY(&givings->times_ns);
}

void givings_free(Givings *givings) {
    ARRAY_FREE(&givings->all);
    ARRAY_FREE(&givings->starts_us);
    ARRAY_FREE(&givings->ends_us);
    ARRAY_FREE(&givings->times_ns);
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

/* How many of the other threads' may have come by that time. */
static int64_t others_at_most(const Givings *givings, OwnGivings own, int64_t by_us) {
    size_t all, mine;
    BISECT(all, i, 0, givings->all.count, (int64_t)givings->starts_us.at[i] <= by_us);
    BISECT(mine, i, 0, own.count, own.at[i].bounds.start_us <= by_us);
    return (int64_t)(all - MIN(all, mine));
}

/* How many certainly came before it. */
static int64_t others_at_least(const Givings *givings, OwnGivings own, int64_t before_us) {
    size_t all, mine;
    BISECT(all, i, 0, givings->all.count, (int64_t)givings->ends_us.at[i] < before_us);
    BISECT(mine, i, 0, own.count, own.at[i].bounds.end_us < before_us);
    return (int64_t)(all - MIN(all, mine));
}

bool givings_between(const Givings *givings, const Finder *finder, InstrRange range) {
    const OwnGivings own = own_givings(givings, range.thread);
    size_t span = 0;
    const int64_t before = others_at_least(
        givings, own, point_bounds(finder, (Point){range.thread, range.from}, &span).start_us);
    return others_at_most(givings, own, point_bounds(finder, (Point){range.thread, range.to}, &span).end_us) >
           before;
}

/* Needs */

/* Of one passing. The counts are of all givings for those that take, and otherwise of other threads'. */
typedef struct {
    uint64_t time_ns;
    const Passing *passing;
    int64_t least, most;
    int64_t uncounted; /* its own that the counts leave out, less those that come after it starts to wait */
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
    bool has_waited;
} Gater;

static Need need_of(const Gater *gater, const Passing *passing, OwnGivings own, size_t *span) {
    const Givings *givings = &gater->series->givings;
    const Thread *thread = &gater->finder->trace->threads.at[passing->at.thread];
    const int64_t mine = own_by(own, passing->at.position), counted = passing->takes ? mine : 0;
    Need need = {.passing = passing, .uncounted = own_by(own, passing->waits_at) - counted};
    if (passing->failed)
        need.least = counted + 1 +
                     others_at_least(givings, own, position_bounds(thread, passing->failed, span).start_us);
    need.time_ns = position_time_ns(thread, passing->at.position, span);
    need.most = counted + others_at_most(givings, own, span_bounds(thread, *span).end_us);
    need.least = MIN(need.least, need.most);
    return need;
}

static void await(const Gater *gater, const Need *need, int64_t count, bool is_doubt) {
    Gate gate = {.object = gater->counter,
                 (uint32_t)MAX(count + need->uncounted, 0),
                 need->passing->lock,
                 (uint16_t)gater->series->cause};
    if (count <= 0 || !gate.count)
        return;
    if (is_doubt)
        gate = (Gate){0,       gate.object, gate.count,
                      NO_LOCK, CAUSE_DOUBT, add_doubt(gater->finder, gater->series->doubt)};
    add_gate(gater->finder, (Point){need->passing->at.thread, need->passing->waits_at}, GATE_AWAIT, gate);
}

/* As the recording most likely had it. */
static int64_t recorded_need(const Gater *gater, const Need *need) {
    const Givings *givings = &gater->series->givings;
    size_t given;
    BISECT(given, i, 0, givings->all.count, givings->times_ns.at[i] <= need->time_ns);
    return CLAMP((int64_t)given - (need->passing->takes ? 0 : need->uncounted), need->least, need->most);
}

/* A line that starts below nothing is a queue's room. If nobody ever waited for it, it may be any size. */
static void gate_needs(const Gater *gater, Needs needs) {
    static const double SNAP = 0.15;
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
    const bool is_unsure =
        offset < 0 && !gater->has_waited && !gater->series->one_each && gater->series->cause != CAUSE_BARRIER;
    const double left_over = (double)(needs.givings - base) - slope * (double)needs.count;
    const bool is_irregular =
        !gater->series->one_each &&
        (!is_whole || low > high + needs.tolerance || left_over > MAX(slope, (double)needs.tolerance + 1) ||
         (offset < 0 && gater->series->cause == CAUSE_BARRIER));
    for (const Need *need = needs.at; need < needs.at + needs.count; need++) {
        const int64_t count =
            MAX(base + (int64_t)ceil(slope * (double)(need - needs.at + 1)) + offset, need->least);
        await(gater, need, count, is_unsure);
        const int64_t recorded = is_irregular ? recorded_need(gater, need) : 0;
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
}
