/* DynamoRIO's dynamic scheduling rules, odd ones included. The headings are those of docs/scheduling.md. */
#include "sched/simulator/sim.h"

#include <math.h>

#include "base/sort.h"

static Tick scaled(const SimSettings *settings, double microseconds) {
    const double capped_us = MIN(floor(microseconds * settings->block_scale), (double)settings->block_max_us);
    return (Tick)(capped_us * settings->ticks_per_us);
}

static Tick parking_time(const SimSettings *settings, uint64_t timeout_us) {
    const Tick time = scaled(settings, (double)(timeout_us ? timeout_us : settings->block_max_us));
    return MAX(time, 1);
}

/* Release */

static ThreadId hold(const Sim *sim, ThreadId id) {
    if (id != NO_THREAD && sim->placement.max_cores)
        sim->holders[sim->threads[id].source->workload]++;
    return id;
}

static void release(Sim *sim, uint32_t core) {
    const ThreadId id = sim->cores[core].current;
    sim->cores[core].current = NO_THREAD;
    if (id == NO_THREAD)
        return;
    SimThread *thread = &sim->threads[id];
    const bool lifts_limit =
        sim->placement.max_cores && sim->holders[thread->source->workload]-- == sim->placement.max_cores;
    for (uint32_t other = 0; lifts_limit && other < sim->core_count; other++)
        if (sim->cores[other].passed_limited)
            sim_queue_changed(sim, other);
    if (thread->ended)
        return;
    thread->left_core = thread->ready = sim->now;
    thread->arrival = ARRIVAL_OWN_QUEUE;
    queue_add(sim, core, id);
}

/* Early exit */

static bool is_ending_early(const Sim *sim) {
    return sim->settings.stop_at_threads && sim->live_threads <= sim->settings.stop_at_threads;
}

static ThreadId stop(Sim *sim) {
    sim->cores[sim->turn].stopped_at = sim->now;
    sim->stopped_cores += sim->now > 0;
    return NO_THREAD;
}

/* Try to steal */

static ThreadId try_to_steal(Sim *sim, uint32_t thief) {
    if (is_ending_early(sim))
        return stop(sim);
    const uint64_t period = sim->settings.steal_period, tries = sim->cores[thief].tries++;
    const bool looks_at_all =
        sim->placement.allowed != NULL; /* a pass reorders only those that are not excluded */
    ThreadId stolen = NO_THREAD;
    if (period && tries % period == 0 &&
        (looks_at_all || tournament_winner(&sim->openings).key <= sim->now)) {
        for (uint32_t i = 1, victim = thief; stolen == NO_THREAD && i < sim->core_count; i++) {
            victim = victim + 1 == sim->core_count ? 0 : victim + 1;
            if (looks_at_all || tournament_key(&sim->openings, victim) <= sim->now)
                stolen = hold(sim, queue_take(sim, victim, thief));
        }
    }
    if (stolen != NO_THREAD)
        sim->threads[stolen].arrival = ARRIVAL_STOLEN;
    release(sim, thief);
    return stolen;
}

/* Rebalance */

size_t sim_queue_cap(const Sim *sim) {
    return (sim->live_threads + sim->core_count - 1) / sim->core_count;
}

typedef ARRAY(ThreadId) ThreadStack;

static void fill(Sim *sim, uint32_t core, size_t cap, ThreadStack *stack) {
    ThreadStack excluded = {0};
    while (queue_length(&sim->cores[core].queue) < cap && stack->count) {
        const ThreadId id = stack->at[--stack->count];
        if (!placement_allows(&sim->placement, id, core)) {
            ARRAY_PUSH(&excluded, id);
            continue;
        }
        sim->threads[id].arrival = sim->now ? ARRIVAL_REBALANCED : ARRIVAL_OWN_QUEUE;
        queue_add(sim, core, id);
    }
    ARRAY_EACH (id, &excluded)
        ARRAY_PUSH(stack, *id);
    ARRAY_FREE(&excluded);
}

