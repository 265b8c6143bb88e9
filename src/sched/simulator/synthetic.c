/* The synthetic scheduler's clock. By the rules every core takes a turn in every tick. This plays only the
 * turns that can change something:
 *
 *   - a running core's, at its thread's next switch, hand-off marker, quantum end or exit;
 *   - an idle core's, when a thread in its queue wakes, or after another core changes that queue;
 *   - the first real try to steal once some queue has an opening;
 *   - a rebalance by an idle core, if a queue above the cap has an opening.
 *
 * Skipped tries and rebalances are accounted for by arithmetic, so idle time costs nothing. */
#include "sched/simulator/sim.h"

#include "base/limits.h"

#include <string.h>

typedef struct {
    Tick tick;
    uint32_t core;
} Turn;

static bool comes_before(Turn a, Turn b) {
    return a.tick != b.tick ? a.tick < b.tick : a.core < b.core;
}

/* Cores that try to steal in every tick
 *
 * Only one try in each period is real. Such a core's real tries all fall on one phase of the period, so the
 * cores are kept sorted by phase, and the first real try after any moment is one binary search away. */

static uint64_t trier_key(const Sim *sim, uint32_t index) {
    const SimCore *core = &sim->cores[index];
    const uint64_t period = sim->settings.steal_period;
    const uint64_t phase = ((uint64_t)core->trying_since + period - core->tries % period) % period;
    return phase * LIMIT_CPUS + index;
}

static size_t trier_place(const Sim *sim, uint64_t key) {
    size_t place;
    BISECT(place, i, 0, sim->triers.count, sim->triers.at[i] < key);
    return place;
}

static void start_trying(Sim *sim, uint32_t core) {
    sim->cores[core].trying_since = sim->now + 1;
    const uint64_t key = trier_key(sim, core);
    const size_t place = trier_place(sim, key);
    ARRAY_PUSH(&sim->triers, key);
    memmove(sim->triers.at + place + 1, sim->triers.at + place, (sim->triers.count - 1 - place) * sizeof key);
    sim->triers.at[place] = key;
}

static void stop_trying(Sim *sim, Turn next) {
    SimCore *core = &sim->cores[next.core];
    if (!core->trying_since)
        return;
    const size_t place = trier_place(sim, trier_key(sim, next.core));
    memmove(sim->triers.at + place, sim->triers.at + place + 1,
            (--sim->triers.count - place) * sizeof(uint64_t));
    core->tries += (uint64_t)(next.tick - core->trying_since);
    core->trying_since = 0;
}

static Turn first_useful_steal(const Sim *sim, Turn otherwise) {
    const Tick opening = tournament_winner(&sim->openings).key;
    if (sim->triers.count == 0 || opening > otherwise.tick)
        return otherwise;
    const Turn from = opening > sim->now ? (Turn){opening, 0} : (Turn){sim->now, sim->turn + 1};
    const Tick period = (Tick)sim->settings.steal_period, phase = from.tick % period;
    const size_t place = trier_place(sim, (uint64_t)phase * LIMIT_CPUS + from.core);
    const bool wraps = place == sim->triers.count;
    const uint64_t key = sim->triers.at[wraps ? 0 : place];
    const Turn steal = {from.tick - phase + (Tick)(key / LIMIT_CPUS) + (wraps ? period : 0),
                        (uint32_t)(key % LIMIT_CPUS)};
    return comes_before(steal, otherwise) ? steal : otherwise;
}

/* Rebalances by idle cores */

static uint32_t lowest_idle_core(const Sim *sim) {
    for (uint32_t word = 0; word * 64 < sim->core_count; word++)
        if (sim->idle_cores[word])
            return word * 64 + (uint32_t)__builtin_ctzll(sim->idle_cores[word]);
    return NO_CORE;
}

