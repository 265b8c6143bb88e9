#include "sync/play/playout.h"

#include "base/agenda.h"
#include "base/limits.h"
#include "sync/find/finder.h"
#include "sync/play/gate_cursor.h"
#include "sync/play/lines.h"
#include "sync/play/tickets.h"

#include <stdlib.h>

enum { MOST_RESTARTS = 3, MOMENTS_PER_CHECK = 1 << 16, TURNS_PER_BATCH = 1 << 15 };

_Static_assert(LIMIT_THREADS <= 1 << AGENDA_PLAYER_BITS, "the path gives each thread a core");

/* The threads that want a core, by priority, linked through their runners. Each is a ThreadId plus 1, and 0
 * ends the list. */
typedef struct {
    uint32_t first, last;
} Queue;

typedef struct {
    Line line;
    uint32_t count;
} Counter;

/* A lock is granted by ticket: in order of asking, or in the recorded order. */
typedef struct {
    Line line;
    uint32_t tickets, granted, readers, writers;
} LockState;

typedef struct {
    GateCursor gates;
    uint64_t done, ready; /* ticks of its own, and since when it has waited or wanted a core */
    uint32_t place, next_in_queue, last_core, workload;
    bool waiting, shares; /* the second: as a reader, if it waits for a lock */
} Runner;

typedef struct {
    CoreTurn turn;
    uint64_t since, quantum_end; /* the first is when its runner's `done` was last right */
} Core;

typedef ARRAY(CoreTurn) Turns;

typedef struct {
    const Sync *sync;
    const PlayRules *rules;
    const Observer *observer;
    Playout *result;
    bool *ordered;               /* by lock */
    uint32_t **recorded_tickets; /* NULL until needed */
    uint32_t deadlocks;

    Runner *runners;
    Lines lines;
    Counter *counters;
    LockState *locks;
    Core *cores;
    ThreadId *on_core;    /* as in `cores`, but small enough to stay in the processor's cache */
    uint64_t *free_cores; /* a bit each */
    Agenda stops;         /* by core; its clock is the playout's */
    Queue queue;
    uint32_t *dealt;   /* by pool: its jobs so far */
    uint32_t *holders; /* by workload: the cores that it holds */
    ARRAY(ThreadId) let_through;
    Turns turns; /* that the observer has not heard of */
    bool must_restart;
    uint32_t running, live, lock_waiters;
    ThreadId latest;      /* to stop, and so what a forced gate counts as waiting for */
    ThreadId running_xor; /* so the running thread, when there is only one */
} Player;

/* Gates */

/* Of a thread that is at a gate, or has ended. */
static Point point_of(const Player *player, ThreadId id) {
    const GateCursor *gates = &player->runners[id].gates;
    const Gate *gate = cursor_gate(gates);
    return (Point){gates->thread, gate ? gate_position(gate)
                                       : thread_instrs(&player->sync->trace->threads.at[gates->thread])};
}

static void let_through(Player *player, ThreadId id, ThreadId by) {
    Runner *runner = &player->runners[id];
    if (player->observer->resumed && by != NO_THREAD)
        player->observer->resumed(player->observer->context,
                                  &(Resumed){id, by, point_of(player, id), point_of(player, by),
                                             runner->gates.original, player->stops.now - runner->ready});
    runner->waiting = false;
    cursor_step(&runner->gates);
    ARRAY_PUSH(&player->let_through, id);
}

static bool is_shared(const Player *player, ThreadId id, const Gate *gate) {
    const Sync *sync = player->sync;
    return sync->locks.at[gate->lock].kind == LOCK_READ_WRITE &&
           sync->threads[player->runners[id].gates.thread].uses.at[gate->object].shared;
}

static void grant(LockState *lock, bool shared) {
    lock->granted++;
    ++*(shared ? &lock->readers : &lock->writers);
}

static bool try_grant(LockState *lock, uint32_t ticket, bool shared) {
    if (ticket > lock->granted || lock->writers || (lock->readers && !shared))
        return false;
    grant(lock, shared);
    return true;
}

