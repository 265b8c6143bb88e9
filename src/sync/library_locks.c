/* A call of a known function names the kind of a lock, and its first atomic access names the lock. Whether a
 * try succeeded is not in the trace, but it did if the same thread goes on to release the lock. */
#include "sync/finder.h"

#include <stdlib.h>

enum {
    SIGNAL_FOLLOWS_INSTRS = 200
}; /* a signal this soon after a release belongs to what was done under the lock */

typedef struct {
    size_t use;
    bool is_try, signalled;
} Holding;

typedef struct {
    Finder *finder;
    ThreadId id;
    const Thread *thread;
    ThreadSync *own;
    size_t next_event;
    ARRAY(Holding) held;
    size_t last_section; /* the use that was released last, plus 1 */
    bool last_signalled;
} Follower;

/* What each function does: the kind of its lock, and how it takes it. */
static const struct {
    LockKind kind;
    bool takes, is_try, shared;
} ROLES[PRIMITIVE_COUNT] = {
    [PRIMITIVE_LOCK] = {LOCK_MUTEX, true},
    [PRIMITIVE_TRY_LOCK] = {LOCK_MUTEX, true, true},
    [PRIMITIVE_UNLOCK] = {LOCK_MUTEX},
    [PRIMITIVE_READ_LOCK] = {LOCK_READ_WRITE, true, false, true},
    [PRIMITIVE_TRY_READ_LOCK] = {LOCK_READ_WRITE, true, true, true},
    [PRIMITIVE_WRITE_LOCK] = {LOCK_READ_WRITE, true},
    [PRIMITIVE_TRY_WRITE_LOCK] = {LOCK_READ_WRITE, true, true},
    [PRIMITIVE_READ_WRITE_UNLOCK] = {LOCK_READ_WRITE},
    [PRIMITIVE_CONDITION_WAIT] = {LOCK_CONDITION},
    [PRIMITIVE_SEMAPHORE_WAIT] = {LOCK_SEMAPHORE},
    [PRIMITIVE_SEMAPHORE_POST] = {LOCK_SEMAPHORE},
    [PRIMITIVE_BARRIER] = {LOCK_BARRIER},
};

/* musl's semaphore may be met at its count of waiters, in the second half of its word. */
static LockId lock_of(const Follower *follower, const Operation *operation) {
    const LockKind kind = ROLES[operation->primitive].kind;
    return lock_at(follower->finder, follower->id,
                   operation->address & (kind == LOCK_SEMAPHORE ? ~UINT64_C(7) : UINT64_MAX), kind);
}

static size_t add_use(const Follower *follower, const Operation *operation, LockId lock, uint64_t asked,
                      uint64_t taken) {
    const Code *code = follower->finder->sync->code;
    const NodeId node = code->nodes.at[code->threads[follower->id].nodes[operation->node]].parent;
    ARRAY_PUSH(&follower->own->uses,
               (Use){asked, taken, taken, 0, lock, node, .shared = ROLES[operation->primitive].shared});
    return follower->own->uses.count - 1;
}

/* The call's first futex wait, or its next after `wait`; NULL after the last. */
static const Event *next_wait(Follower *follower, const Operation *operation, const Event *wait) {
    const History *history = &follower->thread->history;
    GALLOP(follower->next_event, i, follower->next_event, history->events.count,
           history->events.at[i].instrs <= operation->position);
    for (size_t i = wait ? (size_t)(wait - history->events.at) + 1 : follower->next_event;
         i < history->events.count &&
         history->events.at[i].instrs <= operation->position + operation->to_return;
         i++)
        if (history->events.at[i].kind == EVENT_CALL && history->events.at[i].flags & CALL_FUTEX_WAIT)
            return &history->events.at[i];
    return NULL;
}

/* Gives the futex waits within the call to a use, or those on its own word to `other`. True if the last timed
 * out. */
static bool count_waits(Follower *follower, const Operation *operation, Use *use, Use *other) {
    const uint64_t other_word = other ? follower->finder->sync->locks.at[other->lock].address : 0;
    bool timed_out = false;
    for (const Event *wait = NULL; (wait = next_wait(follower, operation, wait));) {
        add_wait(follower->finder, follower->id, wait, other && wait->value == other_word ? other : use);
        timed_out = wait->flags & CALL_TIMED_OUT;
    }
    return timed_out;
}

