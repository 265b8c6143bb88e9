/* What the steps that build a Sync share. They run in the order that they are declared in. */
#pragma once

#include "base/sort.h"
#include "sync/find/postings.h"
#include "sync/sync.h"

/* What a thread does to a library's semaphore or barrier. */
typedef struct {
    uint64_t position; /* of a post, a taking or an arrival */
    uint64_t leaves;   /* where it goes on after the last two; 0 for a post */
    ThreadId thread;
} SyncOp;

typedef ARRAY(SyncOp) SyncOps;

typedef struct {
    const Event *event;
} EventRef;

typedef ARRAY(EventRef) Events;

/* A thread's going to a shared place: a hold of a lock or, with no length, its taking from a semaphore or a
 * counter. */
typedef struct {
    uint64_t taken, released, asked; /* positions */
    uint64_t reach;                  /* the latest release of it and those around it */
    uint64_t address;
    LockId lock; /* or NO_LOCK */
    NodeId node;
    uint32_t around; /* the place of the innermost that was on when it began, plus 1 */
    uint32_t site;
    Way way;           /* into its taking, and out of its release */
    bool resumes;      /* it goes on with the one before, after a wait on a condition */
    bool writes;       /* to shared memory */
    bool takes_no_job; /* it is an allocator's, or takes a permit */
} Hold;

/* A test of one word, repeated after each wait on a condition until it passed. */
typedef struct {
    uint64_t from, failed, passed; /* positions: before the first try, and after the last two */
    uint32_t word;                 /* its subject among the finder's words */
} ConditionWait;

#define INNER_LOCK UINT32_MAX

typedef struct {
    Events not_futex;
    Events unexplained; /* successful waits that no wake ended */
    LockId *locks; /* by event: what a futex wait was on, plus 1; or INNER_LOCK for one of a library's own */
    ARRAY(Hold) holds; /* by `taken`; none without traffic */
    ARRAY(ConditionWait) condition_waits;
    Gates gates; /* but for those of links and locks, in no order */
} ThreadEvents;

typedef struct {
    ThreadId thread;
    const WordAccess *at;
} WordUse;

typedef ARRAY(WordUse) WordUses;

typedef struct {
    Sync *sync;
    const Trace *trace;
    const Traffic *traffic;
    uint32_t *processes;       /* by thread: a number for each workload and pid */
    ThreadEvents *events;      /* by thread */
    Map lock_ids;              /* by word_key(), plus 1 */
    ARRAY(SyncOps) ops;        /* by lock */
    Postings words;            /* the traffic's accesses, by word */
    Map word_numbers;          /* by word_key(): its subject among those, plus 1 */
    ARRAY(uint8_t) word_kinds; /* by that: a bit for each WordAccessKind that it has */
    Map lock_words;      /* by word_key(): those of hand-made locks; 2 if anybody had to wait, and else 1 */
    Map wait_sites;      /* by word_key(): loads that have been seen to wait */
    Map awaited_writers; /* by the word of a ConditionWait, and below it a thread that writes there */
    Map permit_locks;    /* by LockId */
    Map doubt_ids;
    bool lacks_library_names, has_inferred_gates;
    uint64_t unlinked_waits, woken_waits;
} Finder;

/* library_locks.c: the locks that calls of known functions show. */
void find_library_locks(Finder *finder);
/* words.c */
void index_words(Finder *finder);
/* hand_made.c: the words that are used as locks. */
void find_hand_made_locks(Finder *finder);
/* holds.c */
void index_holds(Finder *finder);
/* waits.c: the loads that decide whether a thread goes on, and what they wait for. Adds to `unexplained`, by
 * thread, the loads of words that are neither that nor locks. */
void find_waits(Finder *finder, ThreadTraffic *unexplained);
/* futex_words.c: those that nothing else accounts for. */
void find_futex_words(Finder *finder);
/* wakes.c. The first half changes nothing in the finder, so it can go on beside the search for locks. The
 * second frees its result. */