static void grant_waiters(Player *player, LockState *lock, ThreadId by) {
    while (lock->line.first) {
        if (!try_grant(lock, line_first_need(&player->lines, &lock->line),
                       player->runners[lock->line.first - 1].shares))
            return;
        player->lock_waiters--;
        let_through(player, line_leave(&player->lines, &lock->line), by);
    }
}

/* A thread that only tries a lock would not have waited. It goes in beside any holder, and keeps out those
 * who come later. */
static bool pass_lock_gate(Player *player, ThreadId id, const Gate *gate) {
    LockState *lock = &player->locks[gate->lock];
    const bool shares = player->runners[id].shares = is_shared(player, id, gate);
    if (gate_kind(gate) == GATE_RELEASE) {
        uint32_t *holders = shares ? &lock->readers : &lock->writers;
        *holders -= *holders > 0;
    } else {
        const uint32_t ticket = player->ordered[gate->lock]
                                    ? player->recorded_tickets[player->runners[id].gates.thread][gate->object]
                                    : lock->tickets++;
        if (gate->count) {
            grant(lock, shares);
        } else if (!try_grant(lock, ticket, shares)) {
            line_join(&player->lines, &lock->line, id, ticket);
            player->lock_waiters++;
            return false;
        }
    }
    grant_waiters(player, lock, id);
    return true;
}

static inline bool is_left_out(const Player *player, const Gate *gate) {
    const PlayRules *rules = player->rules;
    const bool keeps_shares = !rules->deals_jobs || rules->kept != KEEP_NO_DOUBTS;
    if (gate_kind(gate) == GATE_JOB)
        return !rules->deals_jobs || (keeps_shares && player->sync->pools.at[gate->object].is_crew);
    if (gate->cause == CAUSE_NONE)
        return gate_kind(gate) == GATE_RESUME;
    if (gate->cause == CAUSE_DOUBT)
        return rules->kept != KEEP_ALL_DOUBTS &&
               !(keeps_shares && player->sync->doubts.at[gate->doubt].kind == DOUBT_SHARE);
    return rules->ignored && gate->lock != NO_LOCK && rules->ignored[gate->lock] &&
           (gate->cause == CAUSE_LOCK || !lock_is_held(player->sync->locks.at[gate->lock].kind));
}

/* Counters only rise, so a thread need not stop at such a gate when it comes to it. */
static bool is_open(const Player *player, const Gate *gate) {
    return is_left_out(player, gate) || (gate_kind(gate) == GATE_AWAIT && gate->cause != CAUSE_PERMIT &&
                                         player->counters[gate->object].count >= gate->count);
}

static void start_at(const Player *player, Runner *runner, Job job) {
    cursor_start(&runner->gates, player->sync, job.thread, job.gate,
                 player->rules->paces ? player->rules->paces[job.thread] : NULL);
}

static void deal_job(const Player *player, ThreadId id, uint32_t pool) {
    Runner *runner = &player->runners[id];
    const Point left = point_of(player, id);
    const Gate *ended = runner->gates.original;
    start_at(player, runner, player->sync->pools.at[pool].order.at[player->dealt[pool]++]);
    runner->done = runner->gates.stop;
    if (player->observer->resumed && runner->gates.original != ended)
        player->observer->resumed(player->observer->context,
                                  &(Resumed){id, id, point_of(player, id), left, runner->gates.original});
}

static bool pass_counter_gate(Player *player, ThreadId id, const Gate *gate) {
    Counter *counter = &player->counters[gate->object];
    uint32_t need = gate->count;
    if (gate->cause == CAUSE_PERMIT) {
        const uint32_t ticket = ++counter[1].count;
        need = ticket - MIN(ticket, gate->count);
    }
    if (gate_kind(gate) == GATE_AWAIT && counter->count < need) {
        line_join(&player->lines, &counter->line, id, need);
        return false;
    }
    counter->count += gate_kind(gate) == GATE_SIGNAL;
    while (counter->line.first && line_first_need(&player->lines, &counter->line) <= counter->count)
        let_through(player, line_leave(&player->lines, &counter->line), id);
    return true;
}