/* The second round only fills, and the third has no cap. */
static void rebalance(Sim *sim) {
    const size_t cap = sim_queue_cap(sim);
    ThreadStack stack = {0};
    for (uint32_t step = 0; step < sim->core_count || stack.count; step++) {
        const uint32_t core = step % sim->core_count, round = step / sim->core_count;
        ThreadId id;
        while (round == 0 && queue_length(&sim->cores[core].queue) > cap &&
               (id = queue_take(sim, core, REBALANCER)) != NO_THREAD)
            ARRAY_PUSH(&stack, id);
        fill(sim, core, round < 2 ? cap : SIZE_MAX, &stack);
    }
    ARRAY_FREE(&stack);
}

/* Pick */

static void rebalance_if_due(Sim *sim) {
    if (sim->rebalanced && sim->now - sim->rebalanced < sim->settings.rebalance_period)
        return;
    if (sim->rebalanced)
        rebalance(sim);
    sim->rebalanced = sim->now;
}

static ThreadId take_hand_off_target(Sim *sim, SimThread *current) {
    const ThreadId id = current->target;
    current->target = NO_THREAD;
    if (id == NO_THREAD)
        return NO_THREAD;
    SimThread *target = &sim->threads[id];
    if (target->queued_on == NO_CORE) {
        target->pardon = true;
        return NO_THREAD;
    }
    queue_remove(sim, id);
    sim_unblock(sim, target);
    target->arrival = ARRIVAL_HAND_OFF;
    hold(sim, id);
    release(sim, sim->turn);
    return id;
}

static ThreadId choose(Sim *sim, SimCore *core, Tick block_time) {
    SimThread *current = core->current == NO_THREAD ? NULL : &sim->threads[core->current];
    if (current && block_time > 0 && !current->wake)
        current->wake = sim->now + block_time;
    const ThreadId target = current ? take_hand_off_target(sim, current) : NO_THREAD;
    if (target != NO_THREAD)
        return target;
    if (queue_length(&core->queue) == 0 && block_time == 0)
        return current && !current->ended && !current->parked ? core->current : try_to_steal(sim, sim->turn);
    release(sim, sim->turn);
    const ThreadId own = hold(sim, queue_take(sim, sim->turn, sim->turn));
    return own != NO_THREAD || core->passed_blocked ? own : try_to_steal(sim, sim->turn);
}

static inline ThreadId pick(Sim *sim, SimCore *core, Tick block_time) {
    const bool began_idle = core->current == NO_THREAD;
    rebalance_if_due(sim);
    core->current = choose(sim, core, block_time);
    if (began_idle && core->current != NO_THREAD)
        core->tries = 0;
    return core->current;
}

/* Hand-off markers */

static uint64_t tid_key(uint32_t workload, uint64_t tid) {
    return (uint64_t)workload << 48 | tid;
}

static ThreadId find_tid(const Sim *sim, const SimThread *asker, uint64_t tid) {
    const uint64_t found =
        tid < BIT(48) ? map_get(&sim->thread_of_tid, tid_key(asker->source->workload, tid)) : 0;
    return found ? (ThreadId)(found - 1) : NO_THREAD;
}

static void park(const Sim *sim, SimThread *thread) {
    if (thread->pardon) {
        thread->pardon = false;
        return;
    }
    thread->parked = true;
    thread->wake = sim->now + parking_time(&sim->settings, thread->timeout_us);
}

static void unpark(Sim *sim, ThreadId id) {
    SimThread *target = id == NO_THREAD ? NULL : &sim->threads[id];
    if (target && target->parked && target->queued_on != NO_CORE) {
        queue_unblock(sim, id);
    } else if (target && target->parked) {
        sim_unblock(sim, target);
    } else if (target && !target->ended) {
        target->pardon = true;
    }
}

