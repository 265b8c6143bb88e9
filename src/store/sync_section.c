/* Locks, doubts and pools, and each thread's links, uses, spins and gates. Layout 1 has no doubts, pools or
 * spins, and layout 2 no crews or permits. */
#include "store/sections.h"

_Static_assert(LINK_HAND_OFF == 3 && LOCK_FLAG == 6 && GATE_SPIN == 6 && CAUSE_PERMIT == 7 &&
                   DOUBT_SHARE == 3,
               "bundles hold these");

static bool is_first_layout(const Wire *wire) {
    return wire_reads(wire) && wire->layout < 2;
}

static uint64_t instrs_of(const Sync *sync, ThreadId id) {
    return thread_instrs(&sync->trace->threads.at[id]);
}

static uint64_t last_node(const Sync *sync) {
    return sync->code ? sync->code->nodes.count - 1 : ROOT_NODE;
}

static void wire_links(Wire *wire, Sync *sync, ThreadId id) {
    uint64_t position = 0;
    WIRE_LIST(wire, &sync->threads[id].links);
    ARRAY_EACH (link, &sync->threads[id].links) {
        WIRE_NEAR(wire, link->to_position, position);
        WIRE(wire, link->from, sync->trace->threads.count - 1);
        WIRE(wire, link->from_position, instrs_of(sync, link->from));
        WIRE_ID_OR_NONE(wire, link->lock, sync->locks.count);
        WIRE(wire, link->kind, LINK_HAND_OFF);
        WIRE(wire, link->certain, 1);
        WIRE(wire, link->hands_over, 1);
        wire_store(wire, &link->to, sizeof link->to, id);
        wire_require(wire, link->to_position >= position && link->to_position < instrs_of(sync, id));
        position = link->to_position;
    }
}

static void wire_uses(Wire *wire, Sync *sync, ThreadId id) {
    uint64_t position = 0;
    WIRE_LIST(wire, &sync->threads[id].uses);
    ARRAY_EACH (use, &sync->threads[id].uses) {
        WIRE_NEAR(wire, use->asked, position);
        WIRE_NEAR(wire, use->taken, use->asked);
        WIRE_NEAR(wire, use->released, use->taken);
        WIRE(wire, use->lock, UINT32_MAX);
        WIRE(wire, use->node, last_node(sync));
        WIRE(wire, use->waits, UINT32_MAX);
        WIRE(wire, use->waited_us, BIT(43));
        WIRE(wire, use->shared, 1);
        wire_require(wire, position <= use->asked && use->asked <= use->taken &&
                               use->taken <= use->released && use->released <= instrs_of(sync, id) &&
                               use->lock < sync->locks.count);
        position = use->asked;
    }
}

static void wire_spins(Wire *wire, Sync *sync, ThreadId id) {
    uint64_t position = 0;
    WIRE_LIST(wire, &sync->threads[id].spins);
    ARRAY_EACH (spin, &sync->threads[id].spins) {
        WIRE_NEAR(wire, spin->from, position);
        WIRE_NEAR(wire, spin->to, spin->from);
        WIRE_ID_OR_NONE(wire, spin->lock, sync->locks.count);
        WIRE(wire, spin->node, last_node(sync));
        wire_require(wire, sync->code && position <= spin->from && spin->from < spin->to &&
                               spin->to <= instrs_of(sync, id));
        position = spin->to;
    }
}

static bool is_sound_gate(const Sync *sync, ThreadId id, const Gate *gate) {
    const ThreadSync *own = &sync->threads[id];
    switch (gate_kind(gate)) {
    case GATE_SIGNAL:
    case GATE_AWAIT:
        return gate->cause != CAUSE_LOCK && gate->cause != CAUSE_NONE &&
               gate->object + (uint64_t)(gate->cause == CAUSE_PERMIT) < sync->counter_count &&
               (gate->cause != CAUSE_DOUBT || gate->doubt < sync->doubts.count);
    case GATE_RELEASE:
    case GATE_ACQUIRE:
        return gate->cause == CAUSE_LOCK && gate->object < own->uses.count &&
               gate->lock == own->uses.at[gate->object].lock;
    case GATE_JOB: return gate->cause == CAUSE_NONE && gate->object < sync->pools.count;
    case GATE_SPIN:
    case GATE_RESUME: return gate->cause == CAUSE_NONE;
    }
    return false;
}