/* False if the thread has to wait at one, or has ended. */
static bool pass_gates(Player *player, ThreadId id) {
    Runner *runner = &player->runners[id];
    for (const Gate *gate; runner->gates.stop <= runner->done && (gate = cursor_gate(&runner->gates));) {
        const GateKind kind = gate_kind(gate);
        const bool acts = kind != GATE_SPIN && !is_left_out(player, gate);
        if (acts && kind == GATE_JOB)
            deal_job(player, id, gate->object);
        else if (acts)
            runner->waiting = gate->cause == CAUSE_LOCK ? !pass_lock_gate(player, id, gate)
                                                        : !pass_counter_gate(player, id, gate);
        if (runner->waiting) {
            runner->ready = player->stops.now;
            return false;
        }
        cursor_step(&runner->gates);
        runner->done = kind == GATE_SPIN ? runner->gates.stop : runner->done;
    }
    if (runner->done < runner->gates.total)
        return true;
    player->live--;
    if (runner->done &&
        (player->result->last_thread == NO_THREAD || player->stops.now > player->result->length)) {
        player->result->last_thread = id;
        player->result->last_ran = runner->gates.thread;
    }
    player->result->length = player->stops.now;
    return false;
}

/* Cores */

static uint32_t workload_of(const Player *player, ThreadId id) {
    return player->runners[id].workload;
}

static bool is_free(const Player *player, uint32_t core) {
    return player->free_cores[core / 64] & BIT(core % 64);
}

/* NO_CORE if its binding or its workload's limit leaves it none. */
static uint32_t free_core_for(const Player *player, ThreadId id) {
    const Placement *placement = &player->rules->placement;
    const uint64_t *allowed = placement->allowed ? placement->allowed[id] : NULL;
    const uint32_t last = player->runners[id].last_core;
    if (placement->max_cores && player->holders[workload_of(player, id)] >= placement->max_cores)
        return NO_CORE;
    if (last != NO_CORE && is_free(player, last))
        return last;
    for (uint32_t word = 0; word * 64 < player->rules->cores; word++) {
        const uint64_t cores = player->free_cores[word] & (allowed ? allowed[word] : UINT64_MAX);
        if (cores)
            return word * 64 + (uint32_t)__builtin_ctzll(cores);
    }
    return NO_CORE;
}

/* Whether a thread of no lower priority has no core, and could have this one. */
static bool is_wanted(const Player *player, uint32_t core) {
    const Placement *placement = &player->rules->placement;
    const ThreadId holder = player->on_core[core];
    for (uint32_t next = player->queue.first;
         next && player->runners[next - 1].place <= player->runners[holder].place;
         next = player->runners[next - 1].next_in_queue) {
        const uint32_t workload = workload_of(player, next - 1);
        if (free_core_for(player, next - 1) == NO_CORE && placement_allows(placement, next - 1, core) &&
            (!placement->max_cores || player->holders[workload] < placement->max_cores ||
             workload == workload_of(player, holder)))
            return true;
    }
    return false;
}

static void enqueue(Player *player, ThreadId id) {
    Runner *runners = player->runners;
    Queue *queue = &player->queue;
    uint32_t *link = queue->first ? &runners[queue->last - 1].next_in_queue : &queue->first;
    if (queue->first && runners[queue->last - 1].place > runners[id].place)
        for (link = &queue->first; runners[*link - 1].place <= runners[id].place;)
            link = &runners[*link - 1].next_in_queue;
    runners[id].ready = player->stops.now;
    runners[id].next_in_queue = *link;
    queue->last = *link ? queue->last : id + 1;
    *link = id + 1;
}

static void settle_those_let_through(Player *player) {
    for (size_t i = 0; i < player->let_through.count; i++)
        if (pass_gates(player, player->let_through.at[i]))
            enqueue(player, player->let_through.at[i]);
    player->let_through.count = 0;
}

