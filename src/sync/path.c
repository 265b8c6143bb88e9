#include "sync/path.h"

#include "base/limits.h"
#include "base/sort.h"
#include "sync/find/finder.h"

#include <stdlib.h>

/* Calls that block although the tracer does not mark them so. */
#define UNMARKED_WAITS " clock_nanosleep futex_waitv connect fdatasync "

enum { LONE_LEAST_PART = 20000, INTERRUPTION_PART = 10, ARRIVES_WITHIN_INSTRS = 2000, ROOM_TO_GROW = 4 };

typedef struct {
    const Gate *gate;
    Point by;
    uint64_t waited;
    ThreadId thread;    /* whose gate it is */
    uint32_t by_latest; /* as in `latest`, at that time */
} Resumption;

typedef struct {
    const Sync *sync;
    Path *path;
    uint32_t *latest; /* by thread: the place of its last resumption, plus 1 */
    ARRAY(Resumption) resumptions;
    uint64_t *waited; /* by doubt, on any path; or NULL */
    InstrRange lone;  /* the one that is growing */
} Tracer;

/* The path can only go back through those that some thread's latest leads to, which are seldom many. */
static void drop_dead_ends(Tracer *tracer) {
    const size_t threads = tracer->sync->trace->threads.count, count = tracer->resumptions.count;
    Resumption *all = tracer->resumptions.at;
    uint32_t *places = NEW(uint32_t, count + 1), kept = 0; /* first whether each stays, and then where */
    for (size_t id = 0; id < threads; id++)
        places[tracer->latest[id]] = 1;
    for (size_t i = count; i > 0; i--)
        places[all[i - 1].by_latest] |= places[i];
    places[0] = 0;
    for (size_t i = 0; i < count; i++) {
        if (!places[i + 1])
            continue;
        all[kept] = all[i];
        all[kept].by_latest = places[all[i].by_latest];
        places[i + 1] = ++kept;
    }
    for (size_t id = 0; id < threads; id++)
        tracer->latest[id] = places[tracer->latest[id]];
    tracer->resumptions.count = kept;
    ARRAY_RESERVE(&tracer->resumptions, ROOM_TO_GROW * (kept + threads));
    free(places);
}

static void note_resumption(void *context, const Resumed *resumed) {
    Tracer *tracer = context;
    if (tracer->waited && resumed->gate->cause == CAUSE_DOUBT)
        tracer->waited[resumed->gate->doubt] += resumed->waited;
    if (tracer->resumptions.count == tracer->resumptions.capacity)
        drop_dead_ends(tracer);
    ARRAY_PUSH(&tracer->resumptions, (Resumption){resumed->gate, resumed->by_point, resumed->waited,
                                                  resumed->at.thread, tracer->latest[resumed->by]});
    tracer->latest[resumed->thread] = (uint32_t)tracer->resumptions.count;
}

/* The position of the thread's last wait for other threads, at or before a position; not counting locks. */
static uint64_t last_awaiting(const ThreadSync *own, uint64_t position, uint64_t not_before) {
    for (size_t i = first_gate_from(own, position + 1);
         i-- > 0 && gate_position(&own->gates.at[i]) >= not_before;)
        if (gate_kind(&own->gates.at[i]) == GATE_AWAIT && gate_blocks(&own->gates.at[i]))
            return gate_position(&own->gates.at[i]);
    return 0;
}

static bool ends_at_meeting(const ThreadSync *own, uint64_t position) {
    for (size_t i = first_gate_from(own, position - MIN(position, ARRIVES_WITHIN_INSTRS));
         i < own->gates.count && gate_position(&own->gates.at[i]) <= position + ARRIVES_WITHIN_INSTRS; i++)
        if (gate_kind(&own->gates.at[i]) == GATE_SIGNAL && own->gates.at[i].cause != CAUSE_LINK &&
            own->gates.at[i].cause != CAUSE_DOUBT)
            return true;
    return false;
}

/* Uneven work began alongside the others, and ends where they wait for it. */
static void close_lone(Tracer *tracer) {
    const InstrRange lone = tracer->lone;
    const uint64_t length = lone.to - lone.from, lead = length / INTERRUPTION_PART;
    if (length <= tracer->path->work / LONE_LEAST_PART)
        return;
    const ThreadSync *own = &tracer->sync->threads[lone.thread];
    const bool began_alongside = lone.from >= lead && last_awaiting(own, lone.from, lone.from - lead) == 0;
    ARRAY_PUSH(&tracer->path->lone, (LoneStretch){lone, began_alongside && ends_at_meeting(own, lone.to)});
}

