#include "sched/schedules.h"

/* The rule, sighting by sighting */

typedef struct {
    Time time, back, forward; /* how far the thread reaches either way */
    bool stall_before, stall_after;
    ThreadId thread;
    size_t sighting;
} Sighting;

typedef ARRAY(Sighting) Sightings;
typedef ARRAY(Slice) Slices;

static int by_value(const void *a, const void *b) {
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static Time stall_threshold_ns(const Trace *trace) {
    ARRAY(int64_t) work_us = {0};
    ARRAY_EACH (thread, &trace->threads) {
        for (size_t sighting = 1; sighting < thread_sightings(thread); sighting++) {
            const int64_t span_us = thread_time_us(thread, sighting) - thread_time_us(thread, sighting - 1);
            if (span_us >= 0 && span_position(thread, sighting) > span_position(thread, sighting - 1))
                ARRAY_PUSH(&work_us, span_us);
        }
    }
    ARRAY_SORT(&work_us, by_value);
    const int64_t median_us = work_us.at[work_us.count / 2];
    ARRAY_FREE(&work_us);
    return MAX(10 * median_us, 1000) * NS_PER_US;
}

static void add_sightings(const Trace *trace, ThreadId id, Time stall_ns, Sightings *by_cpu) {
    const Thread *thread = &trace->threads.at[id];
    const uint16_t *places = thread->history.place.at;
    Sighting *previous = NULL;
    for (size_t nth = 0; nth < thread_sightings(thread); nth++) {
        const uint32_t cpu = places[nth] & PLACE_CPU_MASK;
        const Time time = MAX(thread_time_us(thread, nth) * NS_PER_US, previous ? previous->time : 0);
        Sighting sighting = {time, time, time, .thread = id, .sighting = nth};
        if (previous && !(places[nth - 1] & PLACE_CALL && time - previous->time >= 600000)) {
            const bool migrates = cpu != (places[nth - 1] & PLACE_CPU_MASK);
            previous->forward = migrates ? (previous->time + time) / 2 : time;
            sighting.back = migrates ? previous->forward : previous->time;
            previous->stall_after = sighting.stall_before = time - previous->time > stall_ns;
        }
        ARRAY_PUSH(&by_cpu[cpu], sighting);
        previous = ARRAY_LAST(&by_cpu[cpu]);
    }
}

static int by_time(const void *left, const void *right) {
    const Sighting *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->sighting, b->sighting);
}

static void cover(Slices *slices, ThreadId thread, Range time, bool stall) {
    Slice *last = slices->count ? ARRAY_LAST(slices) : NULL;
    if (last && last->thread == thread && last->stall == stall && last->time.end == time.start)
        last->time.end = time.end;
    else if (time.start < time.end)
        ARRAY_PUSH(slices, (Slice){.time = time, .thread = thread, .stall = stall});
}

/* False if two threads are seen at one time, where the rule leaves the order open. */
static bool lay_out_plainly(Sightings *sightings, Slices *slices) {
    ARRAY_SORT(sightings, by_time);
    for (size_t i = 1; i < sightings->count; i++) {
        Sighting *earlier = &sightings->at[i - 1], *later = &sightings->at[i];
        if (earlier->time == later->time && earlier->thread != later->thread)
            return false;
        earlier->forward = MIN(earlier->forward, later->time);
        later->back = MAX(later->back, earlier->time);
        if (earlier->forward > later->back)
            earlier->forward = later->back = (earlier->forward + later->back) / 2;
    }
    ARRAY_EACH (seen, sightings) {
        cover(slices, seen->thread, (Range){seen->back, seen->time}, seen->stall_before);
        cover(slices, seen->thread, (Range){seen->time, seen->forward}, seen->stall_after);
    }
    return true;
}

static void assert_lane_covers(const Lane *lane, const Slices *plain) {
    Slices ours = {0};
    ARRAY_EACH (slice, &lane->slices)
        cover(&ours, slice->thread, slice->time, slice->stall);
    assert_int_equal(ours.count, plain->count);
    for (size_t i = 0; i < ours.count; i++) {
        assert_memory_equal(&ours.at[i].time, &plain->at[i].time, sizeof(Range));
        assert_int_equal(ours.at[i].thread, plain->at[i].thread);
        assert_int_equal(ours.at[i].stall, plain->at[i].stall);
    }
    ARRAY_FREE(&ours);
}

static FakeShape crowded_shape(uint64_t seed) {
    return (FakeShape){seed,
                       1 + seed % 7,
                       1 + seed % 4,
                       .burst_instrs = 5,
                       .kernel_code = seed % 5 == 0,
                       .oddities = seed % 2};
}

static void lanes_follow_the_rule_sighting_by_sighting(void **state) {
    (void)state;
    size_t compared = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        Trace *trace = fake_random_trace(crowded_shape(seed));
        Schedule *schedule = build_schedule(trace, "recorded");
        Sightings by_cpu[4] = {0};
        for (ThreadId id = 0; id < trace->threads.count; id++)
            add_sightings(trace, id, stall_threshold_ns(trace), by_cpu);
        for (const Lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++) {
            Slices plain = {0};
            if (lay_out_plainly(&by_cpu[lane->cpu], &plain)) {
                assert_lane_covers(lane, &plain);
                compared++;
            }
            ARRAY_FREE(&plain);
            ARRAY_FREE(&by_cpu[lane->cpu]);
        }
        schedule_free(schedule);
        trace_free(trace);
    }
    assert_true(compared > 300);
}