__attribute__((always_inline)) static inline void prefetch_stop(const Player *player,
                                                                const GateCursor *gates) {
    cursor_prefetch(gates);
    for (uint32_t i = gates->copy; i < MIN(gates->copy + 2, CURSOR_GATES); i++)
        if (gates->copies[i].cause != CAUSE_LOCK && gates->copies[i].cause != CAUSE_NONE)
            __builtin_prefetch(&player->counters[gates->copies[i].object]);
}

static void plan_stop(Player *player, uint32_t core, Runner *runner) {
    for (const Gate *gate; (gate = cursor_gate(&runner->gates)) && is_open(player, gate);)
        cursor_step(&runner->gates);
    player->cores[core].since = player->stops.now;
    prefetch_stop(player, &runner->gates);
    agenda_set(&player->stops, core,
               MIN(runner->gates.stop - runner->done, player->cores[core].quantum_end - player->stops.now));
}

static void vacate(Player *player, uint32_t core, Leaving why) {
    const ThreadId id = player->on_core[core];
    CoreTurn *turn = &player->cores[core].turn;
    assert(player->running > 0 && turn->start <= player->stops.now);
    turn->end = player->stops.now;
    turn->why = why;
    if (player->observer->turn)
        ARRAY_PUSH(&player->turns, *turn);
    player->free_cores[core / 64] |= BIT(core % 64);
    player->running--;
    player->holders[workload_of(player, id)]--;
    player->running_xor ^= id;
    agenda_set(&player->stops, core, AGENDA_REACH);
}

static void occupy(Player *player, uint32_t core, ThreadId id) {
    Runner *runner = &player->runners[id];
    assert(player->free_cores[core / 64] & BIT(core % 64));
    runner->last_core = core;
    player->free_cores[core / 64] &= ~BIT(core % 64);
    player->on_core[core] = id;
    player->running++;
    player->holders[workload_of(player, id)]++;
    player->running_xor ^= id;
    player->cores[core] = (Core){{runner->ready, player->stops.now, 0, runner->done, id, core},
                                 .quantum_end = player->stops.now + player->rules->quantum};
    plan_stop(player, core, runner);
}

static void fill_cores(Player *player) {
    uint32_t passed = 0; /* the last that stays in the queue */
    for (uint32_t *link = &player->queue.first; *link && player->running < player->rules->cores;) {
        const ThreadId id = *link - 1;
        const uint32_t core = free_core_for(player, id);
        if (core == NO_CORE) {
            passed = *link;
            link = &player->runners[id].next_in_queue;
            continue;
        }
        *link = player->runners[id].next_in_queue;
        player->queue.last = *link ? player->queue.last : passed;
        occupy(player, core, id);
    }
}

static void stop_core(Player *player, uint32_t core) {
    const ThreadId id = player->on_core[core];
    Runner *runner = &player->runners[id];
    player->latest = id;
    runner->done += player->stops.now - player->cores[core].since;
    const uint64_t done = runner->done;
    const bool goes_on = pass_gates(player, id);
    if (!goes_on)
        vacate(player, core, runner->waiting ? LEFT_BLOCKED : LEFT_ENDED);
    settle_those_let_through(player);
    if (!goes_on)
        return;
    if (player->stops.now == player->cores[core].quantum_end && is_wanted(player, core)) {
        vacate(player, core, LEFT_PREEMPTED);
        enqueue(player, id);
        fill_cores(player); /* or other quanta that end at this tick would find nobody waiting */
        return;
    }
    if (runner->done != done && player->observer->turn) {
        CoreTurn *turn = &player->cores[core].turn;
        ARRAY_PUSH(&player->turns, (CoreTurn){turn->ready, turn->start, player->stops.now, turn->from, id,
                                              core, LEFT_SPIN_OUT});
        *turn = (CoreTurn){player->stops.now, player->stops.now, 0, runner->done, id, core};
    }
    player->cores[core].quantum_end +=
        player->stops.now == player->cores[core].quantum_end ? player->rules->quantum : 0;
    plan_stop(player, core, runner);
}

