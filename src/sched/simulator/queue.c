/* A core's queue. By the rules a take walks it in order, and the blocked threads that it passes count as
 * newly queued. Walking thousands of them at every pick is too slow, so they lie apart, in a heap by wake
 * time, and a take only notes how far it came. When a thread wakes, the notes since it fell asleep give its
 * true place.
 *
 * A take passes every thread of a lower rank, so it outdates all notes of lower ranks, and the notes form a
 * stack. Only those of a thread's own rank have to be gone through one by one. The rare takes that pass
 * threads in another order, the rebalancer's and any with bindings, settle all places at once. */
#include "base/limits.h"
#include "sched/simulator/sim.h"

#include <string.h>

enum { THREAD_BITS = 17, TIME_BITS = 44 };
_Static_assert(LIMIT_THREADS <= 1 << THREAD_BITS, "a serial holds a ThreadId");

static const Queued PAST_ALL = {INT64_MAX, UINT64_MAX};

static ThreadId thread_of(Queued entry) {
    return (ThreadId)(entry.serial & (BIT(THREAD_BITS) - 1));
}

static uint64_t serial_of(uint64_t epoch, ThreadId id) {
    return epoch << THREAD_BITS | id;
}

static bool precedes(Queued a, Queued b) {
    return a.rank != b.rank ? a.rank < b.rank : a.serial < b.serial;
}

/* Heaps */

static void put_at(const Sim *sim, Heap *heap, size_t place, Queued entry) {
    heap->at[place] = entry;
    sim->threads[thread_of(entry)].heap_place = (uint32_t)place;
}

static void settle_at(const Sim *sim, Heap *heap, size_t place, Queued entry) {
    for (; place > 0 && precedes(entry, heap->at[(place - 1) / 2]); place = (place - 1) / 2)
        put_at(sim, heap, place, heap->at[(place - 1) / 2]);
    for (size_t child; (child = 2 * place + 1) < heap->count; place = child) {
        child += child + 1 < heap->count && precedes(heap->at[child + 1], heap->at[child]);
        if (!precedes(heap->at[child], entry))
            break;
        put_at(sim, heap, place, heap->at[child]);
    }
    put_at(sim, heap, place, entry);
}

static void heap_push(const Sim *sim, Heap *heap, Queued entry) {
    ARRAY_PUSH(heap, entry);
    settle_at(sim, heap, heap->count - 1, entry);
}

static Queued heap_remove(const Sim *sim, Heap *heap, size_t place) {
    const Queued entry = heap->at[place];
    if (place < --heap->count)
        settle_at(sim, heap, place, heap->at[heap->count]);
    return entry;
}

/* Those awake. Most join near the back and leave near the front, so the shorter side moves. */

static void insert_awake(Queue *queue, Queued entry) {
    if (queue->first > queue->awake.count - queue->first + 8) {
        queue->awake.count -= queue->first;
        memmove(queue->awake.at, queue->awake.at + queue->first, queue->awake.count * sizeof entry);
        queue->first = 0;
    }
    const size_t end = queue->awake.count;
    ARRAY_PUSH(&queue->awake, entry);
    Queued *at = queue->awake.at;
    if (end == queue->first || precedes(at[end - 1], entry))
        return;
    size_t place;
    BISECT(place, i, queue->first, end, precedes(at[i], entry));
    if (queue->first > 0 && place - queue->first < end - place) {
        memmove(at + queue->first - 1, at + queue->first, (place-- - queue->first) * sizeof entry);
        queue->first--;
        queue->awake.count--;
    } else {
        memmove(at + place + 1, at + place, (end - place) * sizeof entry);
    }
    at[place] = entry;
}

/* Those after it keep their places. */
static Queued remove_awake(Queue *queue, size_t place) {
    Queued *at = queue->awake.at;
    const Queued entry = at[place];
    if (place > queue->first)
        memmove(at + queue->first + 1, at + queue->first, (place - queue->first) * sizeof entry);
    queue->first++;
    return entry;
}

