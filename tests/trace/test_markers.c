/* What the markers of one thread become in its index. */
#include "fixture.h"

static const Event *event_of(const Trace *trace, size_t nth, EventKind kind) {
    const History *history = &trace->threads.at[0].history;
    assert_true(nth < history->events.count);
    assert_int_equal(history->events.at[nth].kind, kind);
    return &history->events.at[nth];
}

static FakeFile *started_thread(FakeTrace *fake) {
    FakeFile *file = fake_thread(fake, 7);
    fake_sighting(file, 0, 0);
    fake_instrs(file, 10);
    return file;
}

static void a_futex_call_keeps_its_address_direction_and_latency(void **state) {
    FakeFile *file = started_thread(*state);
    for (uint64_t waits = 0; waits <= 1; waits++) {
        fake_sighting(file, 1000 * waits + 5, 0);
        fake_futex(file, 0x601000 + waits, waits);
        fake_marker(file, MARKER_ARGUMENT, 1);
        fake_sighting(file, 1000 * waits + 705, 1);
        if (waits)
            fake_marker(file, MARKER_SYSCALL_FAILED, 11);
        fake_instrs(file, 10);
    }
    Trace *trace = fake_trace_load(*state);
    const Event *wake = event_of(trace, 0, EVENT_CALL), *wait = event_of(trace, 1, EVENT_CALL);
    assert_int_equal(wake->flags, CALL_COUNTED | CALL_MAY_BLOCK | CALL_FUTEX_WAKE | CALL_FUTEX_SHARED);
    assert_int_equal(wait->flags,
                     CALL_COUNTED | CALL_MAY_BLOCK | CALL_FUTEX_WAIT | CALL_FUTEX_SHARED | CALL_FAILED);
    assert_int_equal(wait->value, 0x601001);
    assert_int_equal(call_latency_us(&trace->threads.at[0], wait), 700);
    assert_ptr_equal(thread_call_at(&trace->threads.at[0], 20), wait);
    assert_null(thread_call_at(&trace->threads.at[0], 19));
    assert_string_equal(syscall_name(trace->threads.at[0].architecture, wait->number).text, "futex");
    trace_free(trace);
}

static void a_public_trace_has_calls_without_numbers_and_no_cpus(void **state) {
    FakeFile *file = fake_thread(*state, 7);
    fake_sighting(file, 0, FAKE_UNKNOWN_CPU);
    fake_instrs(file, 10);
    fake_marker(file, MARKER_MAYBE_BLOCKING, 0);
    Trace *trace = fake_trace_load(*state);
    assert_int_equal(event_of(trace, 0, EVENT_CALL)->number, NO_NUMBER);
    assert_int_equal(trace->syscalls, 0);
    assert_int_equal(trace->maybe_blocking, 1);
    assert_false(trace->cpus_known);
    trace_free(trace);
}

static void an_aborted_sequence_is_no_signal(void **state) {
    FakeFile *file = started_thread(*state);
    fake_marker(file, MARKER_RSEQ_ABORT, 0);
    fake_marker(file, MARKER_SIGNAL, 0);
    fake_instrs(file, 1);
    fake_marker(file, MARKER_SIGNAL, 0);
    fake_marker(file, MARKER_SIGNAL_NUMBER, 14);
    Trace *trace = fake_trace_load(*state);
    assert_int_equal(event_of(trace, 0, EVENT_SIGNAL)->instrs, 11);
    assert_string_equal(signal_name(event_of(trace, 0, EVENT_SIGNAL)->number).text, "SIGALRM");
    trace_free(trace);
}

static void kernel_instructions_are_counted_up_to_any_position(void **state) {
    FakeFile *file = started_thread(*state);
    fake_call(file, FAKE_READ, true);
    fake_marker(file, MARKER_KERNEL_CALL_START, 0);
    fake_instrs(file, 5);
    fake_marker(file, MARKER_KERNEL_CALL_END, 0);
    fake_instrs(file, 10);
    fake_marker(file, MARKER_KERNEL_SWITCH_START, 0);
    fake_instrs(file, 3);
    Trace *trace = fake_trace_load(*state);
    const Thread *thread = &trace->threads.at[0];
    for (uint64_t position = 0; position <= 28; position++)
        assert_int_equal(thread_kernel_instrs_before(thread, position),
                         CLAMP(position, 10, 15) - 10 + MAX(position, 25) - 25);
    assert_int_equal(trace->kernel_instrs, 8);
    assert_ptr_equal(thread_call_at(thread, 15), event_of(trace, 0, EVENT_CALL));
    trace_free(trace);
}

static void a_cpu_marker_of_any_value_gives_a_cpu_and_a_node(void **state) {
    FakeFile *file = started_thread(*state);
    fake_sighting(file, 1, 3 << 12 | 5);
    fake_sighting(file, 2, UINT64_MAX - BIT(20));
    Trace *trace = fake_trace_load(*state);
    assert_int_equal(trace->cpus.count, 3);
    assert_true(trace->cpus.at[1].cpu == 5 && trace->cpus.at[1].node == 3);
    assert_int_equal(trace->cpus.at[2].cpu, 4095);
    trace_free(trace);
}