/* Deadlocks */

/* False if there is no lock left to order. */
static bool order_locks(Player *player, bool all) {
    const uint32_t before = player->result->ordered_locks;
    bool any_waited_on = false;
    for (LockId id = 0; id < player->sync->locks.count; id++)
        any_waited_on |= player->locks[id].line.first && !player->ordered[id];
    for (LockId id = 0; any_waited_on && id < player->sync->locks.count; id++) {
        const bool orders =
            !player->ordered[id] && (player->locks[id].line.first || (all && player->locks[id].granted));
        player->ordered[id] |= orders || all;
        player->result->ordered_locks += orders;
    }
    if (any_waited_on && !player->recorded_tickets)
        player->recorded_tickets = recorded_tickets(player->sync);
    return player->result->ordered_locks > before;
}

/* Of those first in their lines, the one that went on earliest in the recording. A held lock is the last
 * choice. */
static ThreadId choose_to_force(const Player *player) {
    ThreadId chosen = NO_THREAD;
    uint64_t earliest = UINT64_MAX;
    for (ThreadId id = 0; id < player->sync->trace->threads.count; id++) {
        const Runner *runner = &player->runners[id];
        const Gate *gate = runner->waiting ? cursor_gate(&runner->gates) : NULL;
        const LockState *lock = gate && gate->cause == CAUSE_LOCK ? &player->locks[gate->lock] : NULL;
        if (!gate || (lock ? lock->line : player->counters[gate->object].line).first != id + 1)
            continue;
        const Thread *thread = &player->sync->trace->threads.at[runner->gates.thread];
        const uint64_t key =
            position_time_ns(thread, MIN(gate_position(gate) + 1, thread_instrs(thread)), &(size_t){0}) +
            (gate->cause == CAUSE_DOUBT ? 0 : BIT(61)) +
            (lock && (lock->writers || lock->readers) ? BIT(62) : 0);
        chosen = key < earliest ? id : chosen;
        earliest = MIN(earliest, key);
    }
    return chosen;
}

/* A doubt gives way sooner than the free order of a lock. */
static bool waits_on_doubt(const Player *player) {
    return player->rules->kept != KEEP_NO_DOUBTS &&
           cursor_gate(&player->runners[choose_to_force(player)].gates)->cause == CAUSE_DOUBT;
}

static void force_gate(Player *player) {
    const ThreadId id = choose_to_force(player);
    const Gate *gate = cursor_gate(&player->runners[id].gates);
    player->result->dropped_gates += gate->cause != CAUSE_DOUBT;
    if (gate->cause == CAUSE_LOCK) {
        LockState *lock = &player->locks[gate->lock];
        grant(lock, player->runners[id].shares);
        player->lock_waiters--;
        line_leave(&player->lines, &lock->line);
    } else {
        line_leave(&player->lines, &player->counters[gate->object].line);
    }
    let_through(player, id, player->latest);
    settle_those_let_through(player);
}

/* Playing */

static void set_up(Player *player) {
    const Sync *sync = player->sync;
    const uint32_t cores = player->rules->cores, count = (uint32_t)sync->trace->threads.count;
    *player = (Player){sync,
                       player->rules,
                       player->observer,
                       player->result,
                       player->ordered,
                       player->recorded_tickets,
                       player->deadlocks,
                       .runners = NEW(Runner, count),
                       lines_new(count),
                       memory_dense(sync->counter_count, sizeof(Counter)),
                       NEW(LockState, sync->locks.count),
                       NEW(Core, cores),
                       NEW(ThreadId, cores),
                       NEW(uint64_t, cores / 64 + 1),
                       agenda_new(cores),
                       .dealt = NEW(uint32_t, sync->pools.count),
                       NEW(uint32_t, sync->trace->workload_count),
                       .latest = NO_THREAD};
    *player->result = (Playout){.last_thread = NO_THREAD, .ordered_locks = player->result->ordered_locks};
    for (uint32_t core = 0; core < cores; core++)
        player->free_cores[core / 64] |= BIT(core % 64);
    for (ThreadId id = 0; id < count; id++) {
        player->runners[id] = (Runner){.place = placement_place(&player->rules->placement, id),
                                       .last_core = NO_CORE,
                                       sync->trace->threads.at[id].workload};
        start_at(player, &player->runners[id], (Job){id, 0});
        if (placement_runs(&player->rules->placement, &sync->trace->threads.at[id])) {
            player->live++;
            ARRAY_PUSH(&player->let_through, id);
        }
    }
    settle_those_let_through(player);
}