static void read_hand_off_marker(Sim *sim, SimThread *thread, const Event *event) {
    const ThreadId named = event->kind == EVENT_HAND_OFF || event->kind == EVENT_UNPARK
                               ? find_tid(sim, thread, event->value)
                               : NO_THREAD;
    if (event->kind == EVENT_TIMEOUT)
        thread->timeout_us = event->value;
    if (event->kind == EVENT_HAND_OFF && named != NO_THREAD)
        thread->target = named;
    if (event->kind == EVENT_HAND_OFF || event->kind == EVENT_PARK)
        park(sim, thread);
    if (event->kind == EVENT_UNPARK)
        unpark(sim, named);
}

/* A turn */

static void read_timestamps(SimThread *thread) {
    size_t unread;
    GALLOP(unread, sighting, thread->sighting + 1, thread_sightings(thread->source),
           column_get(&thread->source->history.instrs, sighting) <= thread->position);
    thread->sighting = unread - 1;
}

/* Between events, a timestamp matters only as a rank. */
static void read_markers(Sim *sim, SimThread *thread) {
    const Thread *source = thread->source;
    if (thread->position < thread->next_stop) {
        if (sim->settings.order_time)
            read_timestamps(thread);
        return;
    }
    for (; thread->next_event < source->history.events.count; thread->next_event++) {
        const Event *event = &source->history.events.at[thread->next_event];
        if (event->instrs > thread->position)
            break;
        if (event->kind == EVENT_CALL) {
            thread->called = true;
            thread->may_block |= (event->flags & CALL_MAY_BLOCK) != 0;
            thread->call_start_sighting = MAX(event_span(event), thread->read_ahead_sighting);
        } else if (event->flags & KERNEL_FOR_CALL) {
            thread->in_kernel = event->kind == EVENT_KERNEL_ENTER;
        } else if (sim->settings.direct_switches) {
            read_hand_off_marker(sim, thread, event);
        }
        thread->sighting = MAX(thread->sighting, event_span(event));
    }
    read_timestamps(thread);
    thread->next_stop = thread->next_event < source->history.events.count
                            ? source->history.events.at[thread->next_event].instrs
                            : thread_instrs(source);
}

static bool call_causes_switch(const SimSettings *settings, SimThread *thread, Tick *block_time) {
    const bool may_block = thread->may_block;
    thread->called = thread->may_block = false;
    thread->timeout_us = 0;
    if (thread->target != NO_THREAD || thread->parked)
        return true;
    if (thread->source->version < VERSION_BOTH_TIMESTAMPS) {
        *block_time = (Tick)settings->blocking_switch_us;
        return may_block;
    }
    /* Unsigned, so that a negative latency counts as enormous. */
    const uint64_t latency_us = (uint64_t)(thread_time_us(thread->source, thread->sighting) -
                                           thread_time_us(thread->source, thread->call_start_sighting));
    *block_time = scaled(settings, (double)latency_us);
    return latency_us >= (may_block ? settings->blocking_switch_us : settings->syscall_switch_us);
}

/* Other cores take their turns before this thread's next, which is time enough to fetch what it will read. */
static void prefetch_next_turn(const SimThread *thread, bool at_event) {
    const History *history = &thread->source->history;
    const size_t sighting = at_event ? history->events.at[thread->next_event].sightings : thread->sighting;
    __builtin_prefetch(history->instrs.low.at + sighting);
    __builtin_prefetch(history->timestamp_us.low.at + sighting);
    if (thread->next_event + 3 < history->events.count)
        __builtin_prefetch(history->events.at + thread->next_event + 3);
}

/* Notes why a thread left, if it ran anything since it came. */
static void explain_leaving(const Sim *sim, ThreadId id, SliceEnd reason, ThreadId successor) {
    Lane *lane = &sim->schedule->lanes[sim->turn];
    Slice *last = lane->slices.count ? ARRAY_LAST(&lane->slices) : NULL;
    if (successor != NO_THREAD && sim->threads[successor].arrival == ARRIVAL_HAND_OFF)
        reason = END_HAND_OFF;
    if (last && last->thread == id && last->time.end == sim->now - 1)
        last->reason = reason;
}

