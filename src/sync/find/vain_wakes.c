/* One condition may serve several purposes, so a thread is also woken for what it does not wait for. Such a
 * wake gives no order: the thread looked and waited again, or the waker never writes what it looked at. */
#include "sync/find/finder.h"

typedef enum { WAKE_UNEXPLAINED, WAKE_IN_VAIN, WAKE_NEEDED } WakeWorth;

static void judge_wakes(const Finder *finder, ThreadId id) {
    const ThreadSync *own = &finder->sync->threads[id];
    WakeWorth *worths = NEW(WakeWorth, own->links.count);
    ARRAY_SORT_BY_KEY(&finder->events[id].condition_waits);
    ARRAY_EACH (wait, &finder->events[id].condition_waits) {
        for (size_t i = first_link_from(own, wait->from);
             i < own->links.count && own->links.at[i].to_position <= wait->passed; i++) {
            const Link *link = &own->links.at[i];
            const bool is_needed = link->to_position > wait->failed &&
                                   map_get(&finder->awaited_writers, (uint64_t)wait->word << 32 | link->from);
            if (link->kind == LINK_WAKE && lock_is(finder->sync, link->lock, LOCK_CONDITION))
                worths[i] = MAX(worths[i], is_needed ? WAKE_NEEDED : WAKE_IN_VAIN);
        }
    }
    for (size_t i = 0; i < own->links.count; i++)
        own->links.at[i].hands_over |= worths[i] == WAKE_IN_VAIN;
    free(worths);
}

void find_vain_wakes(const Finder *finder) {
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        if (finder->events[id].condition_waits.count)
            judge_wakes(finder, id);
}

bool waits_on_condition(const Finder *finder, Point point) {
    const ThreadEvents *own = &finder->events[point.thread];
    size_t after;
    BISECT(after, i, 0, own->condition_waits.count, own->condition_waits.at[i].from < point.position);
    return after && own->condition_waits.at[after - 1].passed >= point.position;
}
