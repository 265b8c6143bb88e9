/* Turns links, uses and spins into gates, and puts each thread's in order with those that the other steps
 * found.
 *
 * Links show only the waits that happened to block in this run, and some show an order that does not matter.
 * So a mutex gives exclusion and no order. A gate never asks for more than the recording had. */
#include "sync/find/finder.h"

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

/* The list has room. */
static void put_gate(Gates *gates, uint64_t position, GateKind kind, Gate gate) {
    gate.order = gate_order(position, kind);
    gates->at[gates->count++] = gate;
}

static void gate_link(const Maker *maker, Gates *gates, const Link *link, GateKind kind) {
    if (link->hands_over)
        return;
    const size_t place = (size_t)(link - maker->finder->sync->threads[link->to].links.at);
    const uint32_t counter = maker->first_counters[maker->first_batches[link->to] + place / LINKS_PER_BATCH] +
                             place % LINKS_PER_BATCH;
    put_gate(gates, kind == GATE_SIGNAL ? link->from_position : link->to_position, kind,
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
        const Gate gate = {.object = (uint32_t)(use - own->uses.at), use->is_try, use->lock, CAUSE_LOCK};
        put_gate(&gates, use->taken - 1, GATE_ACQUIRE, gate);
        put_gate(&gates, use->released, GATE_RELEASE, gate);
    }
    own->gates = gates;
}

/* Spins */

/* Several words may be polled in one spin. It keeps the lock that most of it is for. */
static void merge_spins(ThreadSync *own) {
    size_t kept = 0;
    uint64_t longest = 0;
    ARRAY_SORT_BY_KEY(&own->spins);
    ARRAY_EACH (spin, &own->spins) {
        const uint64_t weight = spin->lock == NO_LOCK ? 0 : spin->to - spin->from;
        Spin *last = kept ? &own->spins.at[kept - 1] : NULL;
        if (last && spin->from <= last->to) {
            *last = weight > longest ? (Spin){last->from, MAX(last->to, spin->to), spin->lock, spin->node}
                                     : (Spin){last->from, MAX(last->to, spin->to), last->lock, last->node};
            longest = MAX(longest, weight);
        } else {
            own->spins.at[kept++] = *spin;
            longest = weight;
        }
    }
    own->spins.count = kept;
}

/* A spin may have other gates within it, so each of its pieces gets one. */
static void gate_spins(ThreadSync *own) {
    const Gates others = own->gates;
    Gates all = {0};
    size_t next = 0;
    ARRAY_EACH (spin, &own->spins) {
        for (uint64_t at = spin->from; at < spin->to;) {
            while (next < others.count && gate_position(&others.at[next]) <= at)
                ARRAY_PUSH(&all, others.at[next++]);
            ARRAY_PUSH(&all, (Gate){gate_order(at, GATE_SPIN), .lock = spin->lock, CAUSE_NONE});
            at = next < others.count ? gate_position(&others.at[next]) : UINT64_MAX;
            if (at > spin->to)
                ARRAY_PUSH(&all, (Gate){gate_order(spin->to, GATE_RESUME), .lock = spin->lock, CAUSE_NONE});
        }
    }
    while (next < others.count)
        ARRAY_PUSH(&all, others.at[next++]);
    own->gates = all;
}

/* All together */

/* One block for all, so that it can have huge pages. */
static void make_room(const Finder *finder) {
    Sync *sync = finder->sync;
    const size_t count = sync->trace->threads.count;
    size_t *starts = NEW(size_t, count + 1);
    for (ThreadId id = 0; id < count; id++) {
        const ThreadSync *own = &sync->threads[id];
        starts[id + 1] =
            starts[id] + own->links.count + own->links_out.count + finder->events[id].gates.count;
        ARRAY_EACH (use, &own->uses)
            starts[id + 1] += lock_is_held(sync->locks.at[use->lock].kind) ? 2 : 0;
    }
    sync->all_gates = memory_dense(starts[count], sizeof(Gate));
    for (ThreadId id = 0; id < count; id++)
        sync->threads[id].gates.at = sync->all_gates + starts[id];
    free(starts);
}

static void make_thread(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Maker *maker = context;
    ThreadSync *own = &maker->finder->sync->threads[item];
    Gates *found = &maker->finder->events[item].gates;
    gate_links_and_uses(maker, own);
    ARRAY_EACH (gate, found)
        own->gates.at[own->gates.count++] = *gate;
    ARRAY_FREE(found);
    ARRAY_SORT_BY_KEY(&own->gates);
    merge_spins(own);
    if (own->spins.count)
        gate_spins(own);
}

void make_gates(const Finder *finder, Task *task) {
    Maker maker = {finder};
    make_room(finder);
    number_links(&maker);
    task_for_each(task, finder->trace->threads.count, make_thread, &maker);
    free(maker.first_batches);
    free(maker.first_counters);
}