/* Sleepers */

static void insert(const Sim *sim, Queue *queue, Queued entry, Tick clock) {
    SimThread *thread = &sim->threads[thread_of(entry)];
    thread->asleep = thread->wake > clock;
    if (thread->asleep)
        heap_push(sim, &queue->asleep, (Queued){thread->wake, entry.serial});
    else
        insert_awake(queue, entry);
}

static Queued true_place(const Sim *sim, const Queue *queue, Queued sleeper) {
    const ThreadId id = thread_of(sleeper);
    const Passing *notes = queue->passings.at;
    Queued entry = {sim->threads[id].rank, sleeper.serial};
    size_t higher, older;
    GALLOP(higher, i, 0, queue->passings.count, notes[i].reached.rank > entry.rank);
    if (higher)
        entry.serial = MAX(entry.serial, serial_of(notes[higher - 1].epoch, id));
    GALLOP(older, i, higher, queue->passings.count, serial_of(notes[i].epoch, id) <= entry.serial);
    for (size_t i = older; i < queue->passings.count && notes[i].reached.rank == entry.rank; i++)
        entry.serial = entry.serial < notes[i].reached.serial ? serial_of(notes[i].epoch, id) : entry.serial;
    return entry;
}

static void rouse(const Sim *sim, Queue *queue, size_t place) {
    const Queued entry = true_place(sim, queue, heap_remove(sim, &queue->asleep, place));
    sim->threads[thread_of(entry)].asleep = false;
    insert_awake(queue, entry);
}

static void note_passing(Queue *queue, Passing passing) {
    while (queue->passings.count && (ARRAY_LAST(&queue->passings)->reached.rank < passing.reached.rank ||
                                     passing.reached.rank == PAST_ALL.rank))
        queue->passings.count--;
    ARRAY_PUSH(&queue->passings, passing);
}

int64_t sim_rank(const Sim *sim, ThreadId id) {
    const SimThread *thread = &sim->threads[id];
    const int64_t time_us = sim->settings.order_time ? thread_time_us(thread->source, thread->sighting) : 0;
    return ((int64_t)placement_place(&sim->placement, id) << TIME_BITS) + time_us;
}

void queue_add(Sim *sim, uint32_t core, ThreadId id) {
    SimThread *thread = &sim->threads[id];
    thread->rank = sim_rank(sim, id);
    thread->queued_on = core;
    insert(sim, &sim->cores[core].queue,
           (Queued){thread->rank, serial_of(++sim->cores[core].queue.epoch, id)}, 0);
    sim_queue_changed(sim, core);
}

void queue_remove(Sim *sim, ThreadId id) {
    SimThread *thread = &sim->threads[id];
    const uint32_t core = thread->queued_on;
    Queue *queue = &sim->cores[core].queue;
    size_t place = queue->first;
    while (!thread->asleep && thread_of(queue->awake.at[place]) != id)
        place++;
    if (thread->asleep)
        heap_remove(sim, &queue->asleep, thread->heap_place);
    else
        remove_awake(queue, place);
    thread->queued_on = NO_CORE;
    sim_queue_changed(sim, core);
}

void sim_unblock(const Sim *sim, SimThread *thread) {
    if (thread->wake || thread->block_on_sight)
        thread->ready = thread->wake ? CLAMP(thread->wake, thread->ready, sim->now) : sim->now;
    thread->wake = thread->block_on_sight = 0;
    thread->parked = false;
}

void queue_unblock(Sim *sim, ThreadId id) {
    SimThread *thread = &sim->threads[id];
    sim_unblock(sim, thread);
    if (thread->asleep)
        rouse(sim, &sim->cores[thread->queued_on].queue, thread->heap_place);
    sim_queue_changed(sim, thread->queued_on);
}

void queue_free(Queue *queue) {
    ARRAY_FREE(&queue->awake);
    ARRAY_FREE(&queue->asleep);
    ARRAY_FREE(&queue->passings);
}