/* The innermost hold of the lock, or with NO_LOCK of any mutex; NULL if there is none. */
static Holding *holding_of(const Follower *follower, LockId lock) {
    for (size_t i = follower->held.count; i-- > 0;) {
        const LockId held = follower->own->uses.at[follower->held.at[i].use].lock;
        if (lock == NO_LOCK ? follower->finder->sync->locks.at[held].kind == LOCK_MUTEX : held == lock)
            return &follower->held.at[i];
    }
    return NULL;
}

/* A section under a mutex gives something if a condition is signalled for it, and otherwise may take it. */
static void settle_section(Follower *follower) {
    const Use *use = follower->last_section ? &follower->own->uses.at[follower->last_section - 1] : NULL;
    if (use && follower->last_signalled)
        add_sync_op(follower->finder, SYNC_POST, use->lock, (Point){follower->id, use->released}, 0);
    follower->last_section = 0;
}

static void drop_holding(Follower *follower, Holding *holding) {
    for (follower->held.count--; holding < follower->held.at + follower->held.count; holding++)
        holding[0] = holding[1];
}

static void release(Follower *follower, Holding *holding, uint64_t position) {
    if (!holding)
        return;
    settle_section(follower);
    follower->own->uses.at[holding->use].released = position;
    follower->last_section = holding->use + 1;
    follower->last_signalled = holding->signalled;
    drop_holding(follower, holding);
}

/* A lock that is never released counts as held for no time, and a try as having failed. */
static void give_up(Follower *follower, Holding *holding) {
    if (holding->is_try)
        follower->own->uses.at[holding->use].taken = 0;
    drop_holding(follower, holding);
}

static void take(Follower *follower, const Operation *operation) {
    enum { MOST_HELD = 256 };
    const LockId lock = lock_of(follower, operation);
    Holding *earlier = holding_of(follower, lock);
    if (earlier && (earlier->is_try || !ROLES[operation->primitive].shared))
        give_up(follower, earlier);
    if (follower->held.count == MOST_HELD)
        give_up(follower, follower->held.at);
    const size_t use =
        add_use(follower, operation, lock, operation->position, operation->position + operation->to_last);
    count_waits(follower, operation, &follower->own->uses.at[use], NULL);
    ARRAY_PUSH(&follower->held, (Holding){use, ROLES[operation->primitive].is_try});
}

/* It releases its mutex and takes it again, which is its last atomic access. */
static void wait_on_condition(Follower *follower, const Operation *operation) {
    const uint64_t known =
        map_get(&follower->finder->lock_ids,
                word_key(follower->finder->processes[follower->id], operation->last_address));
    Holding *holding = known ? holding_of(follower, (LockId)(known - 1)) : NULL;
    holding = holding ? holding : holding_of(follower, NO_LOCK);
    const uint64_t end = operation->position + operation->to_last;
    const size_t wait = add_use(follower, operation, lock_of(follower, operation), operation->position, end);
    if (!holding) {
        count_waits(follower, operation, &follower->own->uses.at[wait], NULL);
        return;
    }
    const LockId mutex = follower->own->uses.at[holding->use].lock;
    release(follower, holding, operation->position + operation->to_first);
    const size_t again = add_use(follower, operation, mutex, end - 1, end);
    count_waits(follower, operation, &follower->own->uses.at[wait], &follower->own->uses.at[again]);
    ARRAY_PUSH(&follower->held, (Holding){again});
}

/* A signal may wait for the condition's inner lock, or for earlier waiters to leave. That is the library's
 * business, and no order that the program needs. */
static void signal_condition(Follower *follower, const Operation *operation) {
    for (const Event *wait = NULL; (wait = next_wait(follower, operation, wait));)
        *lock_of_wait(follower->finder, follower->id, wait) = INNER_LOCK;
    Holding *holding = holding_of(follower, NO_LOCK);
    if (holding)
        holding->signalled = true;
    else if (follower->last_section)
        follower->last_signalled |=
            operation->position - follower->own->uses.at[follower->last_section - 1].released <=
            SIGNAL_FOLLOWS_INSTRS;
}

