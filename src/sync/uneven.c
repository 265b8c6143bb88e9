#include "sync/uneven.h"

#include <stdlib.h>

enum {
    ALONE_FROM_TIMES_SECOND = 10,
    ON_PATH_PERCENT = 80,
    SPAWNS_WITHIN_INSTRS = 2000,
    ARRIVAL_INSTRS = 100
};

typedef struct {
    UnevenPhase phase;
    uint64_t sum, second_largest;
} Round;

typedef struct {
    const Sync *sync;
    Map places; /* plus 1, by a counter and its round, or a role and its batch */
    ARRAY(Round) rounds;
} Rounds;

static uint64_t length_of(InstrRange range) {
    return range.to - range.from;
}

/* A share starts once its thread has started the others; past its end if that is what it ends in. */
static uint64_t start_of(const Sync *sync, InstrRange share) {
    const KeyedList *out = &sync->threads[share.thread].links_out;
    size_t next;
    BISECT(next, i, 0, out->count, out->at[i].key < share.from);
    for (; next < out->count && out->at[next].key <= share.to + SPAWNS_WITHIN_INSTRS; next++)
        if (link_out(sync, &out->at[next])->kind == LINK_SPAWN)
            share.from = out->at[next].key;
    return share.from;
}

static void add_share(Rounds *rounds, uint64_t key, LockId barrier, InstrRange share) {
    share.from = start_of(rounds->sync, share);
    if (share.from > share.to)
        return;
    uint64_t *place = map_at(&rounds->places, key);
    if (!*place) {
        ARRAY_PUSH(&rounds->rounds, (Round){{.barrier = barrier}});
        *place = rounds->rounds.count;
    }
    Round *round = &rounds->rounds.at[*place - 1];
    const uint64_t largest = length_of(round->phase.largest);
    round->second_largest = MAX(round->second_largest, MIN(largest, length_of(share)));
    round->phase.largest = length_of(share) > largest ? share : round->phase.largest;
    round->sum += length_of(share);
    round->phase.shares++;
}

/* Reading the round's number just before arriving looks like a wait too, but ends none. */
static bool leaves_barrier(const Sync *sync, const Gates *gates, const Gate *gate) {
    if (!gate_blocks(gate) || !lock_is(sync, gate->lock, LOCK_BARRIER))
        return false;
    for (const Gate *next = gate + 1;
         next < gates->at + gates->count && gate_position(next) <= gate_position(gate) + ARRIVAL_INSTRS;
         next++)
        if (gate_is_arrival(next) && next->lock == gate->lock)
            return false;
    return true;
}

/* For each thread, how many ends its creator had waited for before starting it. Equal ones are a batch. */
static uint32_t *batches_of(const Sync *sync) {
    uint32_t *batches = NEW(uint32_t, sync->trace->threads.count);
    for (const ThreadSync *own = sync->threads; own < sync->threads + sync->trace->threads.count; own++) {
        size_t next = 0;
        uint32_t joins = 0;
        ARRAY_EACH (out, &own->links_out) {
            const Link *link = link_out(sync, out);
            if (link->kind != LINK_SPAWN)
                continue;
            for (; next < own->gates.count && gate_position(&own->gates.at[next]) < out->key; next++)
                joins +=
                    own->gates.at[next].cause == CAUSE_END && gate_kind(&own->gates.at[next]) == GATE_AWAIT;
            batches[link->to] = joins;
        }
    }
    return batches;
}

static void add_thread(Rounds *rounds, ThreadId id, uint32_t batch) {
    const Sync *sync = rounds->sync;
    InstrRange share = {id};
    bool is_pooled = false;
    ARRAY_EACH (gate, &sync->threads[id].gates) {
        share.to = gate_position(gate);
        is_pooled |= gate_kind(gate) == GATE_JOB;
        share.from = gate_kind(gate) == GATE_JOB || gate_kind(gate) == GATE_RESUME ? share.to : share.from;
        if (gate_kind(gate) == GATE_JOB && sync->pools.at[gate->object].is_crew)
            return; /* its shares are an accident */
        if (gate_is_arrival(gate))
            add_share(rounds, (uint64_t)gate->count << 33 | gate->object, gate->lock, share);
        if (gate->cause == CAUSE_BARRIER || leaves_barrier(sync, &sync->threads[id].gates, gate))
            share.from = share.to;
    }
    share.to = thread_instrs(&sync->trace->threads.at[id]);
    if (sync->code && sync->code->threads[id].role_size > 1 && !is_pooled)
        add_share(rounds, (uint64_t)batch << 33 | BIT(32) | sync->code->threads[id].role, NO_LOCK, share);
}

UnevenPhases uneven_phases(const Sync *sync, const Path *path) {
    Rounds rounds = {sync};
    UnevenPhases phases = {0};
    uint32_t *batches = batches_of(sync);
    for (ThreadId id = 0; id < sync->trace->threads.count; id++)
        add_thread(&rounds, id, batches[id]);
    free(batches);
    ARRAY_EACH (round, &rounds.rounds) {
        const uint64_t largest = length_of(round->phase.largest);
        round->phase.excess = largest - round->sum / round->phase.shares;
        if (round->phase.excess && largest < ALONE_FROM_TIMES_SECOND * round->second_largest &&
            100 * path_overlap(path, round->phase.largest) >= ON_PATH_PERCENT * largest)
            ARRAY_PUSH(&phases, round->phase);
    }
    map_free(&rounds.places);
    ARRAY_FREE(&rounds.rounds);
    return phases;
}
