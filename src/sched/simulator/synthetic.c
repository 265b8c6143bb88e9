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
#include "sched/placing.h"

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
    const Tick opening = tournament_winner(sim->placement.allowed ? &sim->loot : &sim->openings).key;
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
        if (queue_length(&sim->cores[i].queue) > cap)
            opening = MIN(opening, tournament_key(&sim->openings, i));
    const Tick last_tick = core < otherwise.core ? otherwise.tick : otherwise.tick - 1;
    const Tick useless_until = CLAMP(opening - 1, sim->rebalanced, last_tick);
    sim->rebalanced += (useless_until - sim->rebalanced) / period * period;
    return sim->rebalanced + period <= last_tick ? (Turn){sim->rebalanced + period, core} : otherwise;
}

/* Turns */

void sim_queue_changed(Sim *sim, uint32_t index) {
    SimCore *core = &sim->cores[index];
    const Tick opening = core->own_opening = queue_length(&core->queue) ? 0 : NEVER;
    core->passed_limited = false;
    if (sim->apart)
        return;
    if (tournament_key(&sim->openings, index) != opening)
        tournament_set(&sim->openings, index, opening);
    if (sim->placement.allowed)
        tournament_set(&sim->loot, index, opening);
    if (sim->now == 0 || index == sim->turn || core->current != NO_THREAD || core->stopped_at)
        return;
    const Turn next = {index > sim->turn ? sim->now : sim->now + 1, index};
    stop_trying(sim, next);
    tournament_set(&sim->turns, index, next.tick);
}

/* Returns its next turn. A core that has just become idle may steal what no other could. */
static Tick go_idle(Sim *sim, uint32_t index, bool was_idle) {
    const SimCore *core = &sim->cores[index];
    sim->idle_cores[index / 64] |= BIT(index % 64);
    for (uint32_t other = 0; sim->placement.allowed && !was_idle && other < sim->core_count; other++)
        tournament_set(&sim->loot, other, tournament_key(&sim->openings, other));
    /* After a first turn without a pick, the next pick may be the one that starts the timer. */
    const Tick next = core->steals_first ? sim->now + 1 : MAX(core->own_opening, sim->now + 1);
    if (next == NEVER && sim->settings.steal_period)
        start_trying(sim, index);
    return next;
}

