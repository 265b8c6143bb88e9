/* Runs the threads through their gates on some cores, at a tick for each instruction.
 *
 * Between two ticks, each core in order takes its thread through the gates that it has come to. A thread that
 * another lets through goes on through its own at once, and then joins the back of the one queue. Then free
 * cores take threads from the queue: a thread's last core if that is free, and else the lowest. With a
 * placement, the queue is in order of priority, and a thread that has no core to go to is passed. Locks go to
 * whoever asked first. At the end of its quantum, a thread gives its core at once to one that has none.
 * Spinning, sleeps and input or output take no time. Where jobs are dealt, a pool's thread that ends one goes
 * on with the next that nobody has begun, whichever thread ran that in the recording.
 *
 * A free order of locks can deadlock. The playout then starts again with the recorded order for the locks
 * that were waited on, and as a last resort lets a thread through a gate. So it always finishes. Only the
 * moments at gates are played, so the cost follows their number. */
#pragma once

#include "sync/play/placement.h"
#include "sync/sync.h"

/* A crew's recorded shares come with its threads' waits for each other. So does any playout that deals no
 * jobs. */
typedef enum { KEEP_NO_DOUBTS, KEEP_SHARES, KEEP_ALL_DOUBTS } KeptDoubts;

typedef struct {
    uint32_t cores;
    uint64_t quantum;    /* ticks after which a thread gives way to one in the queue */
    const bool *ignored; /* by lock: a held one excludes nobody, and any other holds nobody up; may be NULL */
    uint64_t *const *paces; /* by thread: the ticks to each gate, and then to its end; NULL for a tick each */
    Placement placement;    /* borrowed */
    KeptDoubts kept;
    bool deals_jobs;
} PlayRules;

typedef enum { LEFT_BLOCKED, LEFT_PREEMPTED, LEFT_ENDED, LEFT_SPIN_OUT } Leaving;

typedef struct {
    uint64_t ready, start, end; /* ticks */
    uint64_t from;              /* the position, unless there are paces */
    ThreadId thread;
    uint32_t core;
    Leaving why;
} CoreTurn;

/* A thread goes on at a gate, after a wait or with a job that it was dealt. A point names the thread whose
 * instructions they are, which for a job may be another. */
typedef struct {
    ThreadId thread, by;
    Point at, by_point;
    const Gate *gate;
    uint64_t waited; /* ticks */
} Resumed;

/* Each may be NULL. */
typedef struct {
    void *context;
    void (*restart)(void *context); /* forget all so far */
    /* Called some while after the turn, perhaps on another thread and at the same time as the two below. */
    bool (*turn)(void *context, const CoreTurn *turn, Error *error);
    void (*resumed)(void *context, const Resumed *resumed);
    /* Only this thread runs from one position to another, and nobody waits for a lock. */
    void (*alone)(void *context, ThreadId thread, uint64_t from, uint64_t to);
} Observer;

typedef struct {
    uint64_t length;
    ThreadId last_thread, last_ran; /* to end, or NO_THREAD; and whose instructions it ended in */
    uint64_t dropped_gates;
    uint32_t ordered_locks;
} Playout;

static inline bool playout_deadlocked(const Playout *playout) {
    return playout->dropped_gates || playout->ordered_locks;
}

#define KEPT_ORDER_MEANS "the program may scale better than forecast"

bool play_out(const Sync *sync, const PlayRules *rules, const Observer *observer, Playout *result, Task *task,
              Error *error);
