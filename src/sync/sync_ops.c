/* The gates of counts, barriers and the ends of processes.
 *
 * Everyone's arrival at a barrier comes before anyone's leaving, and the kth taking of a count follows as
 * many givings, whoever gives. */
#include "sync/finder.h"

#include <stdlib.h>

typedef struct {
    uint64_t time_ns; /* estimated */
    const SyncOp *op;
    int64_t earliest_us, left_by_us; /* for an arrival */
} TimedSyncOp;

typedef ARRAY(TimedSyncOp) TimedSyncOps;

static void time_sync_ops(const Trace *trace, const SyncOps *ops, TimedSyncOps *timed) {
    size_t span = 0;
    timed->count = 0;
    ARRAY_RESERVE(timed, ops->count);
    ARRAY_EACH (op, ops) {
        const Thread *thread = &trace->threads.at[op->thread];
        const uint64_t time_ns = position_time_ns(thread, op->position, &span);
        const bool leaves = op->kind == SYNC_ARRIVE && op->leaves < thread_instrs(thread);
        ARRAY_PUSH(timed,
                   (TimedSyncOp){time_ns, op, span_bounds(thread, span).start_us,
                                 leaves ? position_bounds(thread, op->leaves + 1, &(size_t){span}).end_us
                                        : INT64_MAX});
    }
    ARRAY_SORT_BY_KEY(timed);
}

/* What was there before any giving is the least that explains the takings. */
static void gate_count(Sync *sync, Gates *gates, LockId lock, const TimedSyncOps *ops) {
    Gate gate = {.object = sync->counter_count++, .lock = lock, CAUSE_COUNT};
    uint32_t given = 0, taken = 0, initial = 0;
    for (size_t i = 0; i < ops->count && sync->locks.at[lock].kind == LOCK_SEMAPHORE; i++) {
        *(ops->at[i].op->kind == SYNC_POST ? &given : &taken) += 1;
        initial = MAX(initial, taken - MIN(taken, given));
    }
    given = taken = 0;
    ARRAY_EACH (timed, ops) {
        const SyncOp *op = timed->op;
        given += op->kind == SYNC_POST;
        taken += op->kind == SYNC_TAKE;
        gate.count = op->kind == SYNC_TAKE ? MIN(taken - MIN(taken, initial), given) : given;
        if (op->kind == SYNC_POST)
            add_gate(&gates[op->thread], op->position, GATE_SIGNAL, gate);
        else if (gate.count)
            add_gate(&gates[op->thread], op->position - 1, GATE_AWAIT, gate);
    }
}

/* A round ends before a thread comes again, or comes when another has certainly left. `rounds` is by thread.
 */
static void gate_barrier(Sync *sync, Gates *gates, LockId lock, const TimedSyncOps *ops, uint32_t *rounds) {
    for (const TimedSyncOp *first = ops->at, *end = first + ops->count; first < end;) {
        const uint32_t counter = sync->counter_count++;
        const TimedSyncOp *next = first;
        for (int64_t left_by_us = INT64_MAX;
             next < end && rounds[next->op->thread] != counter + 1 && next->earliest_us <= left_by_us;
             next++) {
            rounds[next->op->thread] = counter + 1;
            left_by_us = MIN(left_by_us, next->left_by_us);
        }
        const Gate gate = {.object = counter, (uint32_t)(next - first), lock, CAUSE_BARRIER};
        for (; first < next; first++) {
            add_gate(&gates[first->op->thread], first->op->position, GATE_SIGNAL, gate);
            if (first->left_by_us != INT64_MAX)
                add_gate(&gates[first->op->thread], first->op->leaves, GATE_AWAIT, gate);
        }
    }
}

/* A process ends only when all its threads have. */
static void gate_process_ends(const Finder *finder, Gates *gates) {
    const Trace *trace = finder->trace;
    Map enders = {0};
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        const Event *last = thread->history.events.count ? ARRAY_LAST(&thread->history.events) : NULL;
        if (last && last->instrs > 0 && last->instrs == thread_instrs(thread) &&
            call_is(thread, last, " exit_group ") && !map_get(&enders, finder->processes[id])) {
            add_gate(&gates[id], last->instrs - 1, GATE_AWAIT,
                     (Gate){.object = finder->sync->counter_count++, 0, NO_LOCK, CAUSE_END});
            *map_at(&enders, finder->processes[id]) = id + 1;
        }
    }
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const uint64_t ender = map_get(&enders, finder->processes[id]);
        if (!ender || ender == id + 1 ||
            trace->threads.at[id].history.facts.tid == trace->threads.at[ender - 1].history.facts.tid)
            continue;
        Gate *ending = ARRAY_LAST(&gates[ender - 1]);
        ending->count++;
        add_gate(&gates[id], thread_instrs(&trace->threads.at[id]), GATE_SIGNAL, *ending);
    }
    map_free(&enders);
}

void count_op_gates(const Finder *finder, size_t *most) {
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        most[id] = 1; /* for its process's end */
    ARRAY_EACH (ops, &finder->ops)
        ARRAY_EACH (op, ops)
            most[op->thread] += op->kind == SYNC_ARRIVE ? 2 : 1;
}

void gate_sync_ops(const Finder *finder, Gates *gates) {
    uint32_t *rounds = NEW(uint32_t, finder->trace->threads.count);
    TimedSyncOps timed = {0};
    for (LockId lock = 0; lock < finder->ops.count; lock++) {
        time_sync_ops(finder->trace, &finder->ops.at[lock], &timed);
        if (timed.count && timed.at[0].op->kind == SYNC_ARRIVE)
            gate_barrier(finder->sync, gates, lock, &timed, rounds);
        else if (timed.count)
            gate_count(finder->sync, gates, lock, &timed);
    }
    ARRAY_FREE(&timed);
    free(rounds);
    gate_process_ends(finder, gates);
}
