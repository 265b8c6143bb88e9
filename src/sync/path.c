#include "sync/path.h"

#include "base/limits.h"
#include "base/sort.h"
#include "sync/finder.h"

#include <stdlib.h>

/* Calls that block although the tracer does not mark them so. */
#define UNMARKED_WAITS " clock_nanosleep futex_waitv connect fdatasync "

enum { LONE_LEAST_PART = 20000, INTERRUPTION_PART = 10, ARRIVES_WITHIN_INSTRS = 2000, ROOM_TO_GROW = 4 };

typedef struct {
    const Gate *gate;
    uint64_t by_position;
    ThreadId by;
    uint32_t by_latest; /* as in `latest`, at that time */
} Resumption;

typedef struct {
    const Sync *sync;
    Path *path;
    uint32_t *latest; /* by thread: the place of its last resumption, plus 1 */
    ARRAY(Resumption) resumptions;
    InstrRange lone; /* the one that is growing */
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

static void note_resumption(void *context, ThreadId thread, const Gate *gate, ThreadId by,
                            uint64_t by_position) {
    Tracer *tracer = context;
    if (tracer->resumptions.count == tracer->resumptions.capacity)
        drop_dead_ends(tracer);
    ARRAY_PUSH(&tracer->resumptions, (Resumption){gate, by_position, by, tracer->latest[by]});
    tracer->latest[thread] = (uint32_t)tracer->resumptions.count;
}

/* The position of the thread's last wait for other threads, at or before a position; not counting locks. */
static uint64_t last_awaiting(const ThreadSync *own, uint64_t position, uint64_t not_before) {
    for (size_t i = first_gate_from(own, position + 1);
         i-- > 0 && gate_position(&own->gates.at[i]) >= not_before;)
        if (gate_kind(&own->gates.at[i]) == GATE_AWAIT)
            return gate_position(&own->gates.at[i]);
    return 0;
}

static bool ends_at_meeting(const ThreadSync *own, uint64_t position) {
    for (size_t i = first_gate_from(own, position - MIN(position, ARRIVES_WITHIN_INSTRS));
         i < own->gates.count && gate_position(&own->gates.at[i]) <= position + ARRIVES_WITHIN_INSTRS; i++)
        if (gate_kind(&own->gates.at[i]) == GATE_SIGNAL && own->gates.at[i].cause != CAUSE_LINK)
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
    if (lone->thread != thread || from - lone->to > (lone->to - lone->from) / INTERRUPTION_PART ||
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

/* From the end, each stretch goes back to where its thread last waited, and the path on to who let it
 * through. */
static void trace_back(const Tracer *tracer) {
    Path *path = tracer->path;
    ThreadId id = path->playout.last_thread;
    if (id == NO_THREAD)
        return;
    uint64_t to = thread_instrs(&tracer->sync->trace->threads.at[id]);
    for (uint32_t latest = tracer->latest[id];;) {
        const Resumption *last = latest ? &tracer->resumptions.at[latest - 1] : NULL;
        const uint64_t from = last ? gate_position(last->gate) : 0;
        if (from < to)
            ARRAY_PUSH(&path->segments, (PathSegment){{id, from, to}, last ? last->gate : NULL});
        if (!last)
            break;
        id = last->by;
        to = last->by_position;
        latest = last->by_latest;
    }
    KeyedList by_thread = {0};
    for (size_t i = 0; i < path->segments.count; i++) {
        PathSegment *early = &path->segments.at[i], *late = ARRAY_LAST(&path->segments) - i;
        const PathSegment first = early < late ? *late : *early;
        *late = early < late ? *early : *late;
        *early = first;
        ARRAY_PUSH(&by_thread, (Keyed){first.instrs.thread, i});
    }
    ARRAY_SORT_BY_KEY(&by_thread);
    ARRAY_EACH (place, &by_thread)
        ARRAY_PUSH(&path->instrs, path->segments.at[place->value].instrs);
    ARRAY_FREE(&by_thread);
}

Path *path_new(const Sync *sync, const WhatIf *what_if, Task *task, Error *error) {
    const size_t threads = sync->trace->threads.count;
    Path *path = NEW(Path, 1);
    path->work = sync->trace->total.instrs - (what_if ? what_if->saved : 0);
    Tracer tracer = {sync, path, NEW(uint32_t, threads)};
    const PlayRules rules = rules_for((uint32_t)threads, LIMIT_EXACT_NUMBER, what_if);
    task_begin(task, "Finding the critical path", 0, false);
    const bool ok = play_out(
        sync, &rules, &(Observer){&tracer, forget, NULL, note_resumption, rules.paces ? NULL : note_alone},
        &path->playout, task, error);
    path->span = path->playout.length;
    close_lone(&tracer);
    if (ok)
        trace_back(&tracer);
    ARRAY_FREE(&tracer.resumptions);
    free(tracer.latest);
    if (ok)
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

uint64_t path_outside_waits_us(const Path *path, const Sync *sync) {
    enum { BLOCKS_FROM_US = 600 };
    uint64_t waited_us = 0;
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
            if (latency_us >= BLOCKS_FROM_US &&
                first_link_from(own, event->instrs) == first_link_from(own, event->instrs + 1))
                waited_us += (uint64_t)latency_us;
        }
    }
    return waited_us;
}