static void extend_lone(Tracer *tracer, ThreadId thread, uint64_t from, uint64_t to) {
    InstrRange *lone = &tracer->lone;
    if (lone->thread != thread || from < lone->to ||
        from - lone->to > (lone->to - lone->from) / INTERRUPTION_PART ||
        last_awaiting(&tracer->sync->threads[thread], from, lone->to) > lone->from) {
        close_lone(tracer);
        lone->thread = thread;
        lone->from = from;
    }
    lone->to = to;
}

/* A stretch ends at each wait for others, even one that is over before the thread comes to it. */
static void note_alone(void *context, ThreadId thread, uint64_t from, uint64_t to) {
    Tracer *tracer = context;
    const ThreadSync *own = &tracer->sync->threads[thread];
    for (size_t i = first_gate_from(own, from + 1);
         i < own->gates.count && gate_position(&own->gates.at[i]) < to; i++) {
        extend_lone(tracer, thread, from, gate_position(&own->gates.at[i]));
        from = gate_position(&own->gates.at[i]);
    }
    extend_lone(tracer, thread, from, to);
}

static void forget(void *context) {
    Tracer *tracer = context;
    for (size_t i = 0; i < tracer->sync->trace->threads.count; i++)
        tracer->latest[i] = 0;
    tracer->resumptions.count = 0;
    tracer->path->lone.count = 0;
    tracer->lone = (InstrRange){0};
}

/* The last piece first. Its spins are no part of the path. */
static void add_segments(const Tracer *tracer, InstrRange range, const Gate *after) {
    const ThreadSync *own = &tracer->sync->threads[range.thread];
    for (size_t spin = first_spin_from(own, range.to) + 1; range.from < range.to; spin--) {
        const Spin *next = spin - 1 < own->spins.count && own->spins.at[spin - 1].from < range.to
                               ? &own->spins.at[spin - 1]
                               : NULL;
        range.to = next ? MAX(next->from, range.from) : range.to;
        const uint64_t from = spin > 1 ? MAX(own->spins.at[spin - 2].to, range.from) : range.from;
        if (from < range.to)
            ARRAY_PUSH(&tracer->path->segments,
                       (PathSegment){{range.thread, from, range.to}, from == range.from ? after : NULL});
        range.to = MIN(range.to, from);
    }
}

/* From the end, each stretch goes back to where its thread last waited, and the path on to who let it
 * through. */
static void trace_back(const Tracer *tracer) {
    Path *path = tracer->path;
    if (path->playout.last_thread == NO_THREAD)
        return;
    Point end = {path->playout.last_ran,
                 thread_instrs(&tracer->sync->trace->threads.at[path->playout.last_ran])};
    for (uint32_t latest = tracer->latest[path->playout.last_thread];;) {
        const Resumption *last = latest ? &tracer->resumptions.at[latest - 1] : NULL;
        assert(!last || last->thread == end.thread);
        add_segments(tracer, (InstrRange){end.thread, last ? gate_position(last->gate) : 0, end.position},
                     last ? last->gate : NULL);
        if (!last)
            break;
        end = last->by;
        latest = last->by_latest;
    }
    ARRAY(struct {
        uint64_t key;
        InstrRange instrs;
    }) by_place = {0};
    for (size_t i = 0; i < path->segments.count; i++) {
        PathSegment *early = &path->segments.at[i], *late = ARRAY_LAST(&path->segments) - i;
        const PathSegment first = early < late ? *late : *early;
        *late = early < late ? *early : *late;
        *early = first;
        ARRAY_PUSH(&by_place, (__typeof__(*by_place.at)){first.instrs.from, first.instrs});
    }
    if (tracer->sync->pools.count) /* or else each thread's are in order already */
        ARRAY_SORT_BY_KEY(&by_place);
    ARRAY_EACH (place, &by_place)
        place->key = place->instrs.thread;
    ARRAY_SORT_BY_KEY(&by_place);
    ARRAY_EACH (place, &by_place)
        ARRAY_PUSH(&path->instrs, place->instrs);
    ARRAY_FREE(&by_place);
}

static int costliest_first(const void *left, const void *right) {
    const DoubtOnPath *a = left, *b = right;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : COMPARE(a->doubt, b->doubt);
}

