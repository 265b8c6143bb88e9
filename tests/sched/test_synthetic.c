#include "sched/schedules.h"
#include "sched/tick_by_tick.h"
#include "support/random.h"

#include <inttypes.h>

enum { SEEDS = 600 };

#define ONE_OF(random, ...) RANDOM_ITEM(random, ((const double[]){__VA_ARGS__}))

static Knobs random_knobs(Random *random) {
    const double values[KNOB_COUNT] = {
        [KNOB_CORES] = ONE_OF(random, 1, 2, 2, 3, 3, 4, 5, 8),
        [KNOB_QUANTUM] = ONE_OF(random, 1, 3, 10, 25, 100, 1e6),
        [KNOB_TICKS_PER_US] = ONE_OF(random, 0.25, 1, 1, 2),
        [KNOB_BLOCKING_SWITCH_US] = ONE_OF(random, 0, 10, 60, 600),
        [KNOB_SYSCALL_SWITCH_US] = ONE_OF(random, 0, 15, 1000, 30e6),
        [KNOB_BLOCK_SCALE] = ONE_OF(random, 0.001, 0.01, 0.05, 0.1, 1),
        [KNOB_BLOCK_MAX_US] = ONE_OF(random, 1, 10, 50, 200),
        [KNOB_MIGRATION_THRESHOLD_US] = ONE_OF(random, 0, 1, 8, 40, 500),
        [KNOB_REBALANCE_PERIOD_US] = ONE_OF(random, 0, 2, 7, 30, 100, 50000),
        [KNOB_STEAL_PERIOD] = ONE_OF(random, 0, 1, 2, 7, 50, 10000),
        [KNOB_ORDER_TIME] = ONE_OF(random, 0, 1, 1),
        [KNOB_DIRECT_SWITCHES] = ONE_OF(random, 0, 1, 1, 1),
    };
    Knobs knobs = knobs_standard();
    for (KnobId id = 0; id <= KNOB_DIRECT_SWITCHES; id++)
        assert_true(knobs_set(&knobs, KNOBS[id].name, exact_number_text(values[id]).text, &(Error){0}));
    return knobs;
}

/* Each in some of the cases, so that they are met alone and together. */
static void add_further_knobs(Random *random, const Trace *trace, Knobs *knobs, PlainLists *lists) {
    const uint64_t cores = knobs->value[KNOB_CORES].count;
    knobs->value[KNOB_QUANTUM_US].count = (uint64_t)ONE_OF(random, 0, 0, 0, 1, 7, 30);
    knobs->value[KNOB_MAX_CORES].count = (uint64_t)ONE_OF(random, 0, 0, 0, 1, 2, 3);
    knobs->value[KNOB_EXIT_FRACTION].ratio = ONE_OF(random, 0, 0, 0, 0.1, 0.5, 1);
    for (int left = (int)ONE_OF(random, 0, 1, 4, 12); left > 0; left--) {
        const ThreadId id = (ThreadId)random_below(random, trace->threads.count);
        const uint64_t first = random_below(random, cores),
                       last = random_between(random, first, MIN(first + 1, cores - 1));
        assert_true(
            knobs_set(knobs, "bind",
                      format_word("%s:%" PRIu64 "+%" PRIu64, trace->threads.at[id].label, first, last).text,
                      &(Error){0}));
        lists->excluded_cores[id] = BITS(0, cores - 1) & ~BITS(first, last);
        knobs->value[KNOB_STEAL_PERIOD].count = CLAMP(knobs->value[KNOB_STEAL_PERIOD].count, 1, 50);
    }
    for (int left = (int)ONE_OF(random, 0, 0, 2, 8); left > 0; left--) {
        const ThreadId id = (ThreadId)random_below(random, trace->threads.count);
        lists->priorities[id] = (int)ONE_OF(random, -1, 1, 1, 5);
        assert_true(knobs_set(knobs, "priority",
                              format_word("%s:%d", trace->threads.at[id].label, lists->priorities[id]).text,
                              &(Error){0}));
    }
}

