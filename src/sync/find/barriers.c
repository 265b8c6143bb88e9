/* Everyone's arrival at a barrier comes before anyone's leaving, and the kth taking of a semaphore follows as
 * many posts, whoever posts. */
#include "sync/find/series.h"

typedef struct {
    uint64_t time_ns; /* estimated */
    const SyncOp *op;
    int64_t earliest_us, left_by_us;
} Arrival;

static void gate_semaphore(Finder *finder, LockId lock, Series *series) {
    series->givings.all.count = series->passings.count = 0;
    series->lock = lock;
    ARRAY_RESERVE(&series->givings.all, finder->ops.at[lock].count);
    ARRAY_RESERVE(&series->passings, finder->ops.at[lock].count);
    ARRAY_EACH (op, &finder->ops.at[lock]) {
        if (op->leaves)
            ARRAY_PUSH(&series->passings,
                       (Passing){{op->thread, op->position}, 0, op->position - 1, lock, true});
        else
            givings_add(&series->givings, (Point){op->thread, op->position});
    }
    ARRAY_FREE(&finder->ops.at[lock]);
    givings_time(&series->givings, finder);
    gate_series(finder, series);
}

/* A round ends before a thread comes again, or comes when another has certainly left. `rounds` is by thread.
 */
static void gate_barrier(Finder *finder, LockId lock, uint32_t *rounds) {
    ARRAY(Arrival) arrivals = {0};
    size_t span = 0;
    ARRAY_RESERVE(&arrivals, finder->ops.at[lock].count);
    ARRAY_EACH (op, &finder->ops.at[lock]) {
        const Thread *thread = &finder->trace->threads.at[op->thread];
        const uint64_t time_ns = position_time_ns(thread, op->position, &span);
        ARRAY_PUSH(&arrivals, (Arrival){time_ns, op, span_bounds(thread, span).start_us,
                                        op->leaves < thread_instrs(thread)
                                            ? position_bounds(thread, op->leaves + 1, &(size_t){span}).end_us
                                            : INT64_MAX});
    }
    ARRAY_SORT_BY_KEY(&arrivals);
    for (size_t first = 0, next = 0; first < arrivals.count;) {
        const uint32_t counter = finder->sync->counter_count++;
        for (int64_t left_by_us = INT64_MAX;
             next < arrivals.count && rounds[arrivals.at[next].op->thread] != counter + 1 &&
             arrivals.at[next].earliest_us <= left_by_us;
             next++) {
            rounds[arrivals.at[next].op->thread] = counter + 1;
            left_by_us = MIN(left_by_us, arrivals.at[next].left_by_us);
        }
        const Gate gate = {.object = counter, (uint32_t)(next - first), lock, CAUSE_BARRIER};
        for (; first < next; first++) {
            const SyncOp *op = arrivals.at[first].op;
            add_gate(finder, (Point){op->thread, op->position}, GATE_SIGNAL, gate);
            if (arrivals.at[first].left_by_us != INT64_MAX)
                add_gate(finder, (Point){op->thread, op->leaves}, GATE_AWAIT, gate);
        }
    }
    ARRAY_FREE(&arrivals);
    ARRAY_FREE(&finder->ops.at[lock]);
}

/* A process ends only when all its threads have. */
static void gate_process_ends(Finder *finder) {
    const Trace *trace = finder->trace;
    Map enders = {0};
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        const Event *last = thread->history.events.count ? ARRAY_LAST(&thread->history.events) : NULL;
        if (last && last->instrs > 0 && last->instrs == thread_instrs(thread) &&
            call_is(thread, last, " exit_group ") && !map_get(&enders, finder->processes[id])) {
            add_gate(finder, (Point){id, last->instrs - 1}, GATE_AWAIT,
                     (Gate){.object = finder->sync->counter_count++, 0, NO_LOCK, CAUSE_END});
            *map_at(&enders, finder->processes[id]) = id + 1;
        }
    }
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const uint64_t ender = map_get(&enders, finder->processes[id]);
        if (!ender || ender == id + 1 ||
            trace->threads.at[id].history.facts.tid == trace->threads.at[ender - 1].history.facts.tid)
            continue;
        Gate *ending = ARRAY_LAST(&finder->events[ender - 1].gates);
        ending->count++;
        add_gate(finder, (Point){id, thread_instrs(&trace->threads.at[id])}, GATE_SIGNAL, *ending);
    }
    map_free(&enders);
}

/* So that their gates are not copied again and again as they grow. */
static void reserve_gates(const Finder *finder) {
    size_t *counts = NEW(size_t, finder->trace->threads.count);
    ARRAY_EACH (ops, &finder->ops)
        ARRAY_EACH (op, ops)
            counts[op->thread] += 2;
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        ARRAY_RESERVE(&finder->events[id].gates, finder->events[id].gates.count + counts[id] + 1);
    free(counts);
}

void gate_sync_ops(Finder *finder) {
    reserve_gates(finder);
    uint32_t *rounds = NEW(uint32_t, finder->trace->threads.count);
    Series series = {.cause = CAUSE_COUNT, .one_each = true};
    for (LockId lock = 0; lock < finder->ops.count; lock++) {
        if (finder->ops.at[lock].count && finder->sync->locks.at[lock].kind == LOCK_BARRIER)
            gate_barrier(finder, lock, rounds);
        else if (finder->ops.at[lock].count)
            gate_semaphore(finder, lock, &series);
    }
    series_free(&series);
    free(rounds);
    gate_process_ends(finder);
}
