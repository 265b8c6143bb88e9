/* Across threads, the recording's order is known only roughly, so a gate that is inferred from it may ask for
 * what comes after it. Running the threads through their gates, with no clock and no locks, finds those: all
 * threads are stuck. The one that went on first in the recording then has its gate lowered to what there is.
 *
 * A last run numbers the jobs of pools, in the order of their taking as far as the gates allow. Until then a
 * job's gate counts the instructions up to that taking, or has UINT32_MAX if its thread takes none there. */
#include "base/tournament.h"
#include "sync/find/finder.h"
#include "sync/play/lines.h"

typedef enum { SETTLE_ORDERS, SETTLE_DOUBTS, SETTLE_JOBS } Settling;

typedef struct {
    Line line;
    uint32_t count;
} Counter;

typedef struct {
    size_t gate, span;
    bool is_stuck, is_listed; /* the second: among `stopped`, or in the tournament */
} Walker;

typedef struct {
    Sync *sync;
    Settling what;
    Walker *walkers;
    Counter *counters;
    Lines lines;
    ARRAY(ThreadId) going, stopped;
    Tournament stuck;
    uint32_t *jobs; /* by pool, so far */
} Settler;

static Gate *gate_of(const Settler *settler, ThreadId id) {
    return &settler->sync->threads[id].gates.at[settler->walkers[id].gate];
}

static void let_on(Settler *settler, ThreadId id) {
    Walker *walker = &settler->walkers[id];
    if (tournament_key(&settler->stuck, id) != NEVER) {
        tournament_set(&settler->stuck, id, NEVER);
        walker->is_listed = false;
    }
    walker->is_stuck = false;
    walker->gate++;
    ARRAY_PUSH(&settler->going, id);
}

static void walk(Settler *settler, ThreadId id) {
    Walker *walker = &settler->walkers[id];
    for (; walker->gate < settler->sync->threads[id].gates.count; walker->gate++) {
        const Gate *gate = gate_of(settler, id);
        const GateKind kind = gate_kind(gate);
        Counter *counter =
            kind == GATE_SIGNAL || kind == GATE_AWAIT ? &settler->counters[gate->object] : NULL;
        const bool waits = kind == GATE_AWAIT && counter->count < gate->count &&
                           gate->cause != CAUSE_PERMIT &&
                           (gate->cause != CAUSE_DOUBT || settler->what != SETTLE_ORDERS);
        if (waits)
            line_join(&settler->lines, &counter->line, id, gate->count);
        if (waits || (kind == GATE_JOB && settler->what == SETTLE_JOBS)) {
            if (!walker->is_listed)
                ARRAY_PUSH(&settler->stopped, id);
            walker->is_stuck = walker->is_listed = true;
            return;
        }
        if (kind == GATE_SIGNAL)
            for (counter->count++;
                 counter->line.first && line_first_need(&settler->lines, &counter->line) <= counter->count;)
                let_on(settler, line_leave(&settler->lines, &counter->line));
    }
}

static bool may_lower(const Settler *settler, const Gate *gate) {
    return settler->what == SETTLE_ORDERS ? gate->cause == CAUSE_COUNT || gate->cause == CAUSE_BARRIER
                                          : gate->cause == CAUSE_DOUBT;
}

/* Jobs go first, then the ends of loops, then gates that may be lowered. Each kind goes by time. */
static int64_t turn_of(const Settler *settler, ThreadId id) {
    const Thread *thread = &settler->sync->trace->threads.at[id];
    const Gate *gate = gate_of(settler, id);
    const bool is_job = gate_kind(gate) == GATE_JOB, takes = is_job && gate->count != UINT32_MAX;
    const uint64_t position = MIN(gate_position(gate) + (takes ? gate->count : 1), thread_instrs(thread));
    const uint64_t rank = takes ? 0 : is_job ? 1 : may_lower(settler, gate) ? 2 : 3;
    return (int64_t)(rank << 60 | position_time_ns(thread, position, &settler->walkers[id].span) % BIT(60));
}

/* False if none is stuck. */
static bool free_one(Settler *settler) {
    ARRAY_EACH (id, &settler->stopped) {
        settler->walkers[*id].is_listed = settler->walkers[*id].is_stuck;
        if (settler->walkers[*id].is_stuck)
            tournament_set(&settler->stuck, *id, turn_of(settler, *id));
    }
    settler->stopped.count = 0;
    const Entrant first = tournament_winner(&settler->stuck);
    if (first.key == NEVER)
        return false;
    Gate *gate = gate_of(settler, first.player);
    if (gate_kind(gate) == GATE_JOB) {
        gate->count = settler->jobs[gate->object]++;
        let_on(settler, first.player);
        return true;
    }
    Counter *counter = &settler->counters[gate->object];
    const ThreadId id = line_leave(&settler->lines, &counter->line);
    if (may_lower(settler, gate_of(settler, id)))
        gate_of(settler, id)->count = counter->count;
    let_on(settler, id);
    return true;
}

static void settle(Sync *sync, Settling what) {
    const size_t threads = sync->trace->threads.count;
    Settler settler = {sync,
                       what,
                       NEW(Walker, threads),
                       memory_dense(sync->counter_count, sizeof(Counter)),
                       lines_new(threads),
                       .stuck = tournament_new(threads),
                       NEW(uint32_t, sync->pools.count)};
    for (ThreadId id = 0; id < threads; id++)
        ARRAY_PUSH(&settler.going, id);
    do {
        while (settler.going.count)
            walk(&settler, settler.going.at[--settler.going.count]);
    } while (free_one(&settler));
    free(settler.walkers);
    free(settler.counters);
    free(settler.jobs);
    lines_free(&settler.lines);
    tournament_free(&settler.stuck);
    ARRAY_FREE(&settler.going);
    ARRAY_FREE(&settler.stopped);
}

void settle_gates(const Finder *finder) {
    if (finder->has_inferred_gates)
        settle(finder->sync, SETTLE_ORDERS);
    if (finder->sync->doubts.count)
        settle(finder->sync, SETTLE_DOUBTS);
    if (finder->sync->pools.count)
        settle(finder->sync, SETTLE_JOBS);
}