/* Takes */

typedef struct {
    Sim *sim;
    uint32_t core, taker;
    Tick clock;
    uint64_t epoch;
    Tick opening, own_opening, loot; /* as the fields of those names, from what was passed */
    bool passed_blocked;
} Take;

static bool excludes_taker(const Take *take, ThreadId id) {
    return take->taker != REBALANCER && !placement_allows(&take->sim->placement, id, take->taker);
}

static bool tempts_idle_core(const Take *take, ThreadId id) {
    const Sim *sim = take->sim;
    const uint64_t *allowed = sim->placement.allowed ? sim->placement.allowed[id] : NULL;
    for (uint32_t word = 0; allowed && word * 64 < sim->core_count; word++)
        if (allowed[word] & sim->idle_cores[word] & ~(word == take->core / 64 ? BIT(take->core % 64) : 0))
            return true;
    return !allowed;
}

static void note_passed(Take *take, ThreadId id, Tick until, bool blocked) {
    take->opening = MIN(take->opening, until);
    take->loot = tempts_idle_core(take, id) ? MIN(take->loot, until) : take->loot;
    take->own_opening = blocked ? MIN(take->own_opening, until) : take->own_opening;
    take->passed_blocked |= blocked;
}

/* Looks at a thread that is not known to be blocked. If it is after all, it gets a new serial. */
static bool may_take(Take *take, Queued *entry) {
    const Sim *sim = take->sim;
    const ThreadId id = thread_of(*entry);
    SimThread *thread = &sim->threads[id];
    if (excludes_taker(take, id)) {
        note_passed(take, id, 0, false);
        return false;
    }
    if (thread->block_on_sight) {
        thread->wake = take->clock ? take->clock + thread->block_on_sight : 0;
        thread->block_on_sight = take->clock ? 0 : thread->block_on_sight;
        entry->serial = serial_of(take->epoch, id);
        note_passed(take, id, MAX(thread->wake, 1), true);
        return false;
    }
    sim_unblock(sim, thread);
    if (sim->placement.max_cores && sim->holders[thread->source->workload] >= sim->placement.max_cores) {
        sim->cores[take->core].passed_limited = true;
        return false;
    }
    const Tick free_to_go = thread->left_core + sim->settings.migration_threshold;
    if (take->taker == take->core || sim->settings.migration_threshold == 0 || take->clock == 0 ||
        take->clock >= free_to_go)
        return true;
    note_passed(take, id, free_to_go, false);
    return false;
}

/* Takes those that got a new serial out too, and leaves them in `sim->passed`. */
static Queued find_among_awake(Take *take, Queue *queue) {
    const bool reversed = take->taker == REBALANCER;
    take->sim->passed.count = 0;
    for (size_t left = queue->awake.count - queue->first; left > 0; left--) {
        const size_t place = reversed ? queue->first + left - 1 : queue->awake.count - left;
        const uint64_t serial = queue->awake.at[place].serial;
        if (may_take(take, &queue->awake.at[place]))
            return remove_awake(queue, place);
        if (queue->awake.at[place].serial != serial)
            ARRAY_PUSH(&take->sim->passed, remove_awake(queue, place));
    }
    return PAST_ALL;
}

/* Equal wake times may then be out of order in the heap, which does no harm. */
static void pass_sleepers_one_by_one(Take *take, Queue *queue, Queued reached) {
    ARRAY_EACH (sleeper, &queue->asleep) {
        const Queued entry = true_place(take->sim, queue, *sleeper);
        const ThreadId id = thread_of(entry);
        const bool is_passed =
            reached.rank == PAST_ALL.rank || precedes(entry, reached) != (take->taker == REBALANCER);
        sleeper->serial = is_passed && !excludes_taker(take, id) ? serial_of(take->epoch, id) : entry.serial;
        note_passed(take, id, sleeper->rank, !excludes_taker(take, id));
    }
    queue->passings.count = 0;
}