/* Runs the instruction that was just charged to the quantum, and on up to a marker, quantum end or exit. */
static void run_to_next_stop(const SimSettings *settings, SimThread *thread) {
    uint64_t instrs = thread->next_stop - thread->position;
    if (!thread->in_kernel)
        instrs = MIN(instrs, settings->quantum_instrs - thread->quantum_use + 1);
    thread->position += instrs;
    thread->quantum_use += instrs - 1;
    if (thread->position == thread->next_stop || settings->order_time)
        prefetch_next_turn(thread, thread->position == thread->next_stop &&
                                       thread->next_event < thread->source->history.events.count);
}

/* Most calls come alone and cause no switch. No other core can tell, so they need no turn of their own. */
static bool pass_quiet_call(Sim *sim, SimThread *thread) {
    const History *history = &thread->source->history;
    if (thread->position < thread->next_stop || thread->in_kernel ||
        thread->quantum_use >= sim->settings.quantum_instrs ||
        thread->next_event + 1 >= history->events.count || thread->position == history->facts.total.instrs)
        return false;
    const Event *event = &history->events.at[thread->next_event];
    if (event->kind != EVENT_CALL || event[1].instrs == event->instrs)
        return false;
    SimThread ahead = *thread;
    read_markers(sim, &ahead);
    if (call_causes_switch(&sim->settings, &ahead, &(Tick){0}))
        return false;
    *thread = ahead;
    thread->quantum_use++;
    return true;
}

/* Nothing can take a core from a running thread, so this runs it until it needs another turn. */
static uint64_t run(Sim *sim, ThreadId id) {
    SimThread *thread = &sim->threads[id];
    const uint64_t first = thread->position;
    do
        run_to_next_stop(&sim->settings, thread);
    while (pass_quiet_call(sim, thread));

    const uint64_t instrs = thread->position - first;
    Slice *slice = lane_run(sim->schedule, sim->turn, id, sim->now - 1, first, instrs);
    if (thread->position < thread->next_stop)
        lane_run_was_quiet(sim->schedule, id);
    if (slice->instrs == instrs) {
        slice->arrival = thread->arrival;
        slice->ready = CLAMP(thread->ready, 1, sim->now) - 1;
    }
    return instrs;
}

/* Idle cores stop at their next try, so each needs a turn. */
static ThreadId end_thread(Sim *sim, SimCore *core) {
    sim->threads[core->current].ended = true;
    const bool begins_early_exit = --sim->live_threads == sim->settings.stop_at_threads && sim->live_threads;
    for (uint32_t other = 0; begins_early_exit && other < sim->core_count; other++)
        sim_queue_changed(sim, other);
    return is_ending_early(sim) ? (core->current = stop(sim)) : pick(sim, core, 0);
}

uint64_t sim_take_turn(Sim *sim) {
    SimCore *core = &sim->cores[sim->turn];
    if (core->steals_first)
        core->current = try_to_steal(sim, sim->turn);
    else if (core->current == NO_THREAD)
        pick(sim, core, 0);

    while (core->current != NO_THREAD) {
        const ThreadId id = core->current;
        SimThread *thread = &sim->threads[id];
        read_markers(sim, thread);
        if (thread->position == thread->next_stop) {
            explain_leaving(sim, id, END_EXIT, end_thread(sim, core));
            continue;
        }
        Tick block_time = 0;
        const bool switches =
            thread->called && !thread->in_kernel && call_causes_switch(&sim->settings, thread, &block_time);
        thread->quantum_use++;
        const bool preempted = thread->quantum_use > sim->settings.quantum_instrs && !thread->in_kernel;
        if (preempted)
            thread->quantum_use = sim->settings.quantum_is_time;
        if (!switches && !preempted)
            return run(sim, id);

        const SliceEnd reason = thread->parked ? END_PARKED : switches ? END_BLOCKED : END_QUANTUM;
        const ThreadId next = pick(sim, core, block_time);
        if (next == id)
            return run(sim, id);
        explain_leaving(sim, id, reason, next);
        /* It was charged for an instruction that it did not run. Counting instructions, DynamoRIO forgets
         * that if the core idles. */
        if (sim->settings.quantum_is_time || (next != NO_THREAD && !preempted))
            thread->quantum_use--;
    }
    return 0;
}

