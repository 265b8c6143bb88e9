/* Locks, and each thread's links, uses and gates. */
#include "store/sections.h"

_Static_assert(LINK_HAND_OFF == 3 && LOCK_FUTEX == 5 && GATE_ACQUIRE == 3 && CAUSE_END == 4,
               "bundles hold these");

static uint64_t instrs_of(const Sync *sync, ThreadId id) {
    return thread_instrs(&sync->trace->threads.at[id]);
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
        WIRE(wire, use->node, sync->code ? sync->code->nodes.count - 1 : 0);
        WIRE(wire, use->waits, UINT32_MAX);
        WIRE(wire, use->waited_us, BIT(43));
        WIRE(wire, use->shared, 1);
        wire_require(wire, position <= use->asked && use->asked <= use->taken &&
                               use->taken <= use->released && use->released <= instrs_of(sync, id) &&
                               use->lock < sync->locks.count);
        position = use->asked;
    }
}

static bool is_sound_gate(const Sync *sync, ThreadId id, const Gate *gate) {
    const ThreadSync *own = &sync->threads[id];
    if (gate_kind(gate) == GATE_SIGNAL || gate_kind(gate) == GATE_AWAIT)
        return gate->cause != CAUSE_LOCK && gate->object < sync->counter_count;
    return gate->cause == CAUSE_LOCK && gate->object < own->uses.count &&
           gate->lock == own->uses.at[gate->object].lock;
}

static void wire_gates(Wire *wire, Sync *sync, ThreadId id) {
    Gate before = {0};
    WIRE_LIST(wire, &sync->threads[id].gates);
    ARRAY_EACH (gate, &sync->threads[id].gates) {
        WIRE_NEAR(wire, gate->order, before.order);
        WIRE_NEAR(wire, gate->object, before.object);
        WIRE(wire, gate->count, UINT32_MAX);
        WIRE_ID_OR_NONE(wire, gate->lock, sync->locks.count);
        WIRE(wire, gate->cause, CAUSE_END);
        wire_require(wire, gate->order >= before.order && gate_position(gate) <= instrs_of(sync, id) &&
                               is_sound_gate(sync, id, gate));
        before = *gate;
    }
}

static void wire_sync(Wire *wire, Sync *sync) {
    wire_text_or_none(wire, &sync->no_forecast);
    wire_messages(wire, &sync->missing);
    wire_store(wire, &sync->counter_count, sizeof sync->counter_count, wire_count(wire, sync->counter_count));
    WIRE_LIST(wire, &sync->locks);
    ARRAY_EACH (lock, &sync->locks) {
        WIRE(wire, lock->address, UINT64_MAX);
        WIRE(wire, lock->user, sync->trace->threads.count - 1);
        WIRE(wire, lock->kind, LOCK_FUTEX);
        WIRE(wire, lock->hand_made, 1);
    }
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        wire_links(wire, sync, id);
        wire_uses(wire, sync, id);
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
    if (!wire->failed) {
        index_links(sync, &(Task){0});
        name_locks(sync);
    }
    return sync;
}
