#include "sync/find/finder.h"

LockId lock_at(Finder *finder, ThreadId thread, uint64_t address, LockKind kind) {
    /* Memory may serve as one kind of lock and later as another. */
    uint64_t *id =
        map_at(&finder->lock_ids, word_key(finder->processes[thread], address) ^ (uint64_t)kind << 45);
    if (!*id) {
        ARRAY_PUSH(&finder->sync->locks, (Lock){address, thread, kind});
        ARRAY_PUSH(&finder->ops, (SyncOps){0});
        *id = finder->sync->locks.count;
    }
    return (LockId)(*id - 1);
}

void add_link(Finder *finder, LinkKind kind, Point from, Point to, const Event *wait, bool certain) {
    const Thread *waiter = &finder->trace->threads.at[to.thread];
    if (from.thread == to.thread || to.position >= thread_instrs(waiter))
        return;
    const bool is_inner = wait && *lock_of_wait(finder, to.thread, wait) == INNER_LOCK;
    const LockId lock = wait && !is_inner ? *lock_of_wait(finder, to.thread, wait) - 1 : NO_LOCK;
    const bool times_tell = waiter->times_real && waiter->version >= VERSION_BOTH_TIMESTAMPS;
    ARRAY_PUSH(&finder->sync->threads[to.thread].links,
               (Link){to.position, from.position, to.thread, from.thread, lock, (uint8_t)kind,
                      certain && times_tell,
                      is_inner || (lock != NO_LOCK && lock_is_held(finder->sync->locks.at[lock].kind))});
}

void add_wait(Finder *finder, ThreadId thread, const Event *wait, Use *use) {
    const int64_t latency_us = call_latency_us(&finder->trace->threads.at[thread], wait);
    *lock_of_wait(finder, thread, wait) = use->lock + 1;
    use->waits += !(wait->flags & CALL_FAILED) || wait->flags & CALL_TIMED_OUT;
    use->waited_us += (uint64_t)MAX(latency_us, 0);
}

void add_waits_within(Finder *finder, ThreadId id, Use *use) {
    const Thread *thread = &finder->trace->threads.at[id];
    const Event *events = thread->history.events.at;
    for (size_t i = thread_first_event_from(thread, use->asked + 1);
         i < thread->history.events.count && events[i].instrs <= use->taken; i++)
        if (event_is_futex(&events[i]) && events[i].flags & CALL_FUTEX_WAIT &&
            !*lock_of_wait(finder, id, &events[i]))
            add_wait(finder, id, &events[i], use);
}

void add_spin(Finder *finder, InstrRange range, NodeId node, Use *use) {
    const Thread *thread = &finder->trace->threads.at[range.thread];
    if (range.from >= range.to)
        return;
    ARRAY_PUSH(&finder->sync->threads[range.thread].spins,
               (Spin){range.from, range.to, use ? use->lock : NO_LOCK, node});
    if (!use || use->waits)
        return;
    size_t span = 0;
    const uint64_t start_ns = position_time_ns(thread, range.from + 1, &span),
                   end_ns = position_time_ns(thread, range.to, &span);
    use->waits++;
    use->waited_us += (MAX(start_ns, end_ns) - start_ns) / NS_PER_US;
}

const Event *futex_call_after(const Finder *finder, Point point) {
    const Thread *thread = &finder->trace->threads.at[point.thread];
    const Event *events = thread->history.events.at;
    for (size_t i = thread_first_event_from(thread, point.position + 1);
         i < thread->history.events.count && events[i].instrs <= point.position + NEAR_INSTRS; i++)
        if (event_is_futex(&events[i]))
            return &events[i];
    return NULL;
}

void gather_word(const Finder *finder, uint32_t word, WordUses *uses) {
    uses->count = 0;
    POSTINGS_EACH (one, &finder->words, word)
        ARRAY_PUSH(uses, (WordUse){one.thread, &finder->traffic->threads[one.thread].accesses.at[one.item]});
}

NodeId shared_stack(const Code *code, NodeId one, NodeId other) {
    while (one != other)
        *(one > other ? &one : &other) = code->nodes.at[MAX(one, other)].parent;
    return one;
}

Positions gate_positions(const Finder *finder, ThreadId id,
                         bool (*counts)(const Sync *sync, const Gate *gate)) {
    Positions positions = {0};
    ARRAY_EACH (gate, &finder->events[id].gates)
        if (counts(finder->sync, gate))
            ARRAY_PUSH(&positions, gate_position(gate));
    ARRAY_SORT_BY_KEY(&positions);
    return positions;
}