static void play(Sim *sim, Turn turn) {
    SimCore *core = &sim->cores[turn.core];
    stop_trying(sim, turn);
    sim->now = turn.tick;
    sim->turn = turn.core;
    const uint64_t running_ticks = sim_take_turn(sim);
    const bool was_idle = sim->idle_cores[turn.core / 64] & BIT(turn.core % 64);
    sim->idle_cores[turn.core / 64] &= ~BIT(turn.core % 64);
    const Tick next = running_ticks      ? sim->now + (Tick)running_ticks
                      : core->stopped_at ? NEVER
                                         : go_idle(sim, turn.core, was_idle);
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

/* Growing by steps would copy them several times over. */
static void reserve_slices(const Sim *sim, uint64_t done_instrs) {
    Schedule *schedule = sim->schedule;
    const double expected = expected_slices(sim, done_instrs),
                 growth = 1.1 * expected / (double)MAX(schedule->slice_count, 1);
    if (2 * expected > (double)sim->slice_limit)
        return;
    for (Lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++)

        ARRAY_RESERVE(&lane->slices, (size_t)((double)lane->slices.count * growth));
    for (SliceCodes *codes = schedule->codes; codes < schedule->codes + schedule->trace->threads.count;
         codes++)
        ARRAY_RESERVE(codes, (size_t)((double)codes->count * growth));
}

static bool check_slice_count(const Sim *sim, uint64_t done_instrs, Error *error) {
    enum { SLICES_TO_JUDGE_BY = 1000000 };
    const Schedule *schedule = sim->schedule;
    if (schedule->slice_count < SLICES_TO_JUDGE_BY)
        return true;
    const uint64_t limit = sim->slice_limit;
    const double expected = expected_slices(sim, done_instrs);
    const bool mostly_preempted = done_instrs / sim->settings.quantum_instrs > schedule->slice_count / 2;
    return expected <= (double)limit ||
           FAIL(error, "%s: the schedule would have about %s slices, and the limit is %s%s; raise %s",
                schedule->name, format_compact(expected).text, format_count(limit).text,
                limit < LIMIT_SLICES ? " with this much memory" : "",
                KNOBS[mostly_preempted ? KNOB_QUANTUM : KNOB_BLOCKING_SWITCH_US].name);
}

static bool has_work(const Sim *sim) {
    return sim->live_threads && sim->stopped_cores < sim->core_count;
}

static bool play_turns(Sim *sim, uint64_t count, Error *error) {
    for (; count > 0 && has_work(sim); count--) {
        const Entrant certain = tournament_winner(&sim->turns);
        const Turn turn =
            first_useful_rebalance(sim, first_useful_steal(sim, (Turn){certain.key, certain.player}));
        if (turn.tick == NEVER)
            return FAIL_USAGE(
                error,
                "%s: the schedule would never end, since a hand-off left a thread on a core that it is not bound to; set steal-attempt-period above 0",
                sim->schedule->name);
        if (turn.tick >= LIMIT_EXACT_NUMBER)
            return FAIL(error,
                        "%s: the schedule is longer than 2^53 ticks; lower block-max-us or time-units-per-us",
                        sim->schedule->name);
        play(sim, turn);
    }
    return true;
}

/* A round of turns in order tells how many ticks it takes to make playing apart worth its set-up. */
static bool play_to_end(Sim *sim, Task *task, Error *error) {
    enum { MOST_APART = 128, SLICES_TO_JUDGE_BY = 50000 };
    const uint64_t round_turns = 2 * sim->schedule->trace->threads.count + sim->core_count;
    for (bool reserved = false; has_work(sim);) {
        const Tick start = MAX(tournament_winner(&sim->turns).key, sim->now);
        if (!play_turns(sim, round_turns, error))
            return false;
        const Tick round_ticks = CLAMP(sim->now - start, 1, LIMIT_EXACT_NUMBER / MOST_APART);
        if (has_work(sim))
            sim_play_apart(sim, sim->now + round_ticks,
                           MIN(sim->now + MOST_APART * round_ticks, LIMIT_EXACT_NUMBER), task);
        if (!reserved && sim->schedule->slice_count >= SLICES_TO_JUDGE_BY) {
            reserved = true;
            reserve_slices(sim, sim->schedule->instrs);
        }
        task->done = sim->schedule->instrs;
        if (!check_slice_count(sim, sim->schedule->instrs, error) || !task_check(task, error))
            return false;
    }
    return true;
}

static SimSettings settings_from(const Knobs *knobs) {
    const KnobValue *value = knobs->value;
    const double ticks_per_us = value[KNOB_TICKS_PER_US].ratio;
    const Tick rebalance_period = (Tick)((double)value[KNOB_REBALANCE_PERIOD_US].count * ticks_per_us);
    return (SimSettings){
        .quantum_instrs = knobs_quantum(knobs),
        .quantum_is_time = value[KNOB_QUANTUM_US].count > 0,
        .stop_fraction = value[KNOB_EXIT_FRACTION].ratio,
        .layout_seed = (uint32_t)value[KNOB_RANDOM_LAYOUT].count,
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
        .slice_limit = slice_limit(),
        .holders = NEW(uint32_t, trace->workload_count),
        .loot = tournament_new(cores),
        .turns = tournament_new(cores),
        .openings = tournament_new(cores),
        .idle_cores = NEW(uint64_t, cores / 64 + 1),
    };
    for (uint32_t core = 0; core < cores; core++) {
        sim.cores[core] = (SimCore){.current = NO_THREAD, .own_opening = NEVER};
        tournament_set(&sim.turns, core, 1);
    }
    task_begin(task, "Scheduling", trace->total.instrs, false);
    const bool placed = placement_of(trace, spec, &sim.placement, error);
    if (placed)
        sim_set_up(&sim);
    const bool played = placed && play_to_end(&sim, task, error);

    for (uint32_t core = 0; core < cores; core++)
        queue_free(&sim.cores[core].queue);
    free(sim.threads);
    free(sim.cores);
    free(sim.idle_cores);
    map_free(&sim.thread_of_tid);
    free(sim.holders);
    ARRAY_FREE(&sim.passed);
    placement_free(&sim.placement);
    tournament_free(&sim.loot);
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
    .knobs = BITS(KNOB_CORES, KNOB_RANDOM_LAYOUT),
    .build = build,
    .describe = describe,
    .counts_ticks = true,
    .from_knobs = true,
    .knows_queues = true,
    .starts_all_threads = true,
};
