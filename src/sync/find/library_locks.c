/* A call of a known function names the kind of a lock, and its first atomic access names the lock. Whether a
 * try succeeded is not in the trace, but it did if the same thread goes on to release the lock. */
#include "sync/find/finder.h"

enum { SPINS_FROM_INSTRS = 200 }; /* in a call that takes a lock */

typedef struct {
    size_t use;
    const Operation *taking;
} Holding;

typedef struct {
    Finder *finder;
    ThreadId id;
    const Thread *thread;
    ThreadSync *own;
    Map *retried; /* stacks where a failed try led to another */
    size_t next_event, next_wake;
    ARRAY(Holding) held;
} Follower;

/* What each function does: the kind of its lock, and how it takes it. */
static const struct {
    LockKind kind;
    bool takes, is_try, shared;
} ROLES[PRIMITIVE_COUNT] = {
    [PRIMITIVE_LOCK] = {LOCK_MUTEX, true},
    [PRIMITIVE_TRY_LOCK] = {LOCK_MUTEX, true, true},
    [PRIMITIVE_QUEUE_LOCK] = {LOCK_MUTEX, true},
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

static NodeId node_of(const Follower *follower, const Operation *operation) {
    return follower->finder->sync->code->threads[follower->id].nodes[operation->node];
}

/* musl's semaphore may be met at its count of waiters, and LLVM's queue at its head or its tail: each is
 * either half of eight bytes. LLVM's first atomic access may only set the lock up. */
static LockId lock_of(const Follower *follower, const Operation *operation) {
    const LockKind kind = ROLES[operation->primitive].kind;
    const NodeId node = node_of(follower, operation);
    const bool is_queue =
        operation->primitive == PRIMITIVE_QUEUE_LOCK && node != ROOT_NODE &&
        !text_starts_with(node_function(follower->finder->sync->code, node)->module, "libgomp");
    const uint64_t address = is_queue ? operation->last_address : operation->address;
    return lock_at(follower->finder, follower->id,
                   address & (is_queue || kind == LOCK_SEMAPHORE ? ~UINT64_C(7) : UINT64_MAX), kind);
}

static Use *add_use(const Follower *follower, const Operation *operation, LockId lock, uint64_t asked,
                    uint64_t taken) {
    const NodeId node = follower->finder->sync->code->nodes.at[node_of(follower, operation)].parent;
    ARRAY_PUSH(&follower->own->uses,
               (Use){asked, taken, taken, 0, lock, node, .shared = ROLES[operation->primitive].shared});
    return ARRAY_LAST(&follower->own->uses);
}

static void add_hold(const Follower *follower, const Use *use, const Operation *taking,
                     const Operation *releasing) {
    Finder *finder = follower->finder;
    const CallWay *calls = finder->traffic->threads[follower->id].calls;
    if (!calls)
        return;
    const Operation *all = thread_code_of(finder, follower->id)->operations.at;
    const CallWay *in = &calls[taking - all], *out = &calls[releasing - all];
    const bool goes_on = releasing->primitive == PRIMITIVE_CONDITION_WAIT;
    ARRAY_PUSH(&finder->events[follower->id].holds,
               (Hold){use->taken,
                      use->released,
                      use->asked,
                      .address = finder->sync->locks.at[use->lock].address,
                      use->lock,
                      use->node,
                      .site = in->site,
                      {in->way.in, goes_on ? 0 : out->way.out},
                      taking->primitive == PRIMITIVE_CONDITION_WAIT,
                      taking == releasing || in->shared_stores != out->shared_stores});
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

/* Gives the futex waits within the call to a use, or those on its own word to `other`. Returns the last, or
 * NULL. */
static const Event *count_waits(Follower *follower, const Operation *operation, Use *use, Use *other) {
    const uint64_t other_word = other ? follower->finder->sync->locks.at[other->lock].address : 0;
    const Event *last = NULL;
    for (const Event *wait = NULL; (wait = next_wait(follower, operation, wait)); last = wait)
        add_wait(follower->finder, follower->id, wait, other && wait->value == other_word ? other : use);
    return last;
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

/* A call may first touch another word of its lock than the one that took it did. */
static Holding *holding_near(const Follower *follower, const Operation *operation) {
    enum { LOCK_BYTES = 32 };
    Holding *near = NULL;
    for (size_t i = follower->held.count; i-- > 0;) {
        const Lock *lock =
            &follower->finder->sync->locks.at[follower->own->uses.at[follower->held.at[i].use].lock];
        if (lock->address == operation->address)
            return &follower->held.at[i];
        if (!near && lock->kind == LOCK_READ_WRITE && operation->address - lock->address < LOCK_BYTES)
            near = &follower->held.at[i];
    }
    return near;
}

static void drop_holding(Follower *follower, Holding *holding) {
    for (follower->held.count--; holding < follower->held.at + follower->held.count; holding++)
        holding[0] = holding[1];
}

static void release(Follower *follower, Holding *holding, const Operation *operation) {
    if (!holding)
        return;
    Use *use = &follower->own->uses.at[holding->use];
    use->released = MAX(use->taken, operation->position + MAX(operation->to_first, 1));
    add_hold(follower, use, holding->taking, operation);
    drop_holding(follower, holding);
}

/* A lock that is never released counts as held for no time, and a try as having failed. */
static void give_up(Follower *follower, Holding *holding) {
    if (ROLES[holding->taking->primitive].is_try)
        follower->own->uses.at[holding->use].taken = 0;
    drop_holding(follower, holding);
}

/* A try just after another lock takes the two together, as std::lock does. In a playout they are taken in
 * order of their ids, so that cannot deadlock. */
static bool join_outer(const Follower *follower, Use *try) {
    const Use *outer =
        follower->held.count ? &follower->own->uses.at[ARRAY_LAST(&follower->held)->use] : NULL;
    if (!outer || outer->taken + NEAR_INSTRS / 4 < try->asked || outer->asked == 0 ||
        outer->taken < outer->asked + 2)
        return false;
    if (try->lock < outer->lock)
        *try = (Use){outer->asked, outer->taken - 1, outer->taken - 1,     0,
                     try->lock,    try->node,        .shared = try->shared};
    return true;
}

/* A try may fail at a plain load, and is then no operation. */
static bool follows_failed_try(const Follower *follower, const Operation *operation) {
    const WordAccesses *accesses = &follower->finder->traffic->threads[follower->id].accesses;
    const Nodes *nodes = &follower->finder->sync->code->nodes;
    size_t next;
    BISECT(next, i, 0, accesses->count, accesses->at[i].position <= operation->position);
    while (next-- > 0 && accesses->at[next].position + NEAR_INSTRS > operation->position)
        if (accesses->at[next].kind == WORD_LOAD && accesses->at[next].address == operation->address &&
            nodes->at[accesses->at[next].node].parent == nodes->at[node_of(follower, operation)].parent)
            return true;
    return false;
}

/* A thread that tries again at once is waiting for the lock. */
static void take(Follower *follower, const Operation *operation, Map *taken_before) {
    const LockId lock = lock_of(follower, operation);
    uint64_t *before = map_at(taken_before, lock);
    const Use *previous = *before ? &follower->own->uses.at[*before - 1] : NULL;
    Holding *earlier = previous && previous->released == previous->taken ? holding_of(follower, lock) : NULL;
    const bool retries = earlier && ROLES[earlier->taking->primitive].is_try &&
                         operation->position - previous->taken <= NEAR_INSTRS;
    const NodeId failed_at = retries ? previous->node : ROOT_NODE;
    const uint64_t asked = retries ? previous->asked : operation->position;
    if (earlier && (ROLES[earlier->taking->primitive].is_try || !ROLES[operation->primitive].shared))
        give_up(follower, earlier);
    Use *use =
        add_use(follower, operation, lock, asked,
                operation->position + (operation->primitive == PRIMITIVE_QUEUE_LOCK ? operation->to_return
                                                                                    : operation->to_last));
    *before = follower->own->uses.count;
    const Event *wait = count_waits(follower, operation, use, NULL);
    if (wait && wait->instrs > use->taken) /* the kernel gave it the lock */
        use->taken = use->released = wait->instrs;
    if (follows_failed_try(follower, operation))
        *map_at(follower->retried, use->node) = 1;
    use->is_try = ROLES[operation->primitive].is_try && !retries && !wait && !join_outer(follower, use);
    if (retries)
        *map_at(follower->retried, failed_at) = 1;
    const uint64_t spins_from = retries ? asked : operation->position + operation->to_first;
    if (!ROLES[operation->primitive].is_try &&
        use->taken - spins_from > SPINS_FROM_INSTRS * (1 + (uint64_t)use->waits))
        add_spin(follower->finder, (InstrRange){follower->id, spins_from, use->taken - 1},
                 node_of(follower, operation), use);
    ARRAY_PUSH(&follower->held, (Holding){follower->own->uses.count - 1, operation});
}

/* Of tries, only the one that is released is known to be the last. */
static void add_spins_of_tries(Follower *follower, Holding *holding) {
    Use *use = holding ? &follower->own->uses.at[holding->use] : NULL;
    if (use && ROLES[holding->taking->primitive].is_try && use->taken > holding->taking->position)
        add_spin(follower->finder, (InstrRange){follower->id, use->asked, holding->taking->position},
                 use->node, use);
}

/* It releases its mutex and takes it again, which is its last atomic access. */
static void wait_on_condition(Follower *follower, const Operation *operation) {
    const uint64_t known =
        map_get(&follower->finder->lock_ids, key_in(follower->finder, follower->id, operation->last_address));
    Holding *holding = known ? holding_of(follower, (LockId)(known - 1)) : NULL;
    holding = holding ? holding : holding_of(follower, NO_LOCK);
    const uint64_t end = operation->position + operation->to_last;
    Use *wait = add_use(follower, operation, lock_of(follower, operation), operation->position, end);
    if (!holding) {
        count_waits(follower, operation, wait, NULL);
        return;
    }
    const LockId mutex = follower->own->uses.at[holding->use].lock;
    release(follower, holding, operation);
    Use *again = add_use(follower, operation, mutex, end - 1, end);
    count_waits(follower, operation, again - 1, again);
    ARRAY_PUSH(&follower->held, (Holding){follower->own->uses.count - 1, operation});
}

static void wait_for_count(Follower *follower, const Operation *operation) {
    const bool is_barrier = operation->primitive == PRIMITIVE_BARRIER;
    const LockId lock = lock_of(follower, operation);
    const uint64_t end = operation->position + (is_barrier ? operation->to_return : operation->to_last);
    Use *use = add_use(follower, operation, lock, operation->position, end);
    const Event *wait = count_waits(follower, operation, use, NULL);
    if (!is_barrier && wait && wait->flags & CALL_TIMED_OUT)
        return;
    ARRAY_PUSH(&follower->finder->ops.at[lock],
               (SyncOp){is_barrier ? operation->position + operation->to_first : end, end, follower->id});
    if (!is_barrier)
        add_hold(follower, use, operation, operation);
}

static void follow_operation(Follower *follower, const Operation *operation, Map *taken_before) {
    const Primitive primitive = operation->primitive;
    if (primitive == PRIMITIVE_CONDITION_SIGNAL) {
        /* It may wait for the condition's inner lock, or for earlier waiters to leave. That is no order that
         * the program needs. */
        for (const Event *wait = NULL; (wait = next_wait(follower, operation, wait));)
            *lock_of_wait(follower->finder, follower->id, wait) = INNER_LOCK;
    } else if (primitive == PRIMITIVE_UNLOCK || primitive == PRIMITIVE_READ_WRITE_UNLOCK ||
               primitive == PRIMITIVE_PLAIN_UNLOCK) {
        Holding *holding = holding_near(follower, operation);
        holding = holding || primitive != PRIMITIVE_PLAIN_UNLOCK ? holding : holding_of(follower, NO_LOCK);
        add_spins_of_tries(follower, holding);
        release(follower, holding, operation);
    } else if (!operation->address) {
        return;
    } else if (primitive == PRIMITIVE_CONDITION_WAIT) {
        wait_on_condition(follower, operation);
    } else if (primitive == PRIMITIVE_SEMAPHORE_WAIT || primitive == PRIMITIVE_BARRIER) {
        wait_for_count(follower, operation);
    } else if (primitive == PRIMITIVE_SEMAPHORE_POST) {
        const LockId lock = lock_of(follower, operation);
        ARRAY_PUSH(&follower->finder->ops.at[lock],
                   (SyncOp){operation->position + operation->to_first, 0, follower->id});
    } else if (ROLES[primitive].takes) {
        take(follower, operation, taken_before);
    }
}

/* With priority inheritance the kernel alone releases a lock that others wait for, and that is no operation.
 */
static void release_by_kernel(Follower *follower, uint64_t until) {
    const History *history = &follower->thread->history;
    for (; follower->next_wake < history->events.count &&
           history->events.at[follower->next_wake].instrs <= until;
         follower->next_wake++) {
        const Event *call = &history->events.at[follower->next_wake];
        if (!follower->held.count || !event_is_futex(call) || !(call->flags & CALL_FUTEX_WAKE))
            continue;
        Holding *holding = holding_near(follower, &(Operation){.address = call->value});
        Use *use = holding ? &follower->own->uses.at[holding->use] : NULL;
        if (!use || !lock_is(follower->finder->sync, use->lock, LOCK_MUTEX) ||
            call->instrs <= holding->taking->position + holding->taking->to_return)
            continue;
        use->released = call->instrs;
        add_hold(follower, use, holding->taking, holding->taking);
        drop_holding(follower, holding);
    }
}

void find_library_locks(Finder *finder) {
    Map retried = {0};
    for (ThreadId id = 0; id < finder->trace->threads.count; id++) {
        Follower follower = {finder, id, &finder->trace->threads.at[id], &finder->sync->threads[id],
                             &retried};
        Map taken_before = {0}; /* by lock: its latest use, plus 1 */
        ARRAY_EACH (operation, &thread_code_of(finder, id)->operations) {
            release_by_kernel(&follower, operation->position);
            follow_operation(&follower, operation, &taken_before);
        }
        release_by_kernel(&follower, UINT64_MAX);
        while (follower.held.count)
            give_up(&follower, ARRAY_LAST(&follower.held));
        ARRAY_FREE(&follower.held);
        map_free(&taken_before);
        size_t kept = 0;
        ARRAY_EACH (use, &follower.own->uses)
            if (use->taken)
                follower.own->uses.at[kept++] = *use;
        follower.own->uses.count = kept;
    }
    for (ThreadId id = 0; retried.count && id < finder->trace->threads.count; id++)
        ARRAY_EACH (use, &finder->sync->threads[id].uses)
            use->is_try = use->is_try && !map_get(&retried, use->node);
    map_free(&retried);
}
