/* Turns links, uses and deeds into the gates that a causal schedule has to keep to.
 *
 * Links show only the waits that happened to block in this run, and some show an order that does not matter.
 * So a mutex gives exclusion and no order, everyone's arrival at a barrier comes before anyone's leaving, and
 * the kth taking of a count follows as many givings, whoever gives. A gate never asks for more than the
 * recording had. */
#include "sync/finder.h"

#include <stdlib.h>

static void add_gate(Sync *sync, Point at, GateKind kind, Gate gate) {
    gate.order = 4 * at.position + kind;
    sync->threads[at.thread].gates.at[sync->threads[at.thread].gates.count++] = gate;
}

static void gate_links_and_uses(Sync *sync, ThreadId id) {
    ThreadSync *own = &sync->threads[id];
    ARRAY_EACH (link, &own->links) {
        if (link->hands_over)
            continue;
        const Gate gate = {
            .object = sync->counter_count++, 1, link->lock, link->kind == LINK_EXIT ? CAUSE_END : CAUSE_LINK};
        add_gate(sync, (Point){link->from, link->from_position}, GATE_SIGNAL, gate);
        add_gate(sync, (Point){id, link->to_position}, GATE_AWAIT, gate);
    }
    ARRAY_EACH (use, &own->uses) {
        if (!lock_is_held(sync->locks.at[use->lock].kind))
            continue;
        const Gate gate = {.object = (uint32_t)(use - own->uses.at), .lock = use->lock, CAUSE_LOCK};
        add_gate(sync, (Point){id, use->taken - 1}, GATE_ACQUIRE, gate);
        add_gate(sync, (Point){id, use->released}, GATE_RELEASE, gate);
    }
}

/* What was there before any giving is the least that explains the takings. */
static void gate_count(Sync *sync, const Deed *first, const Deed *end) {
    Gate gate = {.object = sync->counter_count++, .lock = first->lock, CAUSE_COUNT};
    uint32_t given = 0, taken = 0, initial = 0;
    for (const Deed *deed = first; deed < end && sync->locks.at[first->lock].kind == LOCK_SEMAPHORE; deed++) {
        *(deed->kind == DEED_GIVE ? &given : &taken) += 1;
        initial = MAX(initial, taken - MIN(taken, given));
    }
    given = taken = 0;
    for (const Deed *deed = first; deed < end; deed++) {
        given += deed->kind == DEED_GIVE;
        taken += deed->kind == DEED_TAKE;
        gate.count = deed->kind == DEED_TAKE ? MIN(taken - MIN(taken, initial), given) : given;
        if (deed->kind == DEED_GIVE)
            add_gate(sync, (Point){deed->thread, deed->position}, GATE_SIGNAL, gate);
        else if (gate.count)
            add_gate(sync, (Point){deed->thread, deed->position - 1}, GATE_AWAIT, gate);
    }
}

/* A round ends before a thread comes again, or comes when another has certainly left. `rounds` is by thread.
 */
static void gate_barrier(Sync *sync, const Deed *first, const Deed *end, uint32_t *rounds) {
    while (first < end) {
        const uint32_t counter = sync->counter_count++;
        const Deed *next = first;
        for (int64_t left_by_us = INT64_MAX; next < end && rounds[next->thread] != counter + 1; next++) {
            const Thread *thread = &sync->trace->threads.at[next->thread];
            if (position_bounds(thread, next->position).start_us > left_by_us)
                break;
            rounds[next->thread] = counter + 1;
            if (next->leaves < thread_instrs(thread))
                left_by_us = MIN(left_by_us, position_bounds(thread, next->leaves + 1).end_us);
        }
        const Gate gate = {.object = counter, (uint32_t)(next - first), first->lock, CAUSE_BARRIER};
        for (; first < next; first++) {
            add_gate(sync, (Point){first->thread, first->position}, GATE_SIGNAL, gate);
            if (first->leaves < thread_instrs(&sync->trace->threads.at[first->thread]))
                add_gate(sync, (Point){first->thread, first->leaves}, GATE_AWAIT, gate);
        }
    }
}

static void gate_deeds(Finder *finder) {
    ARRAY_SORT_BY_KEY(&finder->deeds);
    ARRAY_EACH (deed, &finder->deeds)
        deed->time_ns = deed->lock; /* the key to sort by next; their order in time stays */
    ARRAY_SORT_BY_KEY(&finder->deeds);
    uint32_t *rounds = NEW(uint32_t, finder->trace->threads.count);
    for (size_t first = 0, end = 0; first < finder->deeds.count; first = end) {
        const Deed *deeds = finder->deeds.at;
        while (end < finder->deeds.count && deeds[end].lock == deeds[first].lock)
            end++;
        if (deeds[first].kind == DEED_ARRIVE)
            gate_barrier(finder->sync, deeds + first, deeds + end, rounds);
        else
            gate_count(finder->sync, deeds + first, deeds + end);
    }
    free(rounds);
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
            add_gate(finder->sync, (Point){id, last->instrs - 1}, GATE_AWAIT,
                     (Gate){.object = finder->sync->counter_count++, 0, NO_LOCK, CAUSE_END});
            *map_at(&enders, finder->processes[id]) = id + 1;
        }
    }
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const uint64_t ender = map_get(&enders, finder->processes[id]);
        if (!ender || ender == id + 1 ||
            trace->threads.at[id].history.facts.tid == trace->threads.at[ender - 1].history.facts.tid)
            continue;
        Gate *ending = ARRAY_LAST(&finder->sync->threads[ender - 1].gates);
        ending->count++;
        add_gate(finder->sync, (Point){id, thread_instrs(&trace->threads.at[id])}, GATE_SIGNAL, *ending);
    }
    map_free(&enders);
}

static void sort_uses(void *context, size_t item, uint32_t worker) {
    (void)worker;
    ARRAY_SORT_BY_KEY(&((Sync *)context)->threads[item].uses);
}

static void sort_gates(void *context, size_t item, uint32_t worker) {
    (void)worker;
    ARRAY_SORT_BY_KEY(&((Sync *)context)->threads[item].gates);
}

/* One block for all, since a playout goes from thread to thread at every gate. */
static void make_room(const Finder *finder) {
    Sync *sync = finder->sync;
    const size_t count = finder->trace->threads.count;
    size_t *ends = NEW(size_t, count);
    ARRAY_EACH (deed, &finder->deeds)
        ends[deed->thread] += deed->kind == DEED_ARRIVE ? 2 : 1;
    for (ThreadId id = 0; id < count; id++) {
        const ThreadSync *own = &sync->threads[id];
        ARRAY_EACH (use, &own->uses)
            ends[id] += lock_is_held(sync->locks.at[use->lock].kind) ? 2 : 0;
        ends[id] += (id ? ends[id - 1] : 0) + own->links.count + own->links_out.count +
                    1; /* the last is for its process's end */
    }
    sync->all_gates = memory_dense(ends[count - 1], sizeof(Gate));
    for (ThreadId id = 0; id < count; id++)
        sync->threads[id].gates.at = sync->all_gates + (id ? ends[id - 1] : 0);
    free(ends);
}

void make_gates(Finder *finder, Task *task) {
    const size_t count = finder->trace->threads.count;
    task_for_each(task, count, sort_uses, finder->sync);
    make_room(finder);
    for (ThreadId id = 0; id < count; id++)
        gate_links_and_uses(finder->sync, id);
    gate_deeds(finder);
    gate_process_ends(finder);
    task_for_each(task, count, sort_gates, finder->sync);
}