static void assert_instructions_on_their_cpus(const Schedule *schedule, ThreadId id) {
    const Thread *thread = &schedule->trace->threads.at[id];
    for (uint64_t position = 0; position < thread_instrs(thread); position++) {
        const Slice *slice = schedule_slice_at_position(schedule, id, position);
        assert_in_range(position, slice->first_instr, slice_end_instr(slice) - 1);
        assert_int_equal(schedule->lanes[slice->lane].cpu,
                         thread->history.place.at[span_at_position(thread, position)] & PLACE_CPU_MASK);
        assert_in_range(slice_time_of(schedule, slice, position), slice->time.start, slice->time.end);
    }
}

static void every_instruction_is_on_the_cpu_of_the_sighting_before_it(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 200; seed++) {
        FakeTrace fake = {.version = 3 + seed % 5};
        FakeShape shape = crowded_shape(seed);
        shape.threads *= 3;
        fake_random_threads(&fake, shape);
        Trace *trace = fake_trace_build(&fake);
        Schedule *schedule = build_schedule(trace, "recorded");
        assert_int_equal(schedule->times_estimated, fake.version < 6);
        for (ThreadId id = 0; id < trace->threads.count; id++)
            assert_instructions_on_their_cpus(schedule, id);
        schedule_free(schedule);
        trace_free(trace);
        fake_trace_free(&fake);
    }
}

static void lanes_do_not_depend_on_the_number_of_workers(void **state) {
    (void)state;
    Trace *trace =
        fake_random_trace((FakeShape){.threads = 60, .cpus = 3, .burst_instrs = 3, .oddities = true});
    const ScheduleSpec spec = spec_of(&RECORDED_SOURCE);
    Error error;
    Schedule *one = schedule_build(trace, &spec, &(Task){.workers = 1}, &error);
    Schedule *many = schedule_build(trace, &spec, &(Task){.workers = 5}, &error);
    assert_same_lanes(one, many);
    schedule_free(one);
    schedule_free(many);
    trace_free(trace);
}

/* Examples */

static void work(FakeFile *file, uint64_t start_us, uint64_t stop_us, uint64_t cpu) {
    fake_sighting(file, start_us, cpu);
    fake_instrs(file, 10);
    fake_sighting(file, stop_us, cpu);
}

static void only_a_long_call_leaves_the_cpu(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, 1);
    work(file, 0, 10, 0);
    fake_call(file, FAKE_READ, true);
    work(file, 609, 620, 0);
    fake_call(file, FAKE_GETPID, false);
    work(file, 1220, 1230, 0);
    fake_exit(file);
    assert_fake_lanes(&fake, "recorded", "A 0-620 blocked, A 1220-1230 exit");
}

static void another_thread_seen_in_a_span_preempts(void **state) {
    (void)state;
    FakeTrace fake = {0};
    work(fake_thread(&fake, 1), 0, 100, 0);
    work(fake_thread(&fake, 2), 40, 60, 0);
    assert_fake_lanes(&fake, "recorded", "A 0-40 preempted, B 40-60 cut, A 60-100 cut");
}

static void a_migration_gives_each_cpu_half_and_long_spans_stall(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, 1);
    work(file, 0, 10, 2);
    work(file, 30, 40, 7);
    work(file, 5040, 5050, 7);
    fake_exit(file);
    assert_fake_lanes(&fake, "recorded",
                      "A 0-20 migrated | A 20-40 continues, A 40-5040 stall continues, A 5040-5050 exit");
}

static void a_thread_pushed_off_while_migrating_is_runnable(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, 1);
    work(file, 0, 10, 0);
    work(file, 210, 220, 1 << 12 | 1);
    work(fake_thread(&fake, 2), 20, 200, 0);
    Trace *trace = fake_trace_build(&fake);
    Schedule *schedule = build_schedule(trace, "recorded");
    assert_lanes(schedule, "A 0-20 migrated, B 20-200 cut | A 110-220 cut");
    assert_int_equal(slice_ready(schedule, schedule->threads[0].at[1], schedule->threads[0].at[0]),
                     20 * NS_PER_US);
    assert_int_equal(schedule->lanes[1].node, 1);
    schedule_free(schedule);
    trace_free(trace);
    fake_trace_free(&fake);
}

static void time_between_windows_is_untraced(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, 1);
    for (uint64_t window = 0; window < 2; window++) {
        fake_sighting(file, 500 * window, 0);
        fake_marker(file, MARKER_WINDOW, window);
        fake_instrs(file, 10);
        fake_sighting(file, 500 * window + 20, 0);
    }
    Trace *trace = fake_trace_build(&fake);
    Schedule *schedule = build_schedule(trace, "recorded");
    assert_lanes(schedule, "A 0-20 untraced, A 500-520 cut");
    assert_int_equal(ranges_covered(&schedule->untraced, (Range){0, schedule->length}), 480 * NS_PER_US);
    schedule_free(schedule);
    trace_free(trace);
    fake_trace_free(&fake);
}