static void add_cost(Path *path, uint32_t doubt, uint64_t cost) {
    ARRAY_EACH (known, &path->doubts) {
        if (known->doubt == doubt) {
            known->cost += cost;
            return;
        }
    }
    if (cost)
        ARRAY_PUSH(&path->doubts, (DoubtOnPath){doubt, cost});
}

/* Plays again with the recorded shares of crews, and charges those the difference. */
static bool keep_shares(const Sync *sync, PlayRules rules, Path *path, Task *task, Error *error) {
    uint64_t instrs = 0;
    Playout playout = {0};
    ARRAY_EACH (pool, &sync->pools)
        instrs += pool->is_crew ? pool->instrs : 0;
    rules.kept = KEEP_SHARES;
    if (instrs && !play_out(sync, &rules, &(Observer){0}, &playout, task, error))
        return false;
    path->span_at_most = MAX(path->span, playout.length);
    ARRAY_EACH (pool, &sync->pools)
        if (instrs && pool->is_crew)
            add_cost(path, pool->doubt, scale_by(path->span_at_most - path->span, pool->instrs, instrs));
    return true;
}

/* Plays again with every doubt kept, and charges each what that path waits at it. Waits can overlap, so the
 * charges are scaled to the difference that they make together. */
static bool keep_doubts(const Sync *sync, PlayRules rules, Path *path, Task *task, Error *error) {
    Tracer tracer = {sync, &(Path){0}, NEW(uint32_t, sync->trace->threads.count),
                     .waited = NEW(uint64_t, sync->doubts.count)};
    uint64_t *costs = NEW(uint64_t, sync->doubts.count), sum = 0;
    Playout playout;
    rules.kept = KEEP_ALL_DOUBTS;
    const bool ok =
        play_out(sync, &rules, &(Observer){&tracer, forget, NULL, note_resumption}, &playout, task, error);
    const uint64_t added = MAX(path->span_at_most, playout.length) - path->span_at_most;
    path->span_at_most += added;
    for (uint32_t at = ok && playout.last_thread != NO_THREAD ? tracer.latest[playout.last_thread] : 0; at;
         at = tracer.resumptions.at[at - 1].by_latest) {
        const Resumption *one = &tracer.resumptions.at[at - 1];
        if (one->gate->cause == CAUSE_DOUBT) {
            costs[one->gate->doubt] += one->waited + 1;
            sum += one->waited + 1;
        }
    }
    const bool is_indirect = !sum; /* a wait elsewhere changed who got a job or a lock */
    for (uint32_t doubt = 0; is_indirect && doubt < sync->doubts.count; doubt++)
        sum += costs[doubt] = tracer.waited[doubt];
    ARRAY_EACH (share, &path->doubts) {
        share->cost += sum ? scale_by(added, costs[share->doubt], sum) : 0;
        costs[share->doubt] = 0;
    }
    for (uint32_t doubt = 0; doubt < sync->doubts.count; doubt++)
        if (costs[doubt] && scale_by(added, costs[doubt], sum))
            ARRAY_PUSH(&path->doubts, (DoubtOnPath){doubt, scale_by(added, costs[doubt], sum)});
    ARRAY_SORT(&path->doubts, costliest_first);
    ARRAY_FREE(&tracer.resumptions);
    free(tracer.latest);
    free(tracer.waited);
    free(costs);
    return ok;
}

Path *path_new(const Sync *sync, const WhatIf *what_if, Task *task, Error *error) {
    const size_t threads = sync->trace->threads.count;
    Path *path = NEW(Path, 1);
    path->work = sync->trace->total.instrs - (what_if ? what_if->saved : 0);
    path->spinning = sync->spinning_instrs - (what_if ? what_if->saved_spinning : 0);
    Tracer tracer = {sync, path, NEW(uint32_t, threads)};
    const PlayRules rules = rules_for((uint32_t)threads, LIMIT_EXACT_NUMBER, what_if);
    task_begin(task, "Finding the critical path", 0, false);
    const bool ok = play_out(
        sync, &rules, &(Observer){&tracer, forget, NULL, note_resumption, rules.paces ? NULL : note_alone},
        &path->playout, task, error);
    path->span = path->span_at_most = path->playout.length;
    close_lone(&tracer);
    if (ok)
        trace_back(&tracer);
    ARRAY_FREE(&tracer.resumptions);
    free(tracer.latest);
    if (ok && (!sync->doubts.count ||
               (keep_shares(sync, rules, path, task, error) && keep_doubts(sync, rules, path, task, error))))
        return path;
    path_free(path);
    return NULL;
}