static void assert_same_ticks(const Schedule *schedule, const Playthrough *plain, uint64_t seed) {
    const uint32_t cores = schedule->lane_count;
    size_t *next = NEW(size_t, cores);
    assert_true((size_t)schedule->length * cores <= plain->ran.count);
    for (size_t i = 0; i < plain->ran.count; i++) {
        const Lane *lane = &schedule->lanes[i % cores];
        const Time tick = (Time)(i / cores);
        size_t *place = &next[i % cores];
        *place += *place < lane->slices.count && lane->slices.at[*place].time.end <= tick;
        const bool busy = *place < lane->slices.count && lane->slices.at[*place].time.start <= tick;
        const ThreadId ours = busy ? lane->slices.at[*place].thread : NO_THREAD;
        if (ours != plain->ran.at[i])
            fail_msg("seed %" PRIu64 ", %s: at tick %" PRId64 " core %zu runs %d, not %d", seed,
                     schedule->name, tick, i % cores, (int)ours, (int)plain->ran.at[i]);
    }
    free(next);
}

/* Returns how often the rarer rules came into play. */
static Playthrough compare_on_random_traces(FakeShape shape, uint32_t version, uint32_t workloads) {
    Playthrough sum = {0};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Random random = {shape.seed + seed};
        FakeTrace fake = {.version = version};
        for (; fake.workload < workloads; fake.workload++) {
            FakeShape drawn = shape;
            drawn.seed = random_next(&random);
            drawn.threads = (uint32_t)random_between(&random, 1, 24 / workloads);
            drawn.bursts = (uint32_t)random_between(&random, 1, 8);
            drawn.burst_instrs = (uint32_t)random_magnitude(&random, 60);
            fake_random_threads(&fake, drawn);
        }
        Trace *trace = fake_trace_build(&fake);
        Knobs knobs = random_knobs(&random);
        PlainLists lists = {0};
        if (seed % 2)
            add_further_knobs(&random, trace, &knobs, &lists);
        Text spec = {0};
        knobs_describe(&knobs, &spec);
        Schedule *schedule = build_schedule(trace, spec.at);
        Playthrough plain = play_tick_by_tick(&fake, &knobs, &lists);
        assert_same_ticks(schedule, &plain, seed);
        sum.steals += plain.steals;
        sum.rebalanced_threads += plain.rebalanced_threads;
        sum.hand_offs += plain.hand_offs;
        sum.unparkings += plain.unparkings;
        ARRAY_FREE(&plain.ran);
        ARRAY_FREE(&spec);
        schedule_free(schedule);
        trace_free(trace);
        fake_trace_free(&fake);
    }
    return sum;
}

static void steals_and_rebalances_match_tick_by_tick(void **state) {
    (void)state;
    const Playthrough seen = compare_on_random_traces((FakeShape){.seed = 1 << 20, .oddities = true}, 7, 1);
    assert_true(seen.steals > 50 && seen.rebalanced_threads > 10);
}

static void hand_offs_and_parking_match_tick_by_tick(void **state) {
    (void)state;
    const Playthrough seen =
        compare_on_random_traces((FakeShape){.seed = 2 << 20, .hand_offs = true, .oddities = true}, 7, 1);
    assert_true(seen.hand_offs > 50 && seen.unparkings > 5 && seen.rebalanced_threads > 10);
}

static void kernel_code_matches_tick_by_tick(void **state) {
    (void)state;
    const FakeShape shape = {.seed = 3 << 20, .hand_offs = true, .kernel_code = true, .oddities = true};
    assert_true(compare_on_random_traces(shape, 7, 1).hand_offs > 50);
}

static void old_versions_match_tick_by_tick(void **state) {
    (void)state;
    assert_true(compare_on_random_traces((FakeShape){.seed = 4 << 20, .hand_offs = true}, 5, 1).steals > 50);
}

static void two_workloads_with_the_same_tids_match_tick_by_tick(void **state) {
    (void)state;
    assert_true(compare_on_random_traces((FakeShape){.seed = 5 << 20, .hand_offs = true}, 7, 2).hand_offs >
                50);
}

static FakeFile *add_worker(FakeTrace *fake, uint64_t instrs) {
    FakeFile *file = fake_thread(fake, FAKE_FIRST_TID + fake->files.count);
    fake_sighting(file, fake->files.count, 0);
    fake_instrs(file, instrs);
    return file;
}

static void block_then_finish(FakeFile *file, uint64_t latency_us, uint64_t instrs) {
    fake_sighting(file, 10, 0);
    fake_call(file, FAKE_READ, true);
    fake_sighting(file, 10 + latency_us, 0);
    fake_instrs(file, instrs);
    fake_exit(file);
}

