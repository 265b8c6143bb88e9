#include "sched/schedules.h"

static ScheduleSpec parsed(const char *text) {
    ScheduleSpec spec;
    Error error;
    if (!spec_parse(text, &spec, &error))
        fail_msg("%s", error.message);
    return spec;
}

static void assert_usage_error(const char *text, const char *message_part) {
    ScheduleSpec spec;
    Error error;
    assert_false(spec_parse(text, &spec, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, message_part);
}

static void assert_described_as(const char *text, const char *expected) {
    const ScheduleSpec spec = parsed(text);
    Text description = {0};
    knobs_describe(&spec.knobs, &description);
    assert_string_equal(text_string(&description), expected);
    ARRAY_FREE(&description);
}

static void each_kind_has_its_word(void **state) {
    (void)state;
    assert_ptr_equal(parsed("recorded").source, &RECORDED_SOURCE);
    assert_ptr_equal(parsed("synthetic").source, &SYNTHETIC_SOURCE);
    assert_ptr_equal(parsed("cores=2").source, &SYNTHETIC_SOURCE);
    const ScheduleSpec replay = parsed("time-units-per-us=10,replay=a,b=c.zip");
    assert_ptr_equal(replay.source, &REPLAY_SOURCE);
    assert_string_equal(replay.path, "a,b=c.zip");
    assert_true(replay.knobs.value[KNOB_TICKS_PER_US].ratio == 10);
}

static void description_names_only_what_is_not_standard(void **state) {
    (void)state;
    assert_described_as("quantum=20M", "");
    assert_described_as("block-scale=0.25, quantum = 1.5M ,cores=8,",
                        "cores=8,quantum=1500000,block-scale=0.25");
    assert_described_as("quantum=3000K,steal-attempt-period=2G", "quantum=3M,steal-attempt-period=2G");
}

static void dynamorio_spellings_are_accepted(void **state) {
    (void)state;
    assert_described_as("sched_quantum=5,-sched_block_max_us=7", "quantum=5,block-max-us=7");
    assert_described_as("sched_disable_direct_switches", "direct-switches=0");
    assert_described_as("order_time=false", "order-time=0");
}

static void every_knob_takes_both_ends_of_its_range_and_no_more(void **state) {
    (void)state;
    for (const KnobInfo *knob = KNOBS; knob < KNOBS + KNOB_COUNT; knob++) {
        if (!knob->type->number)
            continue;
        const double ends[] = {knob->bounds.least, knob->type == &FLAG_KNOB ? 1 : knob->bounds.most};
        for (size_t i = 0; i < COUNT_OF(ends); i++)
            assert_true(knob->type->number(
                            parsed(format_word("%s=%s", knob->name, exact_number_text(ends[i]).text).text)
                                .knobs.value[knob - KNOBS]) == ends[i]);
        assert_usage_error(format_word("%s=%.0f", knob->name, 2 * ends[1]).text, knob->name);
        assert_usage_error(format_word("%s=-1", knob->name).text, knob->name);
    }
}

static void a_list_is_read_as_it_is_written(void **state) {
    (void)state;
    KnobValue value = {.list = {""}};
    assert_true(LIST_KNOB.parse("141+142:0", (KnobBounds){0}, &value));
    assert_string_equal(LIST_KNOB.text(value).text, "141+142:0");
    assert_null(LIST_KNOB.number);
}

static void grouped_digits_are_one_number(void **state) {
    (void)state;
    assert_described_as("quantum=1,000,000,cores=2", "cores=2,quantum=1M");
    assert_described_as("quantum=10_000", "quantum=10000");
}

static void refusals_show_the_way_out(void **state) {
    (void)state;
    assert_usage_error("cores=2,quantom=5", "unknown knob 'quantom'; did you mean 'quantum'?");
    assert_usage_error("recoded", "did you mean 'recorded'?");
    assert_usage_error("cores=0", "cores must be a whole number from 1 to 4096, not '0'");
    assert_usage_error("cores=2.5", "whole number");
    assert_usage_error("block-scale=0", "block-scale must be a number from");
    assert_usage_error("order-time=2", "must be 0 or 1");
    assert_usage_error("cores", "needs a value, as in cores=8");
    assert_usage_error("recorded,cores=2", "takes no knobs");
    assert_usage_error("replay=", "needs a file");
    assert_usage_error("", "a schedule is");
}

static void assert_default(const Trace *trace, const ScheduleSource *source, uint32_t lanes) {
    const ScheduleSpec spec = spec_of(NULL);
    Schedule *schedule = schedule_build(trace, &spec, &(Task){0}, &(Error){0});
    assert_ptr_equal(schedule->source, source);
    assert_int_equal(schedule->lane_count, lanes);
    schedule_free(schedule);
}

static void default_is_recorded_if_the_cpus_are_known(void **state) {
    (void)state;
    Trace *known = fake_random_trace((FakeShape){.threads = 3, .cpus = 3});
    Trace *unknown = fake_random_trace((FakeShape){.threads = 3});
    assert_default(known, &RECORDED_SOURCE, 3);
    assert_int_equal(default_core_count(known), 3);
    assert_default(unknown, &SYNTHETIC_SOURCE, 4);
    unknown->peak_live_cores = 9;
    assert_default(unknown, &SYNTHETIC_SOURCE, 9);
    assert_refused(unknown, "recorded", "--schedule cores=9");
    trace_free(known);
    trace_free(unknown);
}

static void two_workloads_have_no_recorded_schedule(void **state) {
    (void)state;
    FakeTrace fake = {0};
    for (; fake.workload < 2; fake.workload++)
        fake_random_threads(&fake, (FakeShape){.threads = 2, .cpus = 2});
    Trace *trace = fake_trace_build(&fake);
    assert_default(trace, &SYNTHETIC_SOURCE, 2);
    assert_refused(trace, "recorded", "separate workloads");
    trace_free(trace);
    fake_trace_free(&fake);
}

static void a_cancelled_task_builds_nothing(void **state) {
    (void)state;
    Trace *trace = fake_random_trace((FakeShape){.threads = 3, .cpus = 3});
    for (int synthetic = 0; synthetic < 2; synthetic++) {
        const ScheduleSpec spec = spec_of(synthetic ? &SYNTHETIC_SOURCE : &RECORDED_SOURCE);
        Error error;
        assert_null(schedule_build(trace, &spec, &(Task){.cancelled = true}, &error));
        assert_int_equal(error.kind, ERROR_CANCELLED);
    }
    trace_free(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_has_its_word),
        cmocka_unit_test(description_names_only_what_is_not_standard),
        cmocka_unit_test(dynamorio_spellings_are_accepted),
        cmocka_unit_test(every_knob_takes_both_ends_of_its_range_and_no_more),
        cmocka_unit_test(a_list_is_read_as_it_is_written),
        cmocka_unit_test(grouped_digits_are_one_number),
        cmocka_unit_test(refusals_show_the_way_out),
        cmocka_unit_test(default_is_recorded_if_the_cpus_are_known),
        cmocka_unit_test(two_workloads_have_no_recorded_schedule),
        cmocka_unit_test(a_cancelled_task_builds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
