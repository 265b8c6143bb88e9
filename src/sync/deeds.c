/* The gates of counts, barriers and the ends of processes.
 *
 * Everyone's arrival at a barrier comes before anyone's leaving, and the kth taking of a count follows as
 * many givings, whoever gives. */
#include "sync/finder.h"

#include <stdlib.h>

typedef struct {
    uint64_t time_ns; /* estimated */
    const Deed *deed;
    int64_t earliest_us, left_by_us; /* for an arrival */
} TimedDeed;

typedef ARRAY(TimedDeed) TimedDeeds;

static void time_deeds(const Trace *trace, const Deeds *deeds, TimedDeeds *timed) {
    size_t span = 0;
    timed->count = 0;
    ARRAY_RESERVE(timed, deeds->count);
    ARRAY_EACH (deed, deeds) {
        const Thread *thread = &trace->threads.at[deed->thread];
        const uint64_t time_ns = position_time_ns(thread, deed->position, &span);
        const bool leaves = deed->kind == DEED_ARRIVE && deed->leaves < thread_instrs(thread);
        ARRAY_PUSH(timed,
                   (TimedDeed){time_ns, deed, span_bounds(thread, span).start_us,
                               leaves ? position_bounds(thread, deed->leaves + 1, &(size_t){span}).end_us
                                      : INT64_MAX});
    }
    ARRAY_SORT_BY_KEY(timed);
}

/* What was there before any giving is the least that explains the takings. */
static void gate_count(Sync *sync, Gates *gates, LockId lock, const TimedDeeds *deeds) {
    Gate gate = {.object = sync->counter_count++, .lock = lock, CAUSE_COUNT};
    uint32_t given = 0, taken = 0, initial = 0;
    for (size_t i = 0; i < deeds->count && sync->locks.at[lock].kind == LOCK_SEMAPHORE; i++) {
        *(deeds->at[i].deed->kind == DEED_GIVE ? &given : &taken) += 1;
        initial = MAX(initial, taken - MIN(taken, given));
    }
    given = taken = 0;
    ARRAY_EACH (timed, deeds) {
        const Deed *deed = timed->deed;
        given += deed->kind == DEED_GIVE;
        taken += deed->kind == DEED_TAKE;
        gate.count = deed->kind == DEED_TAKE ? MIN(taken - MIN(taken, initial), given) : given;
        if (deed->kind == DEED_GIVE)
            add_gate(&gates[deed->thread], deed->position, GATE_SIGNAL, gate);
        else if (gate.count)
            add_gate(&gates[deed->thread], deed->position - 1, GATE_AWAIT, gate);
    }
}

/* A round ends before a thread comes again, or comes when another has certainly left. `rounds` is by thread.
 */
static void gate_barrier(Sync *sync, Gates *gates, LockId lock, const TimedDeeds *deeds, uint32_t *rounds) {
    for (const TimedDeed *first = deeds->at, *end = first + deeds->count; first < end;) {
        const uint32_t counter = sync->counter_count++;
        const TimedDeed *next = first;
        for (int64_t left_by_us = INT64_MAX;
             next < end && rounds[next->deed->thread] != counter + 1 && next->earliest_us <= left_by_us;
             next++) {
            rounds[next->deed->thread] = counter + 1;
            left_by_us = MIN(left_by_us, next->left_by_us);
        }
        const Gate gate = {.object = counter, (uint32_t)(next - first), lock, CAUSE_BARRIER};
        for (; first < next; first++) {
            add_gate(&gates[first->deed->thread], first->deed->position, GATE_SIGNAL, gate);
            if (first->left_by_us != INT64_MAX)
                add_gate(&gates[first->deed->thread], first->deed->leaves, GATE_AWAIT, gate);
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

void count_deed_gates(const Finder *finder, size_t *most) {
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        most[id] = 1; /* for its process's end */
    ARRAY_EACH (deeds, &finder->deeds)
        ARRAY_EACH (deed, deeds)
            most[deed->thread] += deed->kind == DEED_ARRIVE ? 2 : 1;
}

void gate_deeds(const Finder *finder, Gates *gates) {
    uint32_t *rounds = NEW(uint32_t, finder->trace->threads.count);
    TimedDeeds timed = {0};
    for (LockId lock = 0; lock < finder->deeds.count; lock++) {
        time_deeds(finder->trace, &finder->deeds.at[lock], &timed);
        if (timed.count && timed.at[0].deed->kind == DEED_ARRIVE)
            gate_barrier(finder->sync, gates, lock, &timed, rounds);
        else if (timed.count)
            gate_count(finder->sync, gates, lock, &timed);
    }
    ARRAY_FREE(&timed);
    free(rounds);
    gate_process_ends(finder, gates);
}