typedef struct Matcher Matcher;
Matcher *match_wakes(Finder *finder);
void link_wakes(Matcher *matcher, Task *task);
/* vain_wakes.c */
void find_vain_wakes(const Finder *finder);
/* After that: whether it lies within a ConditionWait. */
bool waits_on_condition(const Finder *finder, Point point);
/* hand_offs.c */
void find_hand_offs(Finder *finder);
/* lives.c: who started each thread, and who waited for its end. */
void find_spawns(Finder *finder);
void find_exits(Finder *finder);
/* doubts.c: the exchanges that are left, from the traffic and from `unexplained`. */
void find_doubts(Finder *finder, const ThreadTraffic *unexplained);
/* channels.c: reads and polls that wait for other threads' writes. */
void find_channels(Finder *finder);
/* barriers.c: the gates of the libraries' semaphores and barriers, and of the ends of processes. */
void gate_sync_ops(Finder *finder);
/* pools/pools.c */
void find_pools(Finder *finder, Task *task);
/* gates.c */
void make_gates(const Finder *finder, Task *task);
/* settle.c: weakens inferred gates that contradict the rest, and numbers the jobs. */
void settle_gates(const Finder *finder);

static inline void add_gate(Finder *finder, Point at, GateKind kind, Gate gate) {
    gate.order = gate_order(at.position, kind);
    ARRAY_PUSH(&finder->events[at.thread].gates, gate);
}

/* One with nothing in it if the trace has no code. */
static inline const ThreadCode *thread_code_of(const Finder *finder, ThreadId thread) {
    static const ThreadCode NO_CODE;
    return finder->sync->code ? code_of_thread(finder->sync->code, thread) : &NO_CODE;
}

static inline uint64_t key_in(const Finder *finder, ThreadId thread, uint64_t address) {
    return word_key(finder->processes[thread], address);
}

static inline Bounds point_bounds(const Finder *finder, Point point, size_t *span) {
    return position_bounds(&finder->trace->threads.at[point.thread], point.position, span);
}

/* Adds the lock if it is new. */
LockId lock_at(Finder *finder, ThreadId thread, uint64_t address, LockKind kind);
/* `wait` is the event that the link ends, or NULL. */
void add_link(Finder *finder, LinkKind kind, Point from, Point to, const Event *wait, bool certain);
/* Counts a futex wait as part of a use. */
void add_wait(Finder *finder, ThreadId thread, const Event *wait, Use *use);
/* The same for all that lie between its asking and its taking, and are no other's. */
void add_waits_within(Finder *finder, ThreadId id, Use *use);
/* Counts it as part of a use, which may be NULL, after that one's futex waits. */
void add_spin(Finder *finder, InstrRange range, NodeId node, Use *use);
/* The thread's first futex call after the position, if it is near; or NULL. */
const Event *futex_call_after(const Finder *finder, Point point);

typedef ARRAY(uint64_t) Positions;

static inline bool is_barrier_arrival(const Sync *sync, const Gate *gate) {
    return gate_is_arrival(gate) && lock_is(sync, gate->lock, LOCK_BARRIER);
}

/* Of the thread's gates so far, in order. */
Positions gate_positions(const Finder *finder, ThreadId id,
                         bool (*counts)(const Sync *sync, const Gate *gate));
/* The innermost stack that both are in. */
NodeId shared_stack(const Code *code, NodeId one, NodeId other);

/* holds.c. The innermost hold that the instruction before the position is in, or after `inner` the next; NULL
 * if there is none. */
const Hold *hold_at(const Finder *finder, Point point, const Hold *inner);

/* The thread's first hold that is taken at or after the position; or NULL. */
const Hold *next_hold(const Finder *finder, Point point);
/* An atomic instruction whose result decides a branch may be the taking of a job. */
bool may_take_job(const Finder *finder, ThreadId id, const WordAccess *access);

/* doubts.c. Counts an exchange, and returns its doubt. */
uint16_t add_doubt(Finder *finder, Doubt doubt);
/* Keeps `to` after `from`: for certain if the cause is CAUSE_COUNT. */
void add_order(Finder *finder, Point from, Point to, GateCause cause, uint16_t doubt);

/* Fills `uses` with the accesses to a word, thread by thread and each in order. */
void gather_word(const Finder *finder, uint32_t word, WordUses *uses);

/* An event with its bounds, to sort by the first. */
typedef struct {
    uint64_t start_us;
    int64_t end_us;
    const Event *event;
    ThreadId thread;
    uint32_t word; /* a futex's number, for whoever numbers them */
} Call;

typedef ARRAY(Call) Calls;

static inline Call call_of(const Trace *trace, ThreadId thread, const Event *event) {
    const Bounds bounds = event_bounds(&trace->threads.at[thread], event);
    return (Call){(uint64_t)bounds.start_us, bounds.end_us, event, thread};
}

static inline LockId *lock_of_wait(const Finder *finder, ThreadId thread, const Event *wait) {
    return &finder->events[thread].locks[wait - finder->trace->threads.at[thread].history.events.at];
}