/* Also moves the timer past the rebalances before the result, which do nothing. */
static Turn first_useful_rebalance(Sim *sim, Turn otherwise) {
    const Tick period = sim->settings.rebalance_period;
    if (!sim->rebalanced || sim->rebalanced + period > otherwise.tick)
        return otherwise;
    const uint32_t core = lowest_idle_core(sim);
    if (core == NO_CORE || !comes_before((Turn){sim->rebalanced + period, core}, otherwise))
        return otherwise;

    const size_t cap = sim_queue_cap(sim);
    Tick opening = NEVER;
    for (uint32_t i = 0; i < sim->core_count; i++)
        if (sim->cores[i].queue.count > cap)
            opening = MIN(opening, tournament_key(&sim->openings, i));
    const Tick last_tick = core < otherwise.core ? otherwise.tick : otherwise.tick - 1;
    const Tick useless_until = CLAMP(opening - 1, sim->rebalanced, last_tick);
    sim->rebalanced += (useless_until - sim->rebalanced) / period * period;
    return sim->rebalanced + period <= last_tick ? (Turn){sim->rebalanced + period, core} : otherwise;
}

/* Turns */

void sim_queue_changed(Sim *sim, uint32_t core) {
    const Tick opening = sim->cores[core].queue.count ? 0 : NEVER;
    if (tournament_key(&sim->openings, core) != opening)
        tournament_set(&sim->openings, core, opening);
    if (sim->now == 0 || core == sim->turn || sim->cores[core].current != NO_THREAD)
        return;
    const Turn next = {core > sim->turn ? sim->now : sim->now + 1, core};
    stop_trying(sim, next);
    tournament_set(&sim->turns, core, next.tick);
}

static void play(Sim *sim, Turn turn) {
    SimCore *core = &sim->cores[turn.core];
    stop_trying(sim, turn);
    sim->now = turn.tick;
    sim->turn = turn.core;
    const uint64_t running_ticks = sim_take_turn(sim);

    Tick next = sim->now + (Tick)running_ticks;
    sim->idle_cores[turn.core / 64] &= ~BIT(turn.core % 64);
    if (running_ticks == 0) {
        sim->idle_cores[turn.core / 64] |= BIT(turn.core % 64);
        /* After a first turn without a pick, the next pick may be the one that starts the timer. */
        next =
            core->steals_first ? sim->now + 1 : MAX(tournament_key(&sim->openings, turn.core), sim->now + 1);
        if (next == NEVER && sim->settings.steal_period)
            start_trying(sim, turn.core);
    }
    core->steals_first = false;
    tournament_set(&sim->turns, turn.core, next);
}

/* The slices that the whole schedule will have, if it goes on as it began. That is capped by what the threads
 * could still cause: a slice for each event, and one for each quantum. The thread with the most left to run
 * only loses its core to another, so its quanta count for no more than all the others'. */
static double expected_slices(const Sim *sim, uint64_t done_instrs) {
    const Trace *trace = sim->schedule->trace;
    uint64_t events_left = 0, most_left = 0;
    for (const SimThread *thread = sim->threads; thread < sim->threads + trace->threads.count; thread++) {
        events_left += thread->source->history.events.count - thread->next_event;
        most_left = MAX(most_left, thread_instrs(thread->source) - thread->position);
    }
    const uint64_t instrs_left = trace->total.instrs - done_instrs, others_left = instrs_left - most_left;
    const uint64_t quanta_left = (others_left + MIN(most_left, others_left)) / sim->settings.quantum_instrs;
    const double slices = (double)sim->schedule->slice_count;
    const double at_this_rate = slices * (double)instrs_left / (double)MAX(done_instrs, 1);
    return slices + MIN(at_this_rate, (double)(quanta_left + events_left));
}

static bool check_slice_count(const Sim *sim, uint64_t done_instrs, Error *error) {
    enum { SLICES_TO_JUDGE_BY = 1000000 };
    const Schedule *schedule = sim->schedule;
    if (schedule->slice_count < SLICES_TO_JUDGE_BY)
        return true;
    const uint64_t limit = slice_limit();
    const double expected = expected_slices(sim, done_instrs);
    const bool mostly_preempted = done_instrs / sim->settings.quantum_instrs > schedule->slice_count / 2;
    return expected <= (double)limit ||
           FAIL(error, "%s: the schedule would have about %s slices, and the limit is %s%s; raise %s",
                schedule->name, format_compact(expected).text, format_count(limit).text,
                limit < LIMIT_SLICES ? " with this much memory" : "",
                KNOBS[mostly_preempted ? KNOB_QUANTUM : KNOB_BLOCKING_SWITCH_US].name);
}

