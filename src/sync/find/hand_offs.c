/* Hand-offs name their target, and end its first parking that is not over yet. */
#include "sync/find/finder.h"

#include <stdlib.h>

/* `next` is the place to go on from among the target's events that are no futex calls. */
static void link_hand_off(Finder *finder, const Call *hand_off, ThreadId target, size_t *next) {
    const Events *events = &finder->events[target].not_futex;
    while (*next < events->count) {
        const Event *parking = events->at[(*next)++].event;
        const Bounds bounds = event_bounds(&finder->trace->threads.at[target], parking);
        if ((parking->kind != EVENT_PARK && parking->kind != EVENT_HAND_OFF) ||
            bounds.end_us < (int64_t)hand_off->start_us)
            continue;
        add_link(finder, LINK_HAND_OFF, (Point){hand_off->thread, hand_off->event->instrs},
                 (Point){target, parking->instrs}, NULL, bounds.start_us <= hand_off->end_us);
        return;
    }
}

void find_hand_offs(Finder *finder) {
    const Trace *trace = finder->trace;
    Calls hand_offs = {0};
    Map ids = {0};
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        *map_at(&ids, word_key(thread->workload, thread->history.facts.tid)) = id + 1;
        ARRAY_EACH (other, &finder->events[id].not_futex)
            if (other->event->kind == EVENT_HAND_OFF || other->event->kind == EVENT_UNPARK)
                ARRAY_PUSH(&hand_offs, call_of(trace, id, other->event));
    }
    ARRAY_SORT_BY_KEY(&hand_offs);
    size_t *next_events = NEW(size_t, trace->threads.count);
    ARRAY_EACH (hand_off, &hand_offs) {
        const uint64_t known =
            map_get(&ids, word_key(trace->threads.at[hand_off->thread].workload, hand_off->event->value));
        if (known)
            link_hand_off(finder, hand_off, (ThreadId)(known - 1), &next_events[known - 1]);
    }
    free(next_events);
    map_free(&ids);
    ARRAY_FREE(&hand_offs);
}
