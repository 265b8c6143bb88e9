/* A load of what another thread stored may be order that nothing else shows, or an accident of the recording.
 * Under a common lock it is an accident, since the holders could have come in any order. */
#include "sync/find/finder.h"

uint16_t add_doubt(Finder *finder, Doubt doubt) {
    Sync *sync = finder->sync;
    const Code *code = sync->code;
    const uint64_t later = code->nodes.at[node_in_own_code(code, doubt.node)].function,
                   earlier = code->nodes.at[node_in_own_code(code, doubt.from_node)].function;
    uint64_t *id = map_at(&finder->doubt_ids, (later << 32 | earlier) ^ (uint64_t)doubt.kind << 62);
    if (!*id && sync->doubts.count < MOST_DOUBTS)
        ARRAY_PUSH(&sync->doubts, doubt);
    *id = *id ? *id : sync->doubts.count;
    sync->doubts.at[*id - 1].count++;
    return (uint16_t)(*id - 1);
}

void add_order(Finder *finder, Point from, Point to, GateCause cause, uint16_t doubt) {
    const Gate gate = {.object = finder->sync->counter_count++, 1, NO_LOCK, (uint16_t)cause, doubt};
    finder->has_inferred_gates |= cause != CAUSE_DOUBT;
    add_gate(finder, from, GATE_SIGNAL, gate);
    add_gate(finder, to, GATE_AWAIT, gate);
}

/* The lock that both were made under, or NULL. `*outermost` becomes the load's outermost hold, if it has one.
 */
static const Hold *common_hold(const Finder *finder, Point load, Point store, const Hold **outermost) {
    for (const Hold *hold = NULL; (hold = hold_at(finder, load, hold)); *outermost = hold)
        for (const Hold *other = NULL; (other = hold_at(finder, store, other));)
            if (other->lock == hold->lock)
                return hold;
    return NULL;
}

/* A look just before taking the store's lock, as at who owns it, counts as made under it. */
static const Hold *hold_ahead(const Finder *finder, Point load, Point store) {
    const Hold *next = next_hold(finder, load);
    if (!next || next->asked > load.position + 4 * (uint64_t)ADJACENT_INSTRS)
        return NULL;
    for (const Hold *other = NULL; (other = hold_at(finder, store, other));)
        if (other->lock == next->lock)
            return next;
    return NULL;
}

/* A thread that only reads there may be waiting on a condition: if its code does elsewhere, or if no symbols
 * would tell. And what nobody ever waited for may be no lock at all. */
static bool lock_explains(const Finder *finder, ThreadId id, const Exchange *exchange, const Hold *hold,
                          bool is_wait) {
    const uint64_t contention = map_get(&finder->lock_words, key_in(finder, id, hold->address));
    return exchange->rewrites ||
           !(is_wait || (contention == 1 && !hold->writes) || (contention && finder->lacks_library_names));
}

/* `known` is by the other thread: how far into it this one is already ordered. */
static void gate_exchange(Finder *finder, ThreadId id, const Exchange *exchange, Map *known) {
    const Hold *outermost = NULL,
               *common = common_hold(finder, (Point){id, exchange->position}, exchange->store, &outermost);
    const bool is_wait = map_get(&finder->wait_sites, key_in(finder, id, exchange->site));
    const bool is_sure = is_wait && !common;
    uint64_t *ordered = map_at(known, exchange->store.thread);
    if (is_sure && waits_on_condition(finder, (Point){id, exchange->position}))
        return; /* the inner word of a hand-made condition */
    const Hold *shared =
        common || is_wait ? common : hold_ahead(finder, (Point){id, exchange->position}, exchange->store);
    if ((shared && lock_explains(finder, id, exchange, shared, is_wait)) ||
        (exchange->store.position <= *ordered && !is_wait))
        return;
    *ordered = MAX(*ordered, exchange->store.position);
    outermost = common ? common : outermost;
    const Point to = {id, outermost ? outermost->taken - 1 : exchange->position - 1};
    if (!is_sure) {
        add_order(finder, exchange->store, to, CAUSE_DOUBT,
                  add_doubt(finder, (Doubt){exchange->address, 0, id, exchange->node, exchange->store_node,
                                            DOUBT_LOAD}));
        return;
    }
    add_order(finder, exchange->store, to, CAUSE_COUNT, 0);
    const uint64_t word = key_in(finder, id, exchange->address);
    if (!map_get(&finder->word_numbers, word))
        *map_at(&finder->sync->unlisted_waits, word) = 1;
}

void find_doubts(Finder *finder, const ThreadTraffic *unexplained) {
    for (ThreadId id = 0; id < finder->trace->threads.count; id++) {
        const ThreadTraffic *listed = &finder->traffic->threads[id], *others = &unexplained[id];
        const ThreadSync *own = &finder->sync->threads[id];
        Map known = {0};
        if (own->links.count && own->links.at->kind == LINK_SPAWN)
            *map_at(&known, own->links.at->from) = own->links.at->from_position;
        ARRAY_SORT_BY_KEY(&others->exchanges);
        for (size_t i = 0, k = 0; i < listed->exchanges.count || k < others->exchanges.count;) {
            const bool is_listed = k == others->exchanges.count ||
                                   (i < listed->exchanges.count &&
                                    listed->exchanges.at[i].position <= others->exchanges.at[k].position);
            gate_exchange(finder, id, is_listed ? &listed->exchanges.at[i++] : &others->exchanges.at[k++],
                          &known);
        }
        map_free(&known);
    }
}
