/* The state of the synthetic scheduler, shared by its three parts:
 *
 *   rules.c   the rules of docs/scheduling.md, a function for each
 *   queue.c   a core's queue
 *   synthetic.c   the clock, which skips to the next turn that can change anything
 *
 * Ticks here count from 1, as in the rules; slices count from 0. */
#pragma once

#include "base/tournament.h"
#include "sched/builder.h"

typedef int64_t Tick;

typedef struct {
    const Thread *source;
    uint64_t position, quantum_use, timeout_us;
    size_t next_event;
    size_t sighting;            /* of the last timestamp read */
    size_t call_start_sighting; /* of the timestamp that the latest call is timed from */
    size_t read_ahead_sighting;
    Tick wake;           /* 0: not blocked */
    Tick block_on_sight; /* starts parked: how long, from when a running clock first looks at it */
    Tick left_core, ready;
    ThreadId target;
    uint32_t queued_on; /* or NO_CORE */
    Arrival arrival;
    bool parked, pardon, ended, in_kernel, called, may_block;
} SimThread;

typedef struct {
    int64_t rank;
    ThreadId thread;
} Queued;

typedef ARRAY(Queued) Queue; /* by rank, then by when they were queued */

typedef struct {
    Queue queue;
    ThreadId current;
    uint64_t tries;
    bool steals_first; /* its first turn is a try to steal */
    Tick trying_since; /* 0 unless it is idle with an empty queue; its tries from then are not counted yet */
} SimCore;

typedef struct {
    uint64_t quantum_instrs, blocking_switch_us, syscall_switch_us, block_max_us, steal_period;
    double ticks_per_us, block_scale;
    Tick migration_threshold, rebalance_period;
    bool order_time, direct_switches;
} SimSettings;

typedef struct {
    SimSettings settings;
    Schedule *schedule;
    SimThread *threads;
    SimCore *cores;
    uint32_t core_count, live_threads;
    Map thread_of_tid;  /* workload and tid -> the first such thread, plus 1 */
    uint64_t *requeued; /* a bit for each thread, all clear between uses */

    Tick now;            /* 0 during set-up */
    uint32_t turn;       /* the core whose turn it is */
    Tick rebalanced;     /* 0 until the first pick */
    Tournament turns;    /* by core: its next turn that is certain to matter */
    Tournament openings; /* by core: the earliest clock at which a look at its queue could change anything */
    ARRAY(uint64_t) triers; /* cores with `trying_since`, sorted by when in the period they really try */
    uint64_t *idle_cores;   /* a bit each */
} Sim;

/* rules.c */
void sim_set_up(Sim *sim);
/* Plays the turn of core `sim->turn`. Returns the ticks for which it then runs undisturbed; 0 if it idles. */
uint64_t sim_take_turn(Sim *sim);
size_t sim_queue_cap(const Sim *sim);

/* queue.c */
typedef enum { TAKE_FOR_OWNER, TAKE_FOR_THIEF, TAKE_FOR_REBALANCE } Taker;
void queue_add(Sim *sim, uint32_t core, ThreadId id);
void queue_remove(Sim *sim, ThreadId id);
ThreadId queue_take(Sim *sim, uint32_t core, Taker taker);
void sim_unblock(const Sim *sim, SimThread *thread);

/* synthetic.c: to be told of every change to a queue or to a thread in it. */
void sim_queue_changed(Sim *sim, uint32_t core);