void path_free(Path *path) {
    if (!path)
        return;
    ARRAY_FREE(&path->segments);
    ARRAY_FREE(&path->instrs);
    ARRAY_FREE(&path->lone);
    ARRAY_FREE(&path->doubts);
    free(path);
}

uint64_t path_overlap(const Path *path, InstrRange range) {
    const InstrRange *ranges = path->instrs.at;
    uint64_t overlap = 0;
    size_t i;
    BISECT(i, tried, 0, path->instrs.count,
           ranges[tried].thread < range.thread ||
               (ranges[tried].thread == range.thread && ranges[tried].to <= range.from));
    for (; i < path->instrs.count && ranges[i].thread == range.thread && ranges[i].from < range.to; i++)
        overlap += MIN(ranges[i].to, range.to) - MAX(ranges[i].from, range.from);
    return overlap;
}

static int by_instrs(const void *left, const void *right) {
    const LockOnPath *a = left, *b = right;
    if (a->instrs != b->instrs)
        return COMPARE(b->instrs, a->instrs);
    return a->hand_overs != b->hand_overs ? COMPARE(b->hand_overs, a->hand_overs) : COMPARE(a->lock, b->lock);
}

LocksOnPath path_locks(const Path *path, const Sync *sync) {
    LocksOnPath locks = {0};
    Map places = {0};
    ARRAY_EACH (segment, &path->segments) {
        if (!segment->after || segment->after->lock == NO_LOCK)
            continue;
        uint64_t *place = map_at(&places, segment->after->lock);
        if (!*place) {
            ARRAY_PUSH(&locks, (LockOnPath){segment->after->lock});
            *place = locks.count;
        }
        locks.at[*place - 1].hand_overs++;
    }
    for (size_t first = 0, end = 0; first < path->instrs.count; first = end) {
        const InstrRange *ranges = path->instrs.at;
        while (end < path->instrs.count && ranges[end].thread == ranges[first].thread)
            end++;
        ARRAY_EACH (use, &sync->threads[ranges[first].thread].uses) {
            const uint64_t place = use->released > use->taken ? map_get(&places, use->lock) : 0;
            GALLOP(first, i, first, end - 1, ranges[i].to <= use->asked);
            for (size_t i = first; place && i < end && ranges[i].from < use->released; i++)
                locks.at[place - 1].instrs +=
                    MAX(MIN(ranges[i].to, use->released), MAX(ranges[i].from, use->taken)) -
                    MAX(ranges[i].from, use->taken);
        }
    }
    ARRAY_SORT(&locks, by_instrs);
    map_free(&places);
    return locks;
}

OutsideWaits path_outside_waits(const Path *path, const Sync *sync) {
    enum { BLOCKS_FROM_US = 600 };
    OutsideWaits waits = {0};
    ARRAY_EACH (range, &path->instrs) {
        const Thread *thread = &sync->trace->threads.at[range->thread];
        const ThreadSync *own = &sync->threads[range->thread];
        for (size_t i = thread_first_event_from(thread, range->from + 1);
             i < thread->history.events.count && thread->history.events.at[i].instrs < range->to; i++) {
            const Event *event = &thread->history.events.at[i];
            const bool sleeps =
                event->kind == EVENT_CALL &&
                (event->flags & CALL_TIMED_OUT || (!event_is_futex(event) && event->flags & CALL_MAY_BLOCK) ||
                 call_is(thread, event, UNMARKED_WAITS));
            const int64_t latency_us = sleeps ? call_latency_us(thread, event) : 0;
            const size_t gate = first_gate_from(own, event->instrs);
            const bool is_gated = gate < own->gates.count &&
                                  own->gates.at[gate].order == gate_order(event->instrs, GATE_AWAIT) &&
                                  gate_blocks(&own->gates.at[gate]);
            if (latency_us < BLOCKS_FROM_US || is_gated ||
                first_link_from(own, event->instrs) != first_link_from(own, event->instrs + 1))
                continue;
            waits.all_us += (uint64_t)latency_us;
            waits.sleeps_us +=
                event->flags & CALL_TIMED_OUT || call_is(thread, event, " nanosleep clock_nanosleep ")
                    ? (uint64_t)latency_us
                    : 0;
        }
    }
    return waits;
}
