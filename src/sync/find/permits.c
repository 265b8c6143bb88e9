#include "sync/find/permits.h"

/* The giving that follows a taking; or NULL. */
static const Giving *return_of(const Series *series, Point taking) {
    const Giving *all = series->givings.all.at;
    size_t next;
    BISECT(next, i, 0, series->givings.all.count,
           all[i].at.thread < taking.thread ||
               (all[i].at.thread == taking.thread && all[i].at.position <= taking.position));
    return next < series->givings.all.count && all[next].at.thread == taking.thread ? &all[next] : NULL;
}

bool passes_permits(const Series *series) {
    const Giving *latest = NULL;
    size_t takings = 0;
    ARRAY_EACH (passing, &series->passings) {
        const Giving *given = passing->takes ? return_of(series, passing->at) : latest;
        if (passing->takes && (!given || given == latest))
            return false;
        latest = given;
        takings += passing->takes;
    }
    return takings + series->first_sets_up >= series->givings.all.count &&
           series->passings.at->at.thread != ARRAY_LAST(&series->passings)->at.thread;
}

static bool starts_thread(const Series *series, const Passing *passing) {
    return passing == series->passings.at || passing[-1].at.thread != passing->at.thread;
}

static bool has_waited(const Finder *finder, const Series *series) {
    ARRAY_EACH (passing, &series->passings) {
        if (passing->failed)
            return true;
        if (starts_thread(series, passing))
            ARRAY_EACH (use, &finder->sync->threads[passing->at.thread].uses)
                if (use->lock == series->lock && use->waits)
                    return true;
    }
    return false;
}

/* A permit is held until it is given back. */
static void lengthen_uses(const Finder *finder, const Series *series, ThreadId id) {
    ARRAY_EACH (use, &finder->sync->threads[id].uses) {
        const Giving *given = use->lock == series->lock ? return_of(series, (Point){id, use->taken}) : NULL;
        if (given && !lock_is(finder->sync, use->lock, LOCK_CONDITION))
            use->released = given->at.position;
    }
}

static void mark_hold(const Finder *finder, Point taking) {
    const ThreadEvents *own = &finder->events[taking.thread];
    size_t next;
    BISECT(next, i, 0, own->holds.count, own->holds.at[i].taken <= taking.position);
    while (next-- > 0 && own->holds.at[next].released >= taking.position)
        own->holds.at[next].takes_no_job = true;
    for (next++; next > 0 && next < own->holds.count && own->holds.at[next].resumes; next--)
        own->holds.at[next - 1].takes_no_job = true;
}

bool gate_permits(Finder *finder, const Series *series, uint32_t counter, uint32_t free_at_start) {
    if (!has_waited(finder, series))
        return false;
    ARRAY_EACH (passing, &series->passings) {
        if (passing->takes)
            add_gate(finder, (Point){passing->at.thread, passing->waits_at}, GATE_AWAIT,
                     (Gate){.object = counter, free_at_start, series->lock, CAUSE_PERMIT});
        mark_hold(finder, passing->at);
        if (starts_thread(series, passing))
            lengthen_uses(finder, series, passing->at.thread);
    }
    if (series->lock != NO_LOCK)
        *map_at(&finder->permit_locks, series->lock) = 1;
    return true;
}

void free_permit_wakes(const Finder *finder) {
    for (ThreadId id = 0; finder->permit_locks.count && id < finder->trace->threads.count; id++)
        ARRAY_EACH (link, &finder->sync->threads[id].links)
            link->hands_over = link->hands_over || map_get(&finder->permit_locks, link->lock);
}
