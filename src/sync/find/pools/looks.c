#include "sync/find/pools/looks.h"

#include "base/partition.h"

#define CODE_KEY BIT(63) /* sets a place in the code apart from words */

/* Threads may also take jobs from one pipe or socket. A file that a thread closes, or may close, is its own.
 */
static Looks reads_of(const Finder *finder, ThreadId id) {
    const Thread *thread = &finder->trace->threads.at[id];
    Looks looks = {0};
    Map closed = {0};
    ARRAY_EACH (other, &finder->events[id].not_futex)
        if (call_is(thread, other->event, " close "))
            *map_at(&closed, other->event->value) = 1;
    ARRAY_EACH (other, &finder->events[id].not_futex) {
        const Event *call = other->event;
        if (call->value && call_is(thread, call, " read recvfrom recvmsg accept accept4 ") &&
            !map_get(&closed, call->value) &&
            (!map_get(&closed, 0) || call_is(thread, call, " accept accept4 ")))
            ARRAY_PUSH(&looks, (Look){call->instrs, call->value, node_of_event(finder->sync->code, id, call),
                                      id, call->number});
    }
    map_free(&closed);
    return looks;
}

/* By word_key(): the number of its family, from 1. */
static Map number_families(const Finder *finder, size_t *count) {
    const Code *code = finder->sync->code;
    Partition partition = {0};
    Map families = {0}, numbers = {0};
    for (ThreadId id = 0; id < finder->trace->threads.count; id++) {
        ARRAY_EACH (access, &finder->traffic->threads[id].accesses) {
            if (!may_take_job(finder, id, access))
                continue;
            const uint64_t word = key_in(finder, id, access->address), site = access->site | CODE_KEY;
            uint64_t *latest = map_at(&families, word);
            if (*latest != site)
                partition_join(&partition, word, *latest = site);
        }
        ARRAY_EACH (hold, &finder->events[id].holds) {
            const uint64_t word = key_in(finder, id, hold->address),
                           site = (uint64_t)code->nodes.at[hold->node].function << 32 | hold->site | CODE_KEY;
            uint64_t *latest = hold->lock == NO_LOCK ? NULL : map_at(&families, word);
            if (latest && *latest != site)
                partition_join(&partition, word, *latest = site);
        }
    }
    MAP_EACH (word, &families) {
        uint64_t *number = map_at(&numbers, partition_leader(&partition, word->key));
        word->value = *number = *number ? *number : numbers.count;
    }
    *count = numbers.count;
    map_free(&numbers);
    partition_free(&partition);
    return families;
}

/* Of looks that are close together, the first and the last will do. */
static void add_look(Looks *looks, Look look) {
    enum { CLOSE_INSTRS = PIECE_INSTRS / 8 };
    const Look *last = looks->count && ARRAY_LAST(looks)->thread == look.thread ? ARRAY_LAST(looks) : NULL;
    look.number = (last ? last->number : 0) + !look.asks;
    look.changes = (last ? last->changes : 0) + (!look.asks && !look.is_vain);
    looks->count -= last && looks->count > 1 && last[-1].thread == look.thread &&
                    look.position < last[-1].position + CLOSE_INSTRS;
    ARRAY_PUSH(looks, look);
}

static Look look_of(ThreadId id, const WordAccesses *accesses, const WordAccess *access) {
    bool is_vain = access->kind == WORD_LOAD;
    for (const WordAccess *next = access + 1;
         is_vain && next <= ARRAY_LAST(accesses) && next->position <= access->position + ADJACENT_INSTRS;
         next++)
        is_vain = next->address != access->address || next->kind == WORD_LOAD;
    return (Look){access->position,       access->address, access->node, id,
                  (uint32_t)access->site, false,           is_vain,      access->flags & ACCESS_IDLED};
}

static void gather_looks(const Finder *finder, ThreadId id, const Map *families, Looks *by_family) {
    const WordAccesses *accesses = &finder->traffic->threads[id].accesses;
    const ThreadEvents *own = &finder->events[id];
    uint64_t held_until = 0;
    for (size_t next = 0, i = 0; i <= own->holds.count; i++) {
        const Hold *hold = i < own->holds.count ? &own->holds.at[i] : NULL;
        if (hold && (hold->lock == NO_LOCK || hold->asked < held_until || !is_short_hold(hold)))
            continue;
        for (; next < accesses->count && (!hold || accesses->at[next].position < hold->asked); next++) {
            const WordAccess *access = &accesses->at[next];
            const uint64_t family = map_get(families, key_in(finder, id, access->address));
            if (family && access->position > held_until && !(access->flags & ACCESS_IN_ALLOCATOR))
                add_look(&by_family[family - 1], look_of(id, accesses, access));
        }
        held_until = hold ? hold->released : held_until;
        if (!hold || hold->takes_no_job)
            continue;
        Looks *looks = &by_family[map_get(families, key_in(finder, id, hold->address)) - 1];
        add_look(looks, (Look){hold->asked, hold->address, hold->node, id, hold->site, true, !hold->writes});
        add_look(looks,
                 (Look){hold->released, hold->address, hold->node, id, hold->site, false, !hold->writes});
    }
}

Families find_families(const Finder *finder) {
    Families all = {0};
    size_t count;
    Map families = number_families(finder, &count);
    while (all.count <= count) /* the last is for reads */
        ARRAY_PUSH(&all, (Looks){0});
    for (ThreadId id = 0; finder->sync->code && id < finder->trace->threads.count; id++) {
        Looks reads = reads_of(finder, id);
        ARRAY_EACH (read, &reads)
            add_look(ARRAY_LAST(&all), *read);
        ARRAY_FREE(&reads);
        gather_looks(finder, id, &families, all.at);
    }
    map_free(&families);
    return all;
}