/* Takers that differ in whom they pass keep reordering threads of one rank, so none of their takes is in
 * vain. */
static bool has_bound_sleeper_in_a_tie(const Sim *sim, const Queue *queue) {
    Map ranks = {0};
    bool tied = false;
    ARRAY_EACH (sleeper, &queue->asleep)
        if (sim->placement.allowed[thread_of(*sleeper)])
            tied |= (*map_at(&ranks, (uint64_t)sim->threads[thread_of(*sleeper)].rank))++ > 0;
    for (size_t i = 0; ranks.count && i < queue->asleep.count; i++)
        tied |= !sim->placement.allowed[thread_of(queue->asleep.at[i])] &&
                map_get(&ranks, (uint64_t)sim->threads[thread_of(queue->asleep.at[i])].rank);
    map_free(&ranks);
    return tied;
}

static void note_failure(Sim *sim, const Take *take) {
    SimCore *core = &sim->cores[take->core];
    if (!sim->apart)
        tournament_set(&sim->openings, take->core, take->opening);
    if (sim->placement.allowed)
        tournament_set(&sim->loot, take->core, take->loot);
    if (sim->placement.allowed && has_bound_sleeper_in_a_tie(sim, &core->queue)) {
        const bool limited = core->passed_limited;
        sim_queue_changed(sim, take->core);
        core->passed_limited = limited;
    }
    if (take->taker == take->core) {
        core->own_opening = take->own_opening;
        core->passed_blocked = take->passed_blocked;
    }
}

/* Out of line, so that the usual take does not pay for its frame. */
__attribute__((noinline)) static ThreadId take_by_the_rules(Sim *sim, uint32_t core, uint32_t taker) {
    Queue *queue = &sim->cores[core].queue;
    const Tick clock = sim->cores[core].stopped_at        ? sim->cores[core].stopped_at
                       : core > sim->turn && sim->now > 0 ? sim->now - 1
                                                          : sim->now;
    if (taker != core && !sim->placement.allowed && tournament_key(&sim->openings, core) > clock)
        return NO_THREAD;
    Take take = {sim, core, taker, clock, ++queue->epoch, NEVER, NEVER, NEVER};
    while (queue->asleep.count && queue->asleep.at[0].rank <= clock)
        rouse(sim, queue, 0);

    queue->passings.count = queue->asleep.count ? queue->passings.count : 0;
    const Queued taken = find_among_awake(&take, queue);
    if (taker == REBALANCER || sim->placement.allowed) {
        pass_sleepers_one_by_one(&take, queue, taken);
    } else if (queue->asleep.count) {
        note_passing(queue, (Passing){taken, take.epoch});
        note_passed(&take, thread_of(queue->asleep.at[0]), queue->asleep.at[0].rank, true);
    }
    ARRAY_EACH (entry, &sim->passed)
        insert(sim, queue, *entry, clock);
    if (taken.rank == PAST_ALL.rank) {
        note_failure(sim, &take);
        return NO_THREAD;
    }
    sim->threads[thread_of(taken)].queued_on = NO_CORE;
    sim_queue_changed(sim, core);
    return thread_of(taken);
}

ThreadId queue_take(Sim *sim, uint32_t core, uint32_t taker) {
    Queue *queue = &sim->cores[core].queue;
    const bool is_plain = taker == core && !queue->asleep.count && queue->first < queue->awake.count &&
                          !sim->placement.allowed && !sim->placement.max_cores;
    const ThreadId first = is_plain ? thread_of(queue->awake.at[queue->first]) : NO_THREAD;
    if (!is_plain || sim->threads[first].block_on_sight)
        return take_by_the_rules(sim, core, taker);
    queue->first++;
    sim_unblock(sim, &sim->threads[first]);
    sim->threads[first].queued_on = NO_CORE;
    sim_queue_changed(sim, core);
    return first;
}
