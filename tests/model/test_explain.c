#include "base/files.h"
#include "model/simulation/dynamorio.h"
#include "model/timeline/explain.h"
#include "model/timeline/moments.h"
#include "support/check.h"
#include "support/fake_trace.h"
#include "support/trace_writer.h"

#include <string.h>

/* One thread that blocks on cpu0 and goes on on cpu3, and one that stays on cpu0. */
static int make_trace(void **state) {
    FakeTrace fake = {0};
    FakeFile *mover = fake_thread(&fake, 1), *stayer = fake_thread(&fake, 2);
    fake_sighting(mover, 0, 0);
    fake_instrs(mover, 10);
    fake_sighting(mover, 100, 0);
    fake_futex(mover, 0x1000, true);
    fake_sighting(mover, 12500, 3);
    fake_instrs(mover, 10);
    fake_sighting(mover, 12600, 3);
    fake_exit(mover);
    fake_sighting(stayer, 200, 0);
    fake_instrs(stayer, 10);
    *state = fake_trace_build(&fake);
    fake_trace_free(&fake);
    return 0;
}

static int free_trace(void **state) {
    trace_free(*state);
    return 0;
}

static void assert_text(Text *text, const char *expected) {
    assert_string_equal(text_string(text), expected);
    ARRAY_FREE(text);
}

static void slices_tell_how_they_end_and_arrive(void **state) {
    Timeline *timeline = build_timeline(*state, "recorded");
    const Slice *const *slices = timeline->schedule->threads[0].at;
    Text text = {0};
    explain_end(timeline->schedule, NULL, slices[0], &text);
    assert_text(&text, "blocked in futex wait 0x1000 for 12.4 ms; next on cpu3");
    explain_end(timeline->schedule, NULL, slices[1], &text);
    assert_text(&text, "thread exited");
    explain_arrival(timeline->schedule, slices[1], &text);
    assert_text(&text, "came from cpu0");
    timeline_free(timeline);
}

static void synthetic_slices_tell_of_their_queue(void **state) {
    Timeline *timeline = build_timeline(*state, "cores=1,quantum=6,order-time=0");
    Text text = {0};
    explain_end(timeline->schedule, NULL, timeline->schedule->threads[0].at[0], &text);
    assert_text(&text, "quantum used up, runnable 6 ns");
    explain_arrival(timeline->schedule, timeline->schedule->threads[1].at[0], &text);
    assert_text(&text, "first slice, own queue");
    explain_schedule(timeline->schedule, &text);
    assert_text(&text, "synthetic cores=1,quantum=6,order-time=0");
    timeline_free(timeline);
}

static void commands_repeat_the_view_in_dynamorio(void **state) {
    Timeline *recorded = build_timeline(*state, "recorded"), *synthetic = build_timeline(*state, "cores=3");
    Text text = {0};
    assert_false(trim_command(synthetic->schedule, (Range){0, 5}, &text));
    assert_true(trim_command(recorded->schedule, (Range){1500, 7001}, &text));
    assert_text(
        &text,
        "mkdir -p trimmed && drrun -t drmemtrace -indir fake -tool record_filter -trim_before_timestamp "
        "13344473600000001 -trim_after_timestamp 13344473600000008 -outdir trimmed");
    replay_command(synthetic->schedule, "my plan.zip", NULL, &text);
    assert_contains(text.at, "-cores 3 -replay_file 'my plan.zip'");
    ARRAY_FREE(&text);
    timeline_free(recorded);
    timeline_free(synthetic);
}

static void several_folders_are_trimmed_in_turn_and_replayed_together(void **state) {
    (void)state;
    TracePath paths[2];
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        FakeTrace fake = {0};
        fake_random_threads(&fake, (FakeShape){i, 2, 2});
        paths[i] = (TracePath){scratch_folder(), 0};
        fake_trace_write(&fake, paths[i].path);
        fake_trace_free(&fake);
    }
    Trace *trace = trace_load(&(TraceSource){paths, COUNT_OF(paths), NULL}, &(Task){0}, &(Error){0});
    Timeline *timeline = build_timeline(trace, "recorded");
    Text text = {0};
    assert_true(trim_command(timeline->schedule, (Range){0, 1000}, &text));
    assert_contains(text.at, "-outdir trimmed/0 && mkdir -p trimmed/1 && drrun -t drmemtrace -indir");
    replay_command(timeline->schedule, "plan.zip", NULL, &text);
    char *both = memory_format("-multi_indir %s:%s ", paths[0].path, paths[1].path);
    assert_contains(text.at, both);
    free(both);
    ARRAY_FREE(&text);
    timeline_free(timeline);
    trace_free(trace);
}

