/* Turns links, uses and sync operations into the gates that a causal schedule has to keep to.
 *
 * Links show only the waits that happened to block in this run, and some show an order that does not matter.
 * So a mutex gives exclusion and no order, and sync_ops.c adds the order of counts and barriers. A gate never
 * asks for more than the recording had. */
#include "sync/finder.h"

#include <stdlib.h>
#include <string.h>

/* Links and locks */

/* A playout goes from thread to thread, and should find the counters that it needs at one time on few pages.
 * So each thread's links get theirs a few at a time, in the order of the recording. */
enum { LINKS_PER_BATCH = 16, AHEAD = 8 };

typedef struct {
    const Finder *finder;
    size_t *first_batches;    /* by thread */
    uint32_t *first_counters; /* by batch */
    Gates *of_ops;            /* by thread: they are made meanwhile, beyond the room for its others */
} Maker;

static void number_links(Maker *maker) {
    Sync *sync = maker->finder->sync;
    const size_t count = sync->trace->threads.count;
    maker->first_batches = NEW(size_t, count);
    KeyedList batches = {0};
    for (ThreadId id = 0; id < count; id++) {
        const ThreadSync *own = &sync->threads[id];
        maker->first_batches[id] = batches.count;
        for (size_t first = 0, span = 0; first < own->links.count; first += LINKS_PER_BATCH) {
            const Bounds bounds =
                position_bounds(&sync->trace->threads.at[id], own->links.at[first].to_position, &span);
            ARRAY_PUSH(&batches,
                       (Keyed){(uint64_t)bounds.start_us,
                               batches.count << 32 | MIN(own->links.count - first, LINKS_PER_BATCH)});
        }
    }
    maker->first_counters = NEW(uint32_t, batches.count);
    ARRAY_SORT_BY_KEY(&batches);
    ARRAY_EACH (batch, &batches) {
        maker->first_counters[batch->value >> 32] = sync->counter_count;
        sync->counter_count += (uint32_t)batch->value;
    }
    ARRAY_FREE(&batches);
}

static void gate_link(const Maker *maker, Gates *gates, const Link *link, GateKind kind) {
    if (link->hands_over)
        return;
    const size_t place = (size_t)(link - maker->finder->sync->threads[link->to].links.at);
    const uint32_t counter = maker->first_counters[maker->first_batches[link->to] + place / LINKS_PER_BATCH] +
                             place % LINKS_PER_BATCH;
    add_gate(gates, kind == GATE_SIGNAL ? link->from_position : link->to_position, kind,
             (Gate){.object = counter, 1, link->lock, link->kind == LINK_EXIT ? CAUSE_END : CAUSE_LINK});
}

static void gate_links_and_uses(const Maker *maker, ThreadSync *own) {
    const Sync *sync = maker->finder->sync;
    Gates gates = own->gates; /* a copy, as other cores write next to it */
    for (size_t i = 0; i < own->links_out.count; i++) {
        __builtin_prefetch(link_out(sync, &own->links_out.at[MIN(i + AHEAD, own->links_out.count - 1)]));
        gate_link(maker, &gates, link_out(sync, &own->links_out.at[i]), GATE_SIGNAL);
    }
    ARRAY_EACH (link, &own->links)
        gate_link(maker, &gates, link, GATE_AWAIT);
    ARRAY_SORT_BY_KEY(&own->uses);
    ARRAY_EACH (use, &own->uses) {
        if (!lock_is_held(sync->locks.at[use->lock].kind))
            continue;
        const Gate gate = {.object = (uint32_t)(use - own->uses.at), .lock = use->lock, CAUSE_LOCK};
        add_gate(&gates, use->taken - 1, GATE_ACQUIRE, gate);
        add_gate(&gates, use->released, GATE_RELEASE, gate);
    }
    own->gates = gates;
}

/* All together */

/* One block for all, so that it can have huge pages. */
static void make_room(Maker *maker) {
    Sync *sync = maker->finder->sync;
    const size_t count = sync->trace->threads.count;
    size_t *for_ops = NEW(size_t, count), *for_others = NEW(size_t, count), total = 0;
    count_op_gates(maker->finder, for_ops);
    for (ThreadId id = 0; id < count; id++) {
        const ThreadSync *own = &sync->threads[id];
        for_others[id] = own->links.count + own->links_out.count;
        ARRAY_EACH (use, &own->uses)
            for_others[id] += lock_is_held(sync->locks.at[use->lock].kind) ? 2 : 0;
        total += for_others[id] + for_ops[id];
    }
    Gate *next = sync->all_gates = memory_dense(total, sizeof(Gate));
    maker->of_ops = NEW(Gates, count);
    for (ThreadId id = 0; id < count; id++) {
        sync->threads[id].gates.at = next;
        maker->of_ops[id].at = next + for_others[id];
        next += for_others[id] + for_ops[id];
    }
    free(for_ops);
    free(for_others);
}

static void make_some(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Maker *maker = context;
    if (item == 0)
        gate_sync_ops(maker->finder, maker->of_ops);
    else
        gate_links_and_uses(maker, &maker->finder->sync->threads[item - 1]);
}

static void put_in_order(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Maker *maker = context;
    Gates *gates = &maker->finder->sync->threads[item].gates;
    memmove(gates->at + gates->count, maker->of_ops[item].at, maker->of_ops[item].count * sizeof(Gate));
    gates->count += maker->of_ops[item].count;
    ARRAY_SORT_BY_KEY(gates);
}

void make_gates(const Finder *finder, Task *task) {
    Maker maker = {finder};
    make_room(&maker);
    number_links(&maker);
    task_for_each(task, 1 + finder->trace->threads.count, make_some, &maker);
    task_for_each(task, finder->trace->threads.count, put_in_order, &maker);
    free(maker.first_batches);
    free(maker.first_counters);
    free(maker.of_ops);
}
