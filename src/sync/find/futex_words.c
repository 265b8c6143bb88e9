/* A word that is waited on and never woken by a call is a join's, and no lock. */
#include "sync/find/finder.h"

void find_futex_words(Finder *finder) {
    const Code *code = finder->sync->code;
    Map woken = {0};
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        ARRAY_EACH (event, &finder->trace->threads.at[id].history.events)
            if (event_is_futex(event) && !(event->flags & CALL_FUTEX_WAIT))
                *map_at(&woken, key_in(finder, id, event->value)) = 1;
    for (ThreadId id = 0; id < finder->trace->threads.count; id++) {
        ThreadSync *own = &finder->sync->threads[id];
        ARRAY_EACH (event, &finder->trace->threads.at[id].history.events) {
            if (!event_is_futex(event) || !(event->flags & CALL_FUTEX_WAIT) ||
                *lock_of_wait(finder, id, event) || !map_get(&woken, key_in(finder, id, event->value)))
                continue;
            const LockId lock = lock_at(finder, id, event->value, LOCK_FUTEX);
            finder->sync->locks.at[lock].hand_made = true;
            ARRAY_PUSH(&own->uses, (Use){event->instrs - (event->instrs > 0), event->instrs, event->instrs, 0,
                                         lock, code ? node_of_event(code, id, event) : ROOT_NODE});
            add_wait(finder, id, event, ARRAY_LAST(&own->uses));
        }
    }
    map_free(&woken);
}