/* Set-up */

static void read_ahead(const SimSettings *settings, SimThread *thread) {
    const History *history = &thread->source->history;
    const uint32_t timestamps_wanted = settings->order_time ? 2 : 1;
    ARRAY_EACH (event, &history->events) {
        if (event->instrs > 0 || event->sightings >= timestamps_wanted)
            break;
        if (event->kind == EVENT_PARK) {
            thread->parked = thread->pardon = settings->direct_switches;
            thread->block_on_sight = settings->direct_switches ? parking_time(settings, 0) : 0;
            return;
        }
    }
    if (settings->order_time && history_sightings(history) > 1 && column_get(&history->instrs, 1) == 0)
        thread->sighting = thread->read_ahead_sighting = 1;
}

/* The seed's generator is C++'s minstd_rand, as DynamoRIO's is. */
static uint32_t first_core(const Sim *sim, ThreadId id, uint64_t *random, uint32_t *next_in_turn) {
    uint32_t choices = sim->core_count;
    for (uint32_t core = 0; sim->placement.allowed && core < sim->core_count; core++)
        choices -= !placement_allows(&sim->placement, id, core);
    *random = *random * 48271 % INT32_MAX;
    uint32_t nth = *random                     ? (uint32_t)(*random % choices)
                   : choices < sim->core_count ? 0
                                               : (*next_in_turn)++ % choices;
    if (choices == sim->core_count)
        return nth;
    uint32_t core = 0;
    while (!placement_allows(&sim->placement, id, core) || nth-- > 0)
        core++;
    return core;
}

static void deal(Sim *sim) {
    KeyedList ranked = {0};
    for (ThreadId id = 0; id < sim->schedule->trace->threads.count; id++)
        if (!sim->threads[id].ended)
            ARRAY_PUSH(&ranked, (Keyed){(uint64_t)sim_rank(sim, id) ^ BIT(63), id});
    ARRAY_SORT_BY_KEY(&ranked);
    uint64_t random = sim->settings.layout_seed == INT32_MAX ? 1 : sim->settings.layout_seed;
    uint32_t next_in_turn = 0;
    ARRAY_EACH (entry, &ranked)
        queue_add(sim, first_core(sim, (ThreadId)entry->value, &random, &next_in_turn),
                  (ThreadId)entry->value);
    ARRAY_FREE(&ranked);
}

void sim_set_up(Sim *sim) {
    const Trace *trace = sim->schedule->trace;
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *source = &trace->threads.at[id];
        SimThread *thread = &sim->threads[id];
        *thread = (SimThread){.source = source,
                              .left_core = 1,
                              .target = NO_THREAD,
                              .arrival = ARRIVAL_OWN_QUEUE,
                              .ended = !placement_runs(&sim->placement, source)};
        sim->live_threads += !thread->ended;
        ARRAY_EACH (event, &source->history.events)
            sim->has_hand_offs |=
                sim->settings.direct_switches && event->kind >= EVENT_HAND_OFF && event->kind <= EVENT_UNPARK;
        read_ahead(&sim->settings, thread);
        uint64_t *first_with_tid =
            map_at(&sim->thread_of_tid, tid_key(source->workload, source->history.facts.tid));
        *first_with_tid = *first_with_tid ? *first_with_tid : id + 1;
    }
    sim->settings.stop_at_threads = (uint32_t)(sim->live_threads * sim->settings.stop_fraction);
    deal(sim);
    rebalance(sim);

    for (sim->turn = 0; sim->turn < sim->core_count; sim->turn++) {
        SimCore *core = &sim->cores[sim->turn];
        const ThreadId own = hold(sim, queue_take(sim, sim->turn, sim->turn));
        core->current = own != NO_THREAD ? own : try_to_steal(sim, sim->turn);
        core->steals_first = core->current == NO_THREAD;
    }
}