static void a_new_window_marks_the_sighting_before_its_marker(void **state) {
    FakeFile *file = fake_thread(*state, 7);
    for (uint64_t sighting = 0; sighting < 4; sighting++) {
        fake_sighting(file, 10 * sighting, 0);
        fake_marker(file, MARKER_WINDOW, sighting / 2);
    }
    Trace *trace = fake_trace_load(*state);
    for (size_t sighting = 0; sighting < 4; sighting++)
        assert_int_equal(trace->threads.at[0].history.place.at[sighting],
                         sighting == 2 ? PLACE_AFTER_UNTRACED : 0);
    trace_free(trace);
}

static void every_version_loads_and_a_newer_one_warns(void **state) {
    FakeTrace *fake = *state;
    for (fake->version = 1; fake->version <= VERSION_NEWEST_KNOWN + 1; fake->version++) {
        save(short_thread(fake, 7, 10), "file", CONTAINER_NONE);
        Trace *trace = load_trace("file");
        assert_int_equal(trace->version, fake->version);
        assert_int_equal(trace->warnings.count, fake->version > VERSION_NEWEST_KNOWN);
        trace_free(trace);
    }
}

static void version_4_from_before_its_change_is_read_as_3(void **state) {
    ((FakeTrace *)*state)->version = 4;
    fake_marker(fake_thread(*state, 7), MARKER_TIMESTAMP,
                UNIX_EPOCH_TIMESTAMP_US + UINT64_C(1650000000000000));
    Trace *trace = fake_trace_load(*state);
    assert_int_equal(trace->version, 3);
    trace_free(trace);
}

static void a_32_bit_clock_wraps_within_and_between_files(void **state) {
    const uint64_t wrap_us = BIT(32) - FAKE_START_US % BIT(32);
    for (uint64_t i = 0; i < 2; i++) {
        FakeFile *file = fake_thread(*state, 7 + i);
        fake_sighting(file, i ? wrap_us - 30 : wrap_us + 10, 0);
        fake_sighting(file, wrap_us + 20, 0);
        write_trace_file(i ? "b" : "a", (Packing){.narrow = true}, file->records.at, file->records.count);
    }
    Trace *trace = load_trace(".");
    assert_int_equal(thread_time_us(&trace->threads.at[0], 0), 40);
    assert_int_equal(thread_time_us(&trace->threads.at[1], 0), 0);
    assert_int_equal(thread_time_us(&trace->threads.at[1], 1), 50);
    trace_free(trace);
}

static void time_stepping_back_and_a_missing_footer_only_warn(void **state) {
    FakeFile *file = started_thread(*state);
    save(file, "a", CONTAINER_NONE);
    Trace *trace = load_trace("a");
    assert_warns(trace, false, "a: no footer");
    trace_free(trace);

    fake_sighting(file, 50, 0);
    fake_sighting(file, 47, 0);
    fake_exit(file);
    save(file, "a", CONTAINER_NONE);
    file = fake_thread(*state, 8);
    fake_sighting(file, 50, 0);
    fake_sighting(file, 49, 0);
    fake_exit(file);
    save(file, "b", CONTAINER_NONE);
    trace = load_trace(".");
    assert_warns(trace, false, "a and 1 other file: time steps back, by up to 3.00 µs");
    trace_free(trace);
}

static void a_column_gives_back_values_of_any_size(void **state) {
    (void)state;
    History history = {0};
    uint64_t values[500];
    Random random = {1};
    for (size_t sighting = 0; sighting < COUNT_OF(values); sighting++) {
        values[sighting] = BIT(40) + random_magnitude(&random, BIT(35));
        history_add_sighting(&history, values[sighting], (Counts){0}, 0);
    }
    for (size_t sighting = 0; sighting < COUNT_OF(values); sighting++)
        assert_int_equal(column_get(&history.timestamp_us, sighting), values[sighting]);
    history_free(&history);
}

static void calls_are_named_by_architecture(void **state) {
    (void)state;
    assert_string_equal(syscall_name(architecture_of(FILE_TYPE_AARCH64), 98).text, "futex");
    assert_string_equal(syscall_name(architecture_of(FILE_TYPE_X86), 240).text, "futex");
    assert_string_equal(syscall_name(ARCH_X86_64, 435).text, "clone3");
    assert_string_equal(syscall_name(ARCH_X86_64, 400).text, "syscall 400");
    assert_string_equal(syscall_name(ARCH_UNKNOWN, 1).text, "syscall 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_futex_call_keeps_its_address_direction_and_latency),
        FOLDER_TEST(a_public_trace_has_calls_without_numbers_and_no_cpus),
        FOLDER_TEST(an_aborted_sequence_is_no_signal),
        FOLDER_TEST(kernel_instructions_are_counted_up_to_any_position),
        FOLDER_TEST(a_cpu_marker_of_any_value_gives_a_cpu_and_a_node),
        FOLDER_TEST(a_new_window_marks_the_sighting_before_its_marker),
        FOLDER_TEST(every_version_loads_and_a_newer_one_warns),
        FOLDER_TEST(version_4_from_before_its_change_is_read_as_3),
        FOLDER_TEST(a_32_bit_clock_wraps_within_and_between_files),
        FOLDER_TEST(time_stepping_back_and_a_missing_footer_only_warn),
        FOLDER_TEST(a_column_gives_back_values_of_any_size),
        FOLDER_TEST(calls_are_named_by_architecture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