static void tear_down(Player *player) {
    free(player->runners);
    lines_free(&player->lines);
    free(player->counters);
    free(player->locks);
    free(player->cores);
    free(player->on_core);
    free(player->dealt);
    free(player->holders);
    free(player->free_cores);
    agenda_free(&player->stops);
    ARRAY_FREE(&player->let_through);
    ARRAY_FREE(&player->turns);
}

static void play_moment(Player *player) {
    const uint64_t next = player->stops.now + agenda_next_wait(&player->stops);
    if (player->observer->alone && player->running == 1 && !player->lock_waiters) {
        const Runner *runner = &player->runners[player->running_xor];
        const uint64_t since = player->cores[runner->last_core].since;
        player->observer->alone(player->observer->context, runner->gates.thread,
                                runner->done + player->stops.now - since, runner->done + next - since);
    }
    player->stops.now = next;
    while (agenda_next_wait(&player->stops) == 0) {
        const uint32_t core = agenda_next_player(&player->stops);
        if (is_free(player, core))
            agenda_set(&player->stops, core, AGENDA_REACH);
        else
            stop_core(player, core);
    }
}

static void play_batch(Player *player, const Task *task) {
    for (uint64_t moments = 1; player->live && !player->must_restart && player->turns.count < TURNS_PER_BATCH;
         moments++) {
        fill_cores(player);
        if (player->running)
            play_moment(player);
        else if (!waits_on_doubt(player) && order_locks(player, ++player->deadlocks > MOST_RESTARTS))
            player->must_restart = true;
        else
            force_gate(player);
        if ((moments % MOMENTS_PER_CHECK == 0 || !player->running) && task_cancelled(task))
            return;
    }
}

/* The observer hears of one batch of turns while the next is played. */
typedef struct {
    Player *player;
    const Observer *observer;
    Task *task;
    Error *error;
    Turns played;
    bool failed;
} Relay;

/* It works from copies, as the relay may share a cache line with the player, which another core writes. */
static void report_turns(Relay *relay) {
    const Observer observer = *relay->observer;
    const Turns played = relay->played;
    Error *error = relay->error;
    bool ok = !relay->failed;
    ARRAY_EACH (turn, &played)
        ok = ok && observer.turn(observer.context, turn, error);
    relay->failed = !ok;
    relay->played.count = 0;
}

static void play_or_report(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Relay *relay = context;
    if (item == 0)
        play_batch(relay->player, relay->task);
    else
        report_turns(relay);
}

bool play_out(const Sync *sync, const PlayRules *rules, const Observer *observer, Playout *result, Task *task,
              Error *error) {
    Player player = {sync, rules, observer, result, .ordered = NEW(bool, sync->locks.count)};
    Relay relay = {&player, observer, task, error};
    assert(!rules->deals_jobs || !observer->turn);
    *result = (Playout){0};
    set_up(&player);
    while (player.live && !relay.failed && !task_cancelled(task)) {
        task_for_each(task, relay.played.count ? 2 : 1, play_or_report, &relay);
        if (player.must_restart) {
            tear_down(&player);
            if (observer->restart)
                observer->restart(observer->context);
            set_up(&player);
        }
        const Turns reported = relay.played;
        relay.played = player.turns;
        player.turns = reported;
    }
    report_turns(&relay);
    tear_down(&player);
    tickets_free(sync, player.recorded_tickets);
    free(player.ordered);
    ARRAY_FREE(&relay.played);
    return !relay.failed && task_check(task, error);
}