static void slices_say_why_they_ended(void **state) {
    (void)state;
    FakeTrace fake = {0};
    block_then_finish(add_worker(&fake, 4), 1000, 2);
    fake_exit(add_worker(&fake, 15));
    add_worker(&fake, 3);
    assert_fake_lanes(&fake, "cores=1,quantum=10,order-time=0,time-units-per-us=1",
                      "A 0-4 blocked, B 4-14 quantum, C 14-17 cut, B 17-22 exit, A 104-106 exit");
}

static void hand_off_is_a_direct_switch(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *first = add_worker(&fake, 5);
    fake_marker(first, MARKER_TIMEOUT, 1000);
    fake_marker(first, MARKER_HAND_OFF, FAKE_FIRST_TID + 2);
    block_then_finish(first, 1, 1);
    fake_exit(add_worker(&fake, 7));
    fake_exit(add_worker(&fake, 3));
    Trace *trace = fake_trace_build(&fake);
    Schedule *schedule = build_schedule(trace, "cores=1,time-units-per-us=1");
    assert_lanes(schedule, "A 0-5 hand-off, C 5-8 exit, B 8-15 exit, A 105-106 exit");
    const Slice *slices = schedule->lanes[0].slices.at;
    assert_true(slices[0].direct && slices[0].voluntary && !slices[1].direct);
    assert_int_equal(slices[1].arrival, ARRIVAL_HAND_OFF);
    assert_int_equal(slices[2].arrival, ARRIVAL_OWN_QUEUE);
    assert_int_equal(slice_ready(schedule, &slices[2], NULL), 0);
    assert_int_equal(slice_ready(schedule, &slices[3], &slices[0]), 105);
    schedule_free(schedule);
    trace_free(trace);
    fake_trace_free(&fake);
}

static void idle_core_steals_once_the_threshold_has_passed(void **state) {
    (void)state;
    FakeTrace fake = {0};
    fake_exit(add_worker(&fake, 100));
    fake_exit(add_worker(&fake, 5));
    fake_exit(add_worker(&fake, 10));
    Trace *trace = fake_trace_build(&fake);
    Schedule *schedule =
        build_schedule(trace, "cores=2,time-units-per-us=1,migration-threshold-us=20,steal-attempt-period=1");
    assert_lanes(schedule, "A 0-100 exit | B 0-5 exit, C 20-30 exit");
    assert_int_equal(schedule->lanes[1].slices.at[1].arrival, ARRIVAL_STOLEN);
    schedule_free(schedule);
    trace_free(trace);
    fake_trace_free(&fake);
}

/* Played tick by tick, this would never end. */
static void idle_time_costs_nothing(void **state) {
    (void)state;
    FakeTrace fake = {0};
    block_then_finish(add_worker(&fake, 1), 1000000000, 1);
    assert_fake_lanes(&fake,
                      "cores=3,block-scale=1,block-max-us=1G,steal-attempt-period=1,rebalance-period-us=0",
                      "A 0-1 blocked, A 1000000000001-1000000000002 exit | - | -");
}

static void schedule_too_long_for_exact_numbers_is_refused(void **state) {
    (void)state;
    FakeTrace fake = {0};
    block_then_finish(add_worker(&fake, 1), 1000000, 1);
    Trace *trace = fake_trace_build(&fake);
    assert_refused(trace, "block-scale=1M,block-max-us=1000G,time-units-per-us=1M", "longer than 2^53 ticks");
    trace_free(trace);
    fake_trace_free(&fake);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(steals_and_rebalances_match_tick_by_tick),
        cmocka_unit_test(hand_offs_and_parking_match_tick_by_tick),
        cmocka_unit_test(kernel_code_matches_tick_by_tick),
        cmocka_unit_test(old_versions_match_tick_by_tick),
        cmocka_unit_test(two_workloads_with_the_same_tids_match_tick_by_tick),
        cmocka_unit_test(slices_say_why_they_ended),
        cmocka_unit_test(hand_off_is_a_direct_switch),
        cmocka_unit_test(idle_core_steals_once_the_threshold_has_passed),
        cmocka_unit_test(idle_time_costs_nothing),
        cmocka_unit_test(schedule_too_long_for_exact_numbers_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
