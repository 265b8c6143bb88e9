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

/* Links and locks */

/* A playout goes from thread to thread, and should find the counters that it needs at one time on few pages.
 * So each thread's links get theirs a few at a time, in the order of the recording. */
enum { LINKS_PER_BATCH = 16, AHEAD = 8 };

typedef struct {
    Sync *sync;
    size_t *first_batches;    /* by thread */
    uint32_t *first_counters; /* by batch */
} Numbering;

static Numbering number_links(Sync *sync) {
    const size_t count = sync->trace->threads.count;
    Numbering numbering = {sync, NEW(size_t, count)};
    KeyedList batches = {0};
    for (ThreadId id = 0; id < count; id++) {
        const ThreadSync *own = &sync->threads[id];
        numbering.first_batches[id] = batches.count;
        for (size_t first = 0, span = 0; first < own->links.count; first += LINKS_PER_BATCH) {
            const Bounds bounds =
                position_bounds(&sync->trace->threads.at[id], own->links.at[first].to_position, &span);
            ARRAY_PUSH(&batches,
                       (Keyed){(uint64_t)bounds.start_us,
                               batches.count << 32 | MIN(own->links.count - first, LINKS_PER_BATCH)});
        }
    }
    numbering.first_counters = NEW(uint32_t, batches.count);
    ARRAY_SORT_BY_KEY(&batches);
    ARRAY_EACH (batch, &batches) {
        numbering.first_counters[batch->value >> 32] = sync->counter_count;
        sync->counter_count += (uint32_t)batch->value;
    }
    ARRAY_FREE(&batches);
    return numbering;
}

static void gate_link(const Numbering *numbering, const Link *link, GateKind kind) {
    if (link->hands_over)
        return;
    const size_t place = (size_t)(link - numbering->sync->threads[link->to].links.at);
    const uint32_t counter =
        numbering->first_counters[numbering->first_batches[link->to] + place / LINKS_PER_BATCH] +
        place % LINKS_PER_BATCH;
    add_gate(
        numbering->sync,
        kind == GATE_SIGNAL ? (Point){link->from, link->from_position} : (Point){link->to, link->to_position},
        kind, (Gate){.object = counter, 1, link->lock, link->kind == LINK_EXIT ? CAUSE_END : CAUSE_LINK});
}

static void gate_links_and_uses(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Numbering *numbering = context;
    Sync *sync = numbering->sync;
    const ThreadId id = (ThreadId)item;
    ThreadSync *own = &sync->threads[id];
    for (size_t i = 0; i < own->links_out.count; i++) {
        __builtin_prefetch(link_out(sync, &own->links_out.at[MIN(i + AHEAD, own->links_out.count - 1)]));
        gate_link(numbering, link_out(sync, &own->links_out.at[i]), GATE_SIGNAL);
    }
    ARRAY_EACH (link, &own->links)
        gate_link(numbering, link, GATE_AWAIT);
    ARRAY_EACH (use, &own->uses) {
        if (!lock_is_held(sync->locks.at[use->lock].kind))
            continue;
        const Gate gate = {.object = (uint32_t)(use - own->uses.at), .lock = use->lock, CAUSE_LOCK};
        add_gate(sync, (Point){id, use->taken - 1}, GATE_ACQUIRE, gate);
        add_gate(sync, (Point){id, use->released}, GATE_RELEASE, gate);
    }
}

/* Counts and barriers */

typedef struct {
    uint64_t time_ns; /* estimated */
    Deed deed;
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
                   (TimedDeed){time_ns, *deed, span_bounds(thread, span).start_us,
                               leaves ? position_bounds(thread, deed->leaves + 1, &(size_t){span}).end_us
                                      : INT64_MAX});
    }
    ARRAY_SORT_BY_KEY(timed);
}

/* What was there before any giving is the least that explains the takings. */
static void gate_count(Sync *sync, LockId lock, const TimedDeeds *deeds) {
    Gate gate = {.object = sync->counter_count++, .lock = lock, CAUSE_COUNT};
    uint32_t given = 0, taken = 0, initial = 0;
    for (size_t i = 0; i < deeds->count && sync->locks.at[lock].kind == LOCK_SEMAPHORE; i++) {
        *(deeds->at[i].deed.kind == DEED_GIVE ? &given : &taken) += 1;
        initial = MAX(initial, taken - MIN(taken, given));
    }
    given = taken = 0;
    ARRAY_EACH (timed, deeds) {
        const Deed *deed = &timed->deed;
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
static void gate_barrier(Sync *sync, LockId lock, const TimedDeeds *deeds, uint32_t *rounds) {
    for (const TimedDeed *first = deeds->at, *end = first + deeds->count; first < end;) {
        const uint32_t counter = sync->counter_count++;
        const TimedDeed *next = first;
        for (int64_t left_by_us = INT64_MAX;
             next < end && rounds[next->deed.thread] != counter + 1 && next->earliest_us <= left_by_us;
             next++) {
            rounds[next->deed.thread] = counter + 1;
            left_by_us = MIN(left_by_us, next->left_by_us);
        }
        const Gate gate = {.object = counter, (uint32_t)(next - first), lock, CAUSE_BARRIER};
        for (; first < next; first++) {
            add_gate(sync, (Point){first->deed.thread, first->deed.position}, GATE_SIGNAL, gate);
            if (first->left_by_us != INT64_MAX)
                add_gate(sync, (Point){first->deed.thread, first->deed.leaves}, GATE_AWAIT, gate);
        }
    }
}

static void gate_deeds(const Finder *finder) {
    uint32_t *rounds = NEW(uint32_t, finder->trace->threads.count);
    TimedDeeds timed = {0};
    for (LockId lock = 0; lock < finder->deeds.count; lock++) {
        time_deeds(finder->trace, &finder->deeds.at[lock], &timed);
        if (timed.count && timed.at[0].deed.kind == DEED_ARRIVE)
            gate_barrier(finder->sync, lock, &timed, rounds);
        else if (timed.count)
            gate_count(finder->sync, lock, &timed);
    }
    ARRAY_FREE(&timed);
    free(rounds);
}

/* All together */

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
    ARRAY_EACH (deeds, &finder->deeds)
        ARRAY_EACH (deed, deeds)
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
    Numbering numbering = number_links(finder->sync);
    task_for_each(task, count, gate_links_and_uses, &numbering);
    free(numbering.first_batches);
    free(numbering.first_counters);
    gate_deeds(finder);
    gate_process_ends(finder);
    task_for_each(task, count, sort_gates, finder->sync);
}