static void a_buffer_stamped_with_a_later_windows_start_stays_in_place(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, 1);
    static const struct {
        uint64_t start_us, stop_us, window;
    } BUFFERS[] = {{9000, 10, 0}, {10, 20, 0}, {9000, 40, 0}, {20000, 9030, 1}, {9030, 9050, 1}};
    for (size_t i = 0; i < COUNT_OF(BUFFERS); i++) {
        fake_sighting(file, BUFFERS[i].start_us, 0);
        fake_marker(file, MARKER_WINDOW, BUFFERS[i].window);
        fake_instrs(file, 10);
        fake_sighting(file, BUFFERS[i].stop_us, 0);
    }
    work(fake_thread(&fake, 2), 0, 5, 0);
    assert_fake_lanes(&fake, "recorded", "B 0-5 cut, A 10-40 untraced, A 9030-9050 cut");
}

static void assert_old_version_lanes(uint32_t version, const char *expected) {
    FakeTrace fake = {.version = version};
    FakeFile *file = fake_thread(&fake, 1);
    static const uint64_t TIMES_US[] = {0, 100, 200, 9000};
    for (size_t i = 0; i < COUNT_OF(TIMES_US); i++) {
        fake_sighting(file, TIMES_US[i], 0);
        fake_instrs(file, 1000);
    }
    assert_fake_lanes(&fake, "recorded", expected);
}

static void old_versions_get_the_missing_end_from_the_usual_rate(void **state) {
    (void)state;
    assert_old_version_lanes(5, "A 0-300 unseen, A 9000-9100 cut");
    assert_old_version_lanes(3, "A 0-200 unseen, A 8900-9000 cut");
}

static void a_blocking_call_is_found_behind_stray_instructions(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, 1);
    work(file, 0, 10, 0);
    fake_futex(file, 0x1000, true);
    fake_instrs(file, 2);
    work(file, 2000, 2010, 0);
    Trace *trace = fake_trace_build(&fake);
    Schedule *schedule = build_schedule(trace, "recorded");
    assert_int_equal(slice_call(schedule, schedule->threads[0].at[0])->value, 0x1000);
    assert_true(schedule->threads[0].at[0]->voluntary);
    assert_null(slice_call(schedule, schedule->threads[0].at[1]));
    schedule_free(schedule);
    trace_free(trace);
    fake_trace_free(&fake);
}

/* Core-sharded */

static void run_on_core(FakeFile *core, uint64_t tid, uint64_t instrs) {
    fake_switch(core, tid);
    fake_sighting(core, 0, 0);
    fake_instrs(core, instrs);
}

static void core_sharded_files_are_the_schedule(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *first = fake_core(&fake), *second = fake_core(&fake);
    run_on_core(first, 1, 10);
    fake_call(first, FAKE_READ, true);
    fake_ticks(first, MARKER_IDLE, 5);
    run_on_core(first, 2, 4);
    fake_exit(first);
    fake_ticks(second, MARKER_IDLE, 8);
    fake_ticks(second, MARKER_WAIT, 3);
    run_on_core(second, 1, 20);
    fake_exit(second);
    fake_ticks(second, MARKER_IDLE, 9);
    Trace *trace = fake_trace_build(&fake);
    Schedule *schedule = build_schedule(trace, "recorded");
    assert_ptr_equal(schedule->source, &CORE_SHARDED_SOURCE);
    assert_lanes(schedule, "A 0-10 blocked, B 15-19 exit | A 11-31 exit");
    assert_int_equal(ranges_covered(&schedule->lanes[1].waits, (Range){0, 40}), 3);
    assert_int_equal(schedule->lanes[0].end, 19);
    assert_int_equal(schedule->length, 40);
    assert_false(schedule->threads[1].at[0]->switches);
    assert_true(schedule->threads[0].at[1]->switches);
    schedule_free(schedule);
    trace_free(trace);
    fake_trace_free(&fake);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_follow_the_rule_sighting_by_sighting),
        cmocka_unit_test(every_instruction_is_on_the_cpu_of_the_sighting_before_it),
        cmocka_unit_test(lanes_do_not_depend_on_the_number_of_workers),
        cmocka_unit_test(only_a_long_call_leaves_the_cpu),
        cmocka_unit_test(another_thread_seen_in_a_span_preempts),
        cmocka_unit_test(a_migration_gives_each_cpu_half_and_long_spans_stall),
        cmocka_unit_test(a_thread_pushed_off_while_migrating_is_runnable),
        cmocka_unit_test(time_between_windows_is_untraced),
        cmocka_unit_test(a_buffer_stamped_with_a_later_windows_start_stays_in_place),
        cmocka_unit_test(old_versions_get_the_missing_end_from_the_usual_rate),
        cmocka_unit_test(a_blocking_call_is_found_behind_stray_instructions),
        cmocka_unit_test(core_sharded_files_are_the_schedule),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