static void a_32_bit_clock_that_wraps_cannot_be_trimmed_by_timestamps(void **state) {
    (void)state;
    for (uint64_t length_us = 99; length_us <= 100; length_us++) {
        FakeTrace fake = {0};
        FakeFile *file = fake_thread(&fake, 1);
        fake_marker(file, MARKER_TIMESTAMP, BIT(32) - 100);
        fake_marker(file, MARKER_CPU, 0);
        fake_instrs(file, 10);
        fake_marker(file, MARKER_TIMESTAMP, BIT(32) - 100 + length_us);
        char *path = memory_format("%s/a.trace", scratch_folder());
        write_trace_file(path, (Packing){.narrow = true}, file->records.at, file->records.count);
        Trace *trace = load_trace(path);
        Timeline *timeline = build_timeline(trace, "recorded");
        Text text = {0};
        assert_int_equal(trim_command(timeline->schedule, (Range){0, 1000}, &text), length_us < 100);
        ARRAY_FREE(&text);
        timeline_free(timeline);
        trace_free(trace);
        free(path);
        fake_trace_free(&fake);
    }
}

static void windows_are_trimmed_only_if_each_has_its_folder(void **state) {
    (void)state;
    for (uint64_t windows = 1; windows <= 2; windows++) {
        FakeTrace fake = {0};
        for (uint64_t tid = 1; tid <= 2; tid++) {
            FakeFile *file = fake_thread(&fake, tid);
            for (uint64_t window = 0; window < windows; window++) {
                fake_sighting(file, 100 * window, tid);
                fake_marker(file, MARKER_WINDOW, window);
                fake_instrs(file, 10);
            }
        }
        char *folder = memory_format("%s/window.0000", scratch_folder());
        assert_true(path_make_folders(folder, &(Error){0}));
        fake_trace_write(&fake, folder);
        Trace *trace = load_trace(folder);
        Timeline *timeline = build_timeline(trace, "recorded");
        Text text = {0};
        assert_int_equal(trim_command(timeline->schedule, (Range){0, 1000}, &text), windows == 1);
        assert_true(windows > 1 || strstr(text.at, "/window.0000/. -tool"));
        ARRAY_FREE(&text);
        timeline_free(timeline);
        trace_free(trace);
        free(folder);
        fake_trace_free(&fake);
    }
}

/* -1 if it is refused. */
static Time time_of(const Trace *trace, const char *text, Clock clock) {
    Moment moment;
    Time time;
    assert_true(moment_parse(text, &moment, &(Error){0}));
    return moment_resolve(moment, &(TimeBase){trace, clock, 5000}, &time, &(Error){0}) ? time : -1;
}

static void moments_are_read_on_each_schedules_own_clock(void **state) {
    const Clock recorded = {false, NS_PER_US}, slow_ticks = {true, 10};
    assert_int_equal(time_of(*state, "1.5ms", recorded), 1500000);
    assert_int_equal(time_of(*state, "1.5ms", slow_ticks), 15000);
    assert_int_equal(time_of(*state, "40%", slow_ticks), 2000);
    assert_int_equal(time_of(*state, "77ticks", slow_ticks), 77);
    assert_int_equal(time_of(*state, "77ticks", recorded), -1);
    assert_int_equal(time_of(*state, "77", slow_ticks), -1);
    assert_int_equal(time_of(*state, "4,000", slow_ticks), 4000);
    assert_int_equal(time_of(*state, "4000", (Clock){true, 1}), -1);
    assert_int_equal(time_of(*state, "13344473600000101", recorded), 101000);
    Error error;
    assert_false(moment_parse("140%", &(Moment){0}, &error));
    assert_contains(error.message, "'140%' is not a time");
    assert_string_equal(range_text(recorded, (Range){143900000, 146200000}).text, "143.9–146.2 ms");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slices_tell_how_they_end_and_arrive),
        cmocka_unit_test(synthetic_slices_tell_of_their_queue),
        cmocka_unit_test(commands_repeat_the_view_in_dynamorio),
        cmocka_unit_test(several_folders_are_trimmed_in_turn_and_replayed_together),
        cmocka_unit_test(a_32_bit_clock_that_wraps_cannot_be_trimmed_by_timestamps),
        cmocka_unit_test(windows_are_trimmed_only_if_each_has_its_folder),
        cmocka_unit_test(moments_are_read_on_each_schedules_own_clock),
    };
    return cmocka_run_group_tests(tests, make_trace, free_trace);
}
