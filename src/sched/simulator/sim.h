/* The state of the synthetic scheduler, shared by its parts:
 *
 *   rules.c   the rules of docs/scheduling.md, a function for each
 *   queue.c   a core's queue
 *   synthetic.c   the clock, which skips to the next turn that can change anything
 *   apart.c      stretches in which no core can affect another, played core by core
 *
 * Ticks here count from 1, as in the rules; slices count from 0. */
#pragma once

#include "base/tournament.h"
#include "sched/builder.h"
#include "sync/play/placement.h"

typedef int64_t Tick;

typedef struct {
    const Thread *source;
    uint64_t position, quantum_use, timeout_us;
    uint64_t next_stop; /* the position of its next event, or its end; 0 until it has run */
    size_t next_event;
    size_t sighting;            /* of the last timestamp read */
    size_t call_start_sighting; /* of the timestamp that the latest call is timed from */
    size_t read_ahead_sighting;
    Tick wake;           /* 0: not blocked */
    Tick block_on_sight; /* starts parked: how long, from when a running clock first looks at it */
    Tick left_core, ready;
    ThreadId target;
    uint32_t queued_on;  /* or NO_CORE */
    uint32_t heap_place; /* there, while it is asleep */
    int64_t rank;        /* there */
    bool asleep;         /* it is in that queue's `asleep` */
    Arrival arrival;
    bool parked, pardon, ended, in_kernel, called, may_block;
} SimThread;

/* A queue is in order of rank, and then of serial: when a thread was queued, and below that its ThreadId. */
typedef struct {
    int64_t rank;
    uint64_t serial;
} Queued;
typedef ARRAY(Queued) Heap;

/* How far a take came. */
typedef struct {
    Queued reached;
    uint64_t epoch;
} Passing;

typedef struct {
    ARRAY(Queued) awake; /* those that a take has to look at: in order, from `first` on */
    size_t first;
    Heap asleep;             /* the others, with their wake times in place of their ranks */
    uint64_t epoch;          /* counts queuings and takes */
    ARRAY(Passing) passings; /* that may have moved those; no rank is higher than the one before */
} Queue;

static inline size_t queue_length(const Queue *queue) {
    return queue->awake.count - queue->first + queue->asleep.count;
}

typedef struct {
    Queue queue;
    ThreadId current;
    uint64_t tries;
    bool steals_first;                   /* its first turn is a try to steal */
    bool passed_blocked, passed_limited; /* in its last take for itself, and by any taker */
    Tick own_opening;  /* the earliest tick at which a take for itself could change anything */
    Tick stopped_at;   /* 0 while it runs */
    Tick trying_since; /* 0 unless it is idle with an empty queue; its tries from then are not counted yet */
} SimCore;

typedef struct {
    uint64_t quantum_instrs, blocking_switch_us, syscall_switch_us, block_max_us, steal_period;
    double ticks_per_us, block_scale, stop_fraction;
    Tick migration_threshold, rebalance_period;
    uint32_t stop_at_threads, layout_seed;
    bool order_time, direct_switches, quantum_is_time;
} SimSettings;

typedef struct {
    SimSettings settings;
    Placement placement;
    Schedule *schedule;
    SimThread *threads;
    SimCore *cores;
    uint32_t core_count, live_threads;
    Map thread_of_tid; /* workload and tid -> the first such thread, plus 1 */
    uint32_t *holders; /* by workload: the cores that it holds */
    uint32_t stopped_cores;
    uint64_t slice_limit;
    bool has_hand_offs; /* or parking, that the knobs honour */
    bool apart;         /* this is a copy that plays one core on its own, and leaves alone what cores share */
    Heap passed;        /* scratch for a take */

    Tick now;            /* 0 during set-up */
    uint32_t turn;       /* the core whose turn it is */
    Tick rebalanced;     /* 0 until the first pick */
    Tournament turns;    /* by core: its next turn that is certain to matter */
    Tournament openings; /* by core: the earliest clock at which a look at its queue could change anything */
    Tournament loot;     /* the same for idle thieves; only kept if threads are bound */
    ARRAY(uint64_t) triers; /* cores with `trying_since`, sorted by when in the period they really try */
    uint64_t *idle_cores;   /* a bit each */
} Sim;

/* rules.c */
void sim_set_up(Sim *sim);
/* Plays the turn of core `sim->turn`. Returns the ticks for which it then runs undisturbed; 0 if it idles. */
uint64_t sim_take_turn(Sim *sim);
size_t sim_queue_cap(const Sim *sim);

/* queue.c */
#define REBALANCER UINT32_MAX
/* Its priority, and then its recorded time if that counts. */
int64_t sim_rank(const Sim *sim, ThreadId id);
void queue_add(Sim *sim, uint32_t core, ThreadId id);
void queue_remove(Sim *sim, ThreadId id);
/* `taker` is a core, or REBALANCER. */
ThreadId queue_take(Sim *sim, uint32_t core, uint32_t taker);
/* For a thread that is queued, when another ends its parking. */
void queue_unblock(Sim *sim, ThreadId id);
void queue_free(Queue *queue);
void sim_unblock(const Sim *sim, SimThread *thread);

/* synthetic.c: to be told of every change to a queue or to a thread in it. */
void sim_queue_changed(Sim *sim, uint32_t index);

/* apart.c: plays every turn before some tick, which is at most `limit`; or none, if that would be before
 * `least_end`. */
void sim_play_apart(Sim *sim, Tick least_end, Tick limit, Task *task);
