/* What the steps that build a Sync share. They run in the order that they are declared in. */
#pragma once

#include "base/sort.h"
#include "sync/sync.h"

typedef struct {
    ThreadId thread;
    uint64_t position;
} Point;

/* Things that threads do to one object, which the gates will count. */
typedef enum {
    SYNC_POST,
    SYNC_TAKE,     /* one that was given: the instruction before the position needs it */
    SYNC_TAKE_ALL, /* that had been given by then */
    SYNC_ARRIVE,
} SyncOpKind;

typedef struct {
    uint64_t position, leaves; /* the second for an arrival: where the thread goes on */
    ThreadId thread;
    SyncOpKind kind;
} SyncOp;

typedef ARRAY(SyncOp) SyncOps;

typedef struct {
    const Event *event;
} EventRef;

typedef ARRAY(EventRef) Events;

#define INNER_LOCK UINT32_MAX

typedef struct {
    Events not_futex;
    Events unexplained; /* successful waits that no wake ended */
    LockId *locks; /* by event: what a futex wait was on, plus 1; or INNER_LOCK for one of a library's own */
} ThreadEvents;

typedef struct {
    Sync *sync;
    const Trace *trace;
    uint32_t *processes;  /* by thread: a number for each workload and pid */
    ThreadEvents *events; /* by thread */
    Map lock_ids;         /* by word_key(), plus 1 */
    ARRAY(SyncOps) ops;   /* by lock */
    uint64_t unlinked_waits, woken_waits;
} Finder;

/* library_locks.c: the locks that calls of known functions show. */
void find_library_locks(Finder *finder);
/* hand_made.c: the other futex words, by their atomic instructions. */
void find_hand_made_locks(Finder *finder);
/* wakes.c. The first half changes nothing in the finder, so it can go on beside the search for locks. The
 * second frees its result. */
typedef struct Matcher Matcher;
Matcher *match_wakes(Finder *finder);
void link_wakes(Matcher *matcher, Task *task);
/* hand_offs.c */
void find_hand_offs(Finder *finder);
/* lives.c: who started each thread, and who waited for its end. */
void find_spawns(Finder *finder);
void find_exits(Finder *finder);
/* gates.c */
void make_gates(const Finder *finder, Task *task);
/* sync_ops.c, for gates.c. Both arrays are by thread, and the first says how much room to make in the second.
 */
void count_op_gates(const Finder *finder, size_t *most);
void gate_sync_ops(const Finder *finder, Gates *gates);

/* The list has room. */
static inline void add_gate(Gates *gates, uint64_t position, GateKind kind, Gate gate) {
    gate.order = 4 * position + kind;
    gates->at[gates->count++] = gate;
}

static inline uint64_t word_key(uint32_t process, uint64_t address) {
    return address ^ (uint64_t)process << 48;
}

/* One with nothing in it if the trace has no code. */
static inline const ThreadCode *thread_code_of(const Finder *finder, ThreadId thread) {
    static const ThreadCode NO_CODE;
    return finder->sync->code ? code_of_thread(finder->sync->code, thread) : &NO_CODE;
}

/* Adds the lock if it is new. */
LockId lock_at(Finder *finder, ThreadId thread, uint64_t address, LockKind kind);
void add_sync_op(Finder *finder, SyncOpKind kind, LockId lock, Point at, uint64_t leaves);
/* `wait` is the event that the link ends, or NULL. */
void add_link(Finder *finder, LinkKind kind, Point from, Point to, const Event *wait, bool certain);
/* Counts a futex wait as part of a use. */
void add_wait(Finder *finder, ThreadId thread, const Event *wait, Use *use);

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

/* Whether a call's name is among some, each with a space on either side. */
bool call_is(const Thread *thread, const Event *event, const char *names);
