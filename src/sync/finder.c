#include "sync/finder.h"

#include <string.h>

LockId lock_at(Finder *finder, ThreadId thread, uint64_t address, LockKind kind) {
    /* Memory may serve as one kind of lock and later as another. */
    uint64_t *id =
        map_at(&finder->lock_ids, word_key(finder->processes[thread], address) ^ (uint64_t)kind << 45);
    if (!*id) {
        ARRAY_PUSH(&finder->sync->locks, (Lock){address, thread, kind});
        *id = finder->sync->locks.count;
    }
    return (LockId)(*id - 1);
}

void add_deed(Finder *finder, DeedKind kind, LockId lock, Point at, uint64_t leaves) {
    ARRAY_PUSH(&finder->deeds, (Deed){position_time_ns(&finder->trace->threads.at[at.thread], at.position),
                                      at.position, leaves, at.thread, lock, kind});
}

static LockId *lock_of_wait(const Finder *finder, ThreadId thread, const Event *wait) {
    return &finder->event_locks[thread][wait - finder->trace->threads.at[thread].history.events.at];
}

void add_link(Finder *finder, LinkKind kind, Point from, Point to, const Event *wait, bool certain) {
    const Thread *waiter = &finder->trace->threads.at[to.thread];
    if (from.thread == to.thread || to.position >= thread_instrs(waiter))
        return;
    const LockId lock = wait ? *lock_of_wait(finder, to.thread, wait) - 1 : NO_LOCK;
    const bool times_tell = waiter->times_real && waiter->version >= VERSION_BOTH_TIMESTAMPS;
    ARRAY_PUSH(&finder->sync->threads[to.thread].links,
               (Link){to.position, from.position, to.thread, from.thread, lock, (uint8_t)kind,
                      certain && times_tell,
                      lock != NO_LOCK && lock_is_held(finder->sync->locks.at[lock].kind)});
    finder->sync->link_count++;
}

void add_wait(Finder *finder, ThreadId thread, const Event *wait, Use *use) {
    const int64_t latency_us = call_latency_us(&finder->trace->threads.at[thread], wait);
    *lock_of_wait(finder, thread, wait) = use->lock + 1;
    use->waits += !(wait->flags & CALL_FAILED) || wait->flags & CALL_TIMED_OUT;
    use->waited_us += (uint64_t)MAX(latency_us, 0);
}

static Bounds span_bounds(const Thread *thread, size_t span) {
    const int64_t start_us = thread_seen_us(thread, span),
                  end_us = thread_seen_us(thread, MIN(span + 1, thread_sightings(thread) - 1));
    return (Bounds){MAX(start_us, 0), MAX(MAX(start_us, end_us), 0)};
}

Bounds event_bounds(const Thread *thread, const Event *event) {
    return span_bounds(thread, event_span(event));
}

Bounds position_bounds(const Thread *thread, uint64_t position) {
    return span_bounds(thread, span_at_position(thread, position - (position > 0)));
}

uint64_t position_time_ns(const Thread *thread, uint64_t position) {
    const size_t span = span_at_position(thread, position - (position > 0));
    const Bounds bounds = span_bounds(thread, span);
    const uint64_t first = span_position(thread, span), instrs = span_position(thread, span + 1) - first;
    return (uint64_t)bounds.start_us * NS_PER_US +
           scale_by((uint64_t)(bounds.end_us - bounds.start_us) * NS_PER_US, position - first,
                    MAX(instrs, 1));
}

bool call_is(const Thread *thread, const Event *event, const char *names) {
    if (event->kind != EVENT_CALL || event_is_futex(event) || event->number == NO_NUMBER)
        return false;
    const char *name = syscall_known_name(thread->architecture, event->number),
               *found = name ? strstr(names, name) : NULL;
    while (found && (found[-1] != ' ' || found[strlen(name)] != ' '))
        found = strstr(found + 1, name);
    return found != NULL;
}
