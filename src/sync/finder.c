#include "sync/finder.h"

#include <string.h>

LockId lock_at(Finder *finder, ThreadId thread, uint64_t address, LockKind kind) {
    /* Memory may serve as one kind of lock and later as another. */
    uint64_t *id =
        map_at(&finder->lock_ids, word_key(finder->processes[thread], address) ^ (uint64_t)kind << 45);
    if (!*id) {
        ARRAY_PUSH(&finder->sync->locks, (Lock){address, thread, kind});
        ARRAY_PUSH(&finder->ops, (SyncOps){0});
        *id = finder->sync->locks.count;
    }
    return (LockId)(*id - 1);
}

void add_sync_op(Finder *finder, SyncOpKind kind, LockId lock, Point at, uint64_t leaves) {
    ARRAY_PUSH(&finder->ops.at[lock], (SyncOp){at.position, leaves, at.thread, kind});
}

void add_link(Finder *finder, LinkKind kind, Point from, Point to, const Event *wait, bool certain) {
    const Thread *waiter = &finder->trace->threads.at[to.thread];
    if (from.thread == to.thread || to.position >= thread_instrs(waiter))
        return;
    const bool is_inner = wait && *lock_of_wait(finder, to.thread, wait) == INNER_LOCK;
    const LockId lock = wait && !is_inner ? *lock_of_wait(finder, to.thread, wait) - 1 : NO_LOCK;
    const bool times_tell = waiter->times_real && waiter->version >= VERSION_BOTH_TIMESTAMPS;
    ARRAY_PUSH(&finder->sync->threads[to.thread].links,
               (Link){to.position, from.position, to.thread, from.thread, lock, (uint8_t)kind,
                      certain && times_tell,
                      is_inner || (lock != NO_LOCK && lock_is_held(finder->sync->locks.at[lock].kind))});
}

void add_wait(Finder *finder, ThreadId thread, const Event *wait, Use *use) {
    const int64_t latency_us = call_latency_us(&finder->trace->threads.at[thread], wait);
    *lock_of_wait(finder, thread, wait) = use->lock + 1;
    use->waits += !(wait->flags & CALL_FAILED) || wait->flags & CALL_TIMED_OUT;
    use->waited_us += (uint64_t)MAX(latency_us, 0);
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