static void wait_for_count(Follower *follower, const Operation *operation) {
    const bool is_barrier = operation->primitive == PRIMITIVE_BARRIER;
    const LockId lock = lock_of(follower, operation);
    const uint64_t end = operation->position + (is_barrier ? operation->to_return : operation->to_last);
    const size_t use = add_use(follower, operation, lock, operation->position, end);
    const bool timed_out = count_waits(follower, operation, &follower->own->uses.at[use], NULL);
    if (is_barrier)
        add_sync_op(follower->finder, SYNC_ARRIVE, lock,
                    (Point){follower->id, operation->position + operation->to_first}, end);
    else if (!timed_out)
        add_sync_op(follower->finder, SYNC_TAKE, lock, (Point){follower->id, end}, 0);
}

static void follow_operation(Follower *follower, const Operation *operation) {
    const uint64_t first_access = operation->position + operation->to_first;
    if (operation->primitive == PRIMITIVE_CONDITION_SIGNAL)
        signal_condition(follower, operation);
    if (operation->primitive == PRIMITIVE_SPIN_UNLOCK)
        release(follower, holding_of(follower, NO_LOCK), operation->position + 1);
    if (!operation->address)
        return;
    switch (operation->primitive) {
    case PRIMITIVE_UNLOCK:
    case PRIMITIVE_READ_WRITE_UNLOCK:
        release(follower, holding_of(follower, lock_of(follower, operation)), first_access);
        break;
    case PRIMITIVE_CONDITION_WAIT: wait_on_condition(follower, operation); break;
    case PRIMITIVE_SEMAPHORE_WAIT:
    case PRIMITIVE_BARRIER: wait_for_count(follower, operation); break;
    case PRIMITIVE_SEMAPHORE_POST:
        add_sync_op(follower->finder, SYNC_POST, lock_of(follower, operation),
                    (Point){follower->id, first_access}, 0);
        break;
    default:
        if (ROLES[operation->primitive].takes)
            take(follower, operation);
    }
}

static void follow_thread(Finder *finder, ThreadId id) {
    Follower follower = {finder, id, &finder->trace->threads.at[id], &finder->sync->threads[id]};
    ARRAY_EACH (operation, &thread_code_of(finder, id)->operations)
        follow_operation(&follower, operation);
    settle_section(&follower);
    while (follower.held.count)
        give_up(&follower, ARRAY_LAST(&follower.held));
    ARRAY_FREE(&follower.held);
    size_t kept = 0;
    ARRAY_EACH (use, &follower.own->uses)
        if (use->taken)
            follower.own->uses.at[kept++] = *use;
    follower.own->uses.count = kept;
}

/* A mutex has no other ops until it has givings. */
static bool has_givers(const Finder *finder, LockId lock) {
    return finder->sync->locks.at[lock].kind == LOCK_MUTEX && finder->ops.at[lock].count;
}

/* Where some threads signal a condition under a mutex, the sections of those that never do take what they
 * gave. That orders them even if the condition was already true and nobody waited. */
static void add_takers(Finder *finder) {
    Sync *sync = finder->sync;
    Map givers = {0};
    for (LockId lock = 0; lock < sync->locks.count; lock++)
        if (has_givers(finder, lock))
            ARRAY_EACH (op, &finder->ops.at[lock])
                *map_at(&givers, (uint64_t)op->thread << 32 | lock) = 1;
    for (ThreadId id = 0; givers.count && id < finder->trace->threads.count; id++) {
        ARRAY_EACH (use, &sync->threads[id].uses) {
            const bool goes_on_waiting = use != ARRAY_LAST(&sync->threads[id].uses) &&
                                         use[1].asked < use->released &&
                                         sync->locks.at[use[1].lock].kind == LOCK_CONDITION;
            if (has_givers(finder, use->lock) && !goes_on_waiting &&
                !map_get(&givers, (uint64_t)id << 32 | use->lock))
                add_sync_op(finder, SYNC_TAKE, use->lock, (Point){id, use->taken}, 0);
        }
    }
    map_free(&givers);
}

void find_library_locks(Finder *finder) {
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        follow_thread(finder, id);
    add_takers(finder);
}
