#include "sched/simulator/sim.h"

#include <string.h>

void queue_add(Sim *sim, uint32_t core, ThreadId id) {
    SimThread *thread = &sim->threads[id];
    const Queued entry = {sim->settings.order_time ? thread_time_us(thread->source, thread->sighting) : 0,
                          id};
    Queue *queue = &sim->cores[core].queue;
    size_t place;
    BISECT(place, i, 0, queue->count, queue->at[i].rank <= entry.rank);
    ARRAY_PUSH(queue, entry);
    memmove(queue->at + place + 1, queue->at + place, (queue->count - 1 - place) * sizeof entry);
    queue->at[place] = entry;
    thread->queued_on = core;
    sim_queue_changed(sim, core);
}

static void remove_at(Sim *sim, uint32_t core, size_t place) {
    Queued *entries = sim->cores[core].queue.at;
    sim->threads[entries[place].thread].queued_on = NO_CORE;
    memmove(entries + place, entries + place + 1, (--sim->cores[core].queue.count - place) * sizeof *entries);
    sim_queue_changed(sim, core);
}

void queue_remove(Sim *sim, ThreadId id) {
    const uint32_t core = sim->threads[id].queued_on;
    size_t place = 0;
    while (sim->cores[core].queue.at[place].thread != id)
        place++;
    remove_at(sim, core, place);
}

void sim_unblock(const Sim *sim, SimThread *thread) {
    if (thread->wake || thread->block_on_sight)
        thread->ready = thread->wake ? CLAMP(thread->wake, thread->ready, sim->now) : sim->now;
    thread->wake = thread->block_on_sight = 0;
    thread->parked = false;
}

static bool is_blocked(const SimThread *thread) {
    return thread->wake || thread->block_on_sight;
}

/* Moves the blocked threads among the first `passed` behind the others, in ordinal order. */
static void requeue_equals(Sim *sim, Queued *entries, size_t passed, size_t count) {
    size_t kept = 0;
    ThreadId lowest = NO_THREAD;
    for (size_t i = 0; i < count; i++) {
        const ThreadId id = entries[i].thread;
        if (i < passed && is_blocked(&sim->threads[id])) {
            sim->requeued[id / 64] |= BIT(id % 64);
            lowest = MIN(lowest, id);
        } else {
            entries[kept++].thread = id;
        }
    }
    for (uint32_t word = lowest / 64; kept < count; word++) {
        for (uint64_t bits = sim->requeued[word]; bits; bits &= bits - 1)
            entries[kept++].thread = word * 64 + (uint32_t)__builtin_ctzll(bits);
        sim->requeued[word] = 0;
    }
}

/* Blocked threads that were passed count as newly queued. That moves them only among threads of equal rank.
 */
static void requeue_blocked(Sim *sim, SimCore *core, size_t first_passed, size_t end_passed) {
    Queued *entries = core->queue.at;
    for (size_t first = first_passed, end; first < end_passed; first = end) {
        GALLOP(end, i, first + 1, core->queue.count, entries[i].rank == entries[first].rank);
        if (end - first > 1)
            requeue_equals(sim, entries + first, end_passed - first, end - first);
    }
}

/* Looks at a queued thread. Returns 0 if it can be taken, or else the clock at which that may change. */
static Tick look_at(const Sim *sim, SimThread *thread, Tick clock, Taker taker) {
    if (thread->block_on_sight && clock == 0)
        return 1;
    if (thread->block_on_sight) {
        thread->wake = clock + thread->block_on_sight;
        thread->block_on_sight = 0;
    }
    if (clock < thread->wake)
        return thread->wake;
    sim_unblock(sim, thread);
    const Tick threshold = sim->settings.migration_threshold;
    const bool may_go =
        taker == TAKE_FOR_OWNER || threshold == 0 || clock == 0 || clock >= thread->left_core + threshold;
    return may_go ? 0 : thread->left_core + threshold;
}

ThreadId queue_take(Sim *sim, uint32_t core_index, Taker taker) {
    SimCore *core = &sim->cores[core_index];
    const Tick clock = core_index > sim->turn && sim->now > 0 ? sim->now - 1 : sim->now;
    if (taker != TAKE_FOR_OWNER && tournament_key(&sim->openings, core_index) > clock)
        return NO_THREAD;
    const size_t count = core->queue.count;
    const bool reversed = taker == TAKE_FOR_REBALANCE;
    Tick opening = NEVER;
    for (size_t passed = 0; passed < count; passed++) {
        const size_t place = reversed ? count - 1 - passed : passed;
        const ThreadId id = core->queue.at[place].thread;
        const Tick until = look_at(sim, &sim->threads[id], clock, taker);
        if (until == 0) {
            remove_at(sim, core_index, place);
            requeue_blocked(sim, core, reversed ? place : 0, reversed ? count - 1 : place);
            return id;
        }
        opening = MIN(opening, until);
    }
    requeue_blocked(sim, core, 0, count);
    tournament_set(&sim->openings, core_index, opening);
    return NO_THREAD;
}
