/* Which locks a thread holds at a position. */
#include "sync/find/finder.h"

bool may_take_job(const Finder *finder, ThreadId id, const WordAccess *access) {
    return (access->kind == WORD_SWAP || access->kind == WORD_FETCH) &&
           (access->flags & (ACCESS_TESTED | ACCESS_IN_ALLOCATOR)) == ACCESS_TESTED &&
           !map_get(&finder->lock_words, key_in(finder, id, access->address));
}

static void add_counter_takings(Finder *finder, ThreadId id) {
    ARRAY_EACH (access, &finder->traffic->threads[id].accesses)
        if (access->kind == WORD_FETCH && may_take_job(finder, id, access))
            ARRAY_PUSH(&finder->events[id].holds,
                       (Hold){access->position, access->position, access_start(access),
                              .address = access->address, NO_LOCK, access->node,
                              .site = (uint32_t)access->site, access->way, .writes = true});
}

void index_holds(Finder *finder) {
    for (ThreadId id = 0; id < finder->trace->threads.count; id++) {
        add_counter_takings(finder, id);
        ARRAY_SORT_BY_KEY(&finder->events[id].holds);
        Hold *holds = finder->events[id].holds.at;
        for (size_t i = 0; i < finder->events[id].holds.count; i++) {
            uint32_t around = (uint32_t)i;
            while (around && holds[around - 1].released <= holds[i].taken)
                around = holds[around - 1].reach > holds[i].taken ? holds[around - 1].around : 0;
            holds[i].around = around;
            holds[i].reach = MAX(holds[i].released, around ? holds[around - 1].reach : 0);
        }
    }
}

const Hold *hold_at(const Finder *finder, Point point, const Hold *inner) {
    const Hold *holds = finder->events[point.thread].holds.at;
    size_t next = inner ? inner->around : 0;
    if (!inner)
        BISECT(next, i, 0, finder->events[point.thread].holds.count, holds[i].taken < point.position);
    for (; next && holds[next - 1].reach >= point.position; next = holds[next - 1].around)
        if (holds[next - 1].released >= point.position)
            return &holds[next - 1];
    return NULL;
}

const Hold *next_hold(const Finder *finder, Point point) {
    const ThreadEvents *own = &finder->events[point.thread];
    size_t next;
    BISECT(next, i, 0, own->holds.count, own->holds.at[i].taken < point.position);
    return next < own->holds.count ? &own->holds.at[next] : NULL;
}