static void wire_gates(Wire *wire, Sync *sync, ThreadId id) {
    static const GateKind KINDS_OF_LAYOUT_1[] = {GATE_RELEASE, GATE_SIGNAL, GATE_AWAIT, GATE_ACQUIRE};
    Gate before = {0};
    WIRE_LIST(wire, &sync->threads[id].gates);
    ARRAY_EACH (gate, &sync->threads[id].gates) {
        WIRE_NEAR(wire, gate->order, before.order);
        WIRE_NEAR(wire, gate->object, before.object);
        WIRE(wire, gate->count, UINT32_MAX);
        WIRE_ID_OR_NONE(wire, gate->lock, sync->locks.count);
        WIRE(wire, gate->cause, CAUSE_PERMIT);
        if (gate->cause == CAUSE_DOUBT)
            WIRE(wire, gate->doubt, MOST_DOUBTS);
        wire_require(wire, gate->order >= before.order && gate->order < BIT(62));
        before = *gate;
        if (is_first_layout(wire))
            gate->order = gate_order(gate->order / 4, KINDS_OF_LAYOUT_1[gate->order % 4]);
        wire_require(wire, gate_position(gate) <= instrs_of(sync, id) && is_sound_gate(sync, id, gate));
    }
}

static void wire_doubts_and_pools(Wire *wire, Sync *sync) {
    const size_t last_thread = sync->trace->threads.count - 1;
    WIRE_LIST(wire, &sync->doubts);
    ARRAY_EACH (doubt, &sync->doubts) {
        WIRE(wire, doubt->address, UINT64_MAX);
        WIRE(wire, doubt->count, UINT64_MAX);
        WIRE(wire, doubt->user, last_thread);
        WIRE(wire, doubt->node, last_node(sync));
        WIRE(wire, doubt->from_node, last_node(sync));
        WIRE(wire, doubt->kind, DOUBT_SHARE);
    }
    WIRE_LIST(wire, &sync->pools);
    ARRAY_EACH (pool, &sync->pools) {
        WIRE(wire, pool->address, UINT64_MAX);
        WIRE_ID_OR_NONE(wire, pool->lock, sync->locks.count);
        WIRE(wire, pool->user, last_thread);
        WIRE(wire, pool->node, last_node(sync));
        WIRE(wire, pool->threads, last_thread + 1);
        WIRE(wire, pool->jobs, UINT32_MAX);
        WIRE(wire, pool->instrs, sync->trace->total.instrs);
        WIRE(wire, pool->taking_instrs, sync->trace->total.instrs);
        if (!wire_reads(wire) || wire->layout > 2)
            WIRE(wire, pool->is_crew, 1);
        if (pool->is_crew)
            WIRE(wire, pool->doubt, MOST_DOUBTS);
        wire_require(wire,
                     pool->jobs && pool->threads && (!pool->is_crew || pool->doubt < sync->doubts.count));
    }
    wire_require(wire, sync->code || (!sync->doubts.count && !sync->pools.count));
}

static void wire_sync(Wire *wire, Sync *sync) {
    wire_text_or_none(wire, &sync->no_forecast);
    wire_messages(wire, &sync->missing);
    wire_store(wire, &sync->counter_count, sizeof sync->counter_count, wire_count(wire, sync->counter_count));
    WIRE_LIST(wire, &sync->locks);
    ARRAY_EACH (lock, &sync->locks) {
        WIRE(wire, lock->address, UINT64_MAX);
        WIRE(wire, lock->user, sync->trace->threads.count - 1);
        WIRE(wire, lock->kind, LOCK_FLAG);
        WIRE(wire, lock->hand_made, 1);
    }
    if (!is_first_layout(wire))
        wire_doubts_and_pools(wire, sync);
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        wire_links(wire, sync, id);
        wire_uses(wire, sync, id);
        if (!is_first_layout(wire))
            wire_spins(wire, sync, id);
        wire_gates(wire, sync, id);
    }
}

bool write_sync(Wire *wire, const SectionRequest *request) {
    wire_sync(wire, request->opened->sync);
    return true;
}

void *read_sync(Wire *wire, const Opened *opened) {
    Sync *sync = NEW(Sync, 1);
    *sync = (Sync){opened->trace, opened->code, NEW(ThreadSync, opened->trace->threads.count)};
    wire_sync(wire, sync);
    wire_require(wire, !wire->failed && index_gates(sync));
    if (!wire->failed) {
        index_links(sync, &(Task){0});
        name_locks(sync);
    }
    return sync;
}