static bool play_to_end(Sim *sim, Task *task, Error *error) {
    enum { TURNS_PER_REPORT = 1 << 16 };
    for (uint64_t turns = 1; sim->live_threads; turns++) {
        const Entrant certain = tournament_winner(&sim->turns);
        const Turn turn =
            first_useful_rebalance(sim, first_useful_steal(sim, (Turn){certain.key, certain.player}));
        if (turn.tick >= LIMIT_EXACT_NUMBER)
            return FAIL(error,
                        "%s: the schedule is longer than 2^53 ticks; lower block-max-us or time-units-per-us",
                        sim->schedule->name);
        play(sim, turn);
        if (turns % TURNS_PER_REPORT)
            continue;
        uint64_t done_instrs = 0;
        for (size_t i = 0; i < sim->schedule->trace->threads.count; i++)
            done_instrs += sim->threads[i].position;
        task->done = done_instrs;
        if (!check_slice_count(sim, done_instrs, error) || !task_check(task, error))
            return false;
    }
    return true;
}

static SimSettings settings_from(const Knobs *knobs) {
    const KnobValue *value = knobs->value;
    const double ticks_per_us = value[KNOB_TICKS_PER_US].ratio;
    const Tick rebalance_period = (Tick)((double)value[KNOB_REBALANCE_PERIOD_US].count * ticks_per_us);
    return (SimSettings){
        .quantum_instrs = value[KNOB_QUANTUM].count,
        .blocking_switch_us = value[KNOB_BLOCKING_SWITCH_US].count,
        .syscall_switch_us = value[KNOB_SYSCALL_SWITCH_US].count,
        .block_max_us = value[KNOB_BLOCK_MAX_US].count,
        .steal_period = value[KNOB_STEAL_PERIOD].count,
        .ticks_per_us = ticks_per_us,
        .block_scale = value[KNOB_BLOCK_SCALE].ratio,
        .migration_threshold = (Tick)((double)value[KNOB_MIGRATION_THRESHOLD_US].count * ticks_per_us),
        .rebalance_period = MAX(rebalance_period, 1),
        .order_time = value[KNOB_ORDER_TIME].flag,
        .direct_switches = value[KNOB_DIRECT_SWITCHES].flag,
    };
}

static Schedule *build(const Trace *trace, const ScheduleSpec *spec, Task *task, Error *error) {
    const uint32_t cores = (uint32_t)spec->knobs.value[KNOB_CORES].count;
    Sim sim = {
        .settings = settings_from(&spec->knobs),
        .schedule = schedule_new(trace, spec, cores),
        .threads = NEW(SimThread, trace->threads.count),
        .cores = NEW(SimCore, cores),
        .core_count = cores,
        .live_threads = (uint32_t)trace->threads.count,
        .requeued = NEW(uint64_t, trace->threads.count / 64 + 1),
        .turns = tournament_new(cores),
        .openings = tournament_new(cores),
        .idle_cores = NEW(uint64_t, cores / 64 + 1),
    };
    for (uint32_t core = 0; core < cores; core++) {
        sim.cores[core].current = NO_THREAD;
        tournament_set(&sim.turns, core, 1);
    }
    task_begin(task, "Scheduling", trace->total.instrs, false);
    sim_set_up(&sim);
    const bool played = play_to_end(&sim, task, error);

    for (uint32_t core = 0; core < cores; core++)
        ARRAY_FREE(&sim.cores[core].queue);
    free(sim.threads);
    free(sim.cores);
    free(sim.idle_cores);
    map_free(&sim.thread_of_tid);
    free(sim.requeued);
    ARRAY_FREE(&sim.triers);
    tournament_free(&sim.turns);
    tournament_free(&sim.openings);
    if (played)
        return schedule_finish(sim.schedule, task, error);
    schedule_free(sim.schedule);
    return NULL;
}

static void describe(const Schedule *schedule, Text *text) {
    text_append(text, "synthetic %s", schedule->name);
}

const ScheduleSource SYNTHETIC_SOURCE = {
    .name = "synthetic",
    .word = "synthetic",
    .knobs = BITS(KNOB_CORES, KNOB_DIRECT_SWITCHES),
    .build = build,
    .describe = describe,
    .counts_ticks = true,
    .from_knobs = true,
    .replayable = true,
    .knows_queues = true,
    .starts_all_threads = true,
};
