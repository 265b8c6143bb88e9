#include "sched/replay_file.h"
#include "sched/schedules.h"

#include <string.h>
#include <zip.h>

#define RUN(thread, start, stop)                                                                             \
    { REPLAY_SEGMENT, thread, start, stop }
#define NEXT_CORE                                                                                            \
    {REPLAY_FOOTER}, {                                                                                       \
        REPLAY_VERSION                                                                                       \
    }
#define RECORDS(...)                                                                                         \
    (const ReplayRecord[]){{REPLAY_VERSION}, __VA_ARGS__, {REPLAY_FOOTER}},                                  \
        2 + sizeof((const ReplayRecord[]){__VA_ARGS__}) / sizeof(ReplayRecord)

enum { A, B };

/* Two threads of 100 instructions. */
static int make_trace(void **state) {
    FakeTrace fake = {0};
    for (uint64_t tid = 1; tid <= 2; tid++) {
        FakeFile *file = fake_thread(&fake, tid);
        fake_sighting(file, 0, 0);
        fake_instrs(file, 100);
        fake_exit(file);
    }
    *state = fake_trace_build(&fake);
    fake_trace_free(&fake);
    return 0;
}

static int free_trace(void **state) {
    trace_free(*state);
    return 0;
}

typedef struct {
    char text[256];
} SpecText;

static const char *path_in(const SpecText *spec) {
    return strchr(spec->text, '=') + 1;
}

static SpecText new_file_spec(void) {
    SpecText spec;
    snprintf(spec.text, sizeof spec.text, "replay=%s/plan,1.zip", scratch_folder());
    return spec;
}

static void add_member(const SpecText *spec, const char *name, const void *bytes, size_t size) {
    zip_t *archive = zip_open(path_in(spec), ZIP_CREATE, NULL);
    assert_true(zip_file_add(archive, name, zip_source_buffer(archive, bytes, size, false), 0) >= 0);
    assert_int_equal(zip_close(archive), 0);
}

/* A footer ends each core's member. */
static SpecText write_replay(const ReplayRecord *records, size_t count) {
    const SpecText spec = new_file_spec();
    for (size_t i = 0, first = 0, core = 0; i < count; i++) {
        if (records[i].kind != REPLAY_FOOTER)
            continue;
        add_member(&spec, format_word("output.%04zu", core++).text, records + first,
                   (i + 1 - first) * sizeof *records);
        first = i + 1;
    }
    return spec;
}

static Schedule *play(void **state, const ReplayRecord *records, size_t count) {
    return build_schedule(*state, write_replay(records, count).text);
}

static void assert_play_refused(void **state, const ReplayRecord *records, size_t count,
                                const char *message) {
    const SpecText spec = write_replay(records, count);
    assert_refused(*state, spec.text, message);
    assert_refused(*state, spec.text, path_in(&spec));
}

static void segments_and_idles_play_in_order(void **state) {
    Schedule *schedule = play(state, RECORDS(RUN(A, 0, 0), RUN(A, 1, 41), {REPLAY_IDLE_TICKS, 0, 7},
                                             RUN(B, 0, 11), RUN(B, 11, REPLAY_TO_END), {REPLAY_IDLE_US, 0, 2},
                                             RUN(A, 41, REPLAY_TO_END), NEXT_CORE));
    assert_lanes(schedule, "A 0-40 preempted, B 47-147 exit, A 2147-2207 exit | -");
    assert_false(schedule_is_partial(schedule));
    schedule_free(schedule);
}

static void a_segment_waits_for_its_threads_previous_one(void **state) {
    Schedule *schedule = play(state, RECORDS({REPLAY_IDLE_TICKS, 0, 10}, RUN(A, 61, REPLAY_TO_END), NEXT_CORE,
                                             RUN(A, 0, 61), RUN(B, 0, REPLAY_TO_END)));
    assert_lanes(schedule, "A 60-100 exit | A 0-60 preempted, B 60-160 exit");
    assert_int_equal(schedule->lanes[0].waits.count, 1);
    assert_memory_equal(&schedule->lanes[0].waits.at[0].range, (&(Range){10, 60}), sizeof(Range));
    schedule_free(schedule);
}

static void skips_and_early_ends_make_a_partial_schedule(void **state) {
    Schedule *schedule =
        play(state, RECORDS(RUN(A, 0, 11), {REPLAY_SKIP, A, 11, 81}, RUN(A, 81, REPLAY_TO_END), RUN(B, 0, 31),
                            {REPLAY_EARLY_END, B, 0, 12345}));
    assert_lanes(schedule, "A 0-10 continues, A 10-30 exit, B 30-60 cut");
    assert_int_equal(schedule->threads[A].at[1]->first_instr, 80);
    assert_true(schedule_is_partial(schedule));
    assert_int_equal(schedule->instrs, 60);
    schedule_free(schedule);
}

static void faulty_records_are_refused_by_core_and_number(void **state) {
    assert_play_refused(state, RECORDS(NEXT_CORE, RUN(2, 0, 5)),
                        "core 1, record 1: it names thread number 2");
    assert_play_refused(state, RECORDS(RUN(-1, 0, 5)), "core 0, record 1: it names thread number -1");
    assert_play_refused(state, RECORDS(RUN(A, 0, 5), RUN(A, 5, 102)), "record 2: it names instruction 101");
    assert_play_refused(state, RECORDS({REPLAY_SKIP, A, 0, 500}), "record 1: it names instruction 499");
    assert_play_refused(state, RECORDS(RUN(A, 9, 5)), "record 1: the segment stops before it starts");
    assert_play_refused(state, RECORDS(RUN(A, 0, 5), RUN(A, 9, 20)),
                        "record 2: thread 1 starts at instruction 9");
    assert_play_refused(state, RECORDS(RUN(A, 0, 9), RUN(A, 5, 20)), "earlier segments bring it to 9");
    assert_play_refused(state, RECORDS({99}), "record 1: unknown kind of record 99");
    assert_play_refused(state, RECORDS({REPLAY_VERSION, 3}), "version 3 is newer");
    assert_play_refused(state, RECORDS({REPLAY_IDLE_US, 0, UINT64_MAX}), "longer than 2^53 ticks");
    assert_play_refused(state, RECORDS({REPLAY_FOOTER}, RUN(A, 0, 5)),
                        "core 1 does not start with a version");
}

static void cores_that_wait_for_each_other_are_refused(void **state) {
    assert_play_refused(state, RECORDS(RUN(A, 5, 9), RUN(B, 0, 5), NEXT_CORE, RUN(B, 5, 9), RUN(A, 0, 5)),
                        "core 0, record 1: it waits for an earlier segment");
}

static void other_files_are_refused(void **state) {
    const SpecText spec = new_file_spec();
    assert_refused(*state, spec.text, "cannot read: No such file");
    assert_refused(*state, "replay=" SOURCE_DIR, "not a regular file");
    assert_refused(*state, "replay=" SOURCE_DIR "/CMakeLists.txt", "cannot be read as a replay file");
    add_member(&spec, "notes", "text", 4);
    assert_refused(*state, spec.text, "it has no member output.0000");
    add_member(&spec, "output.0000", "short", 5);
    assert_refused(*state, spec.text, "output.0000: it ends in the middle of a record");
    const SpecText crowded = new_file_spec();
    add_member(&crowded, "output.99999", "", 0);
    assert_refused(*state, crowded.text, "more than 4096 cores");
}

static void written_schedules_play_back_the_same(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        Trace *trace =
            fake_random_trace((FakeShape){seed, 7, .burst_instrs = 30, .hand_offs = true, .oddities = true});
        Schedule *written = build_schedule(
            trace, format_word("cores=%d,quantum=50,block-max-us=1", (int)(1 + seed % 9)).text);
        const SpecText spec = new_file_spec();
        FILE *out = fopen(path_in(&spec), "wbe");
        Replay replay = replay_of(written);
        assert_true(replay_write(&replay, out, &(Error){0}));
        replay_free(&replay);
        assert_int_equal(fclose(out), 0);
        Schedule *played = build_schedule(trace, spec.text);
        assert_same_lanes(played, written);
        schedule_free(played);
        schedule_free(written);
        trace_free(trace);
    }
}

/* On each CPU in order of time, as the tracer files them. The first timestamps of both threads are too late.
 */
static void a_cpu_schedule_plays_though_its_times_step_back(void **state) {
    static const uint64_t CPUS[2][2][4] = {{{2, 10, 0, 50}, {1, 20, 0, 0}}, {{1, 11, 1, 50}, {2, 21, 1, 0}}};
    const SpecText spec = new_file_spec();
    zip_t *archive = zip_open(path_in(&spec), ZIP_CREATE | ZIP_TRUNCATE, NULL);
    for (size_t cpu = 0; cpu < COUNT_OF(CPUS); cpu++)
        zip_file_add(archive, cpu ? "1" : "0", zip_source_buffer(archive, CPUS[cpu], sizeof CPUS[cpu], false),
                     0);
    assert_int_equal(zip_close(archive), 0);
    Schedule *schedule = build_schedule(*state, spec.text);
    assert_int_equal(schedule->instrs, 200);
    schedule_free(schedule);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_and_idles_play_in_order),
        cmocka_unit_test(a_segment_waits_for_its_threads_previous_one),
        cmocka_unit_test(skips_and_early_ends_make_a_partial_schedule),
        cmocka_unit_test(faulty_records_are_refused_by_core_and_number),
        cmocka_unit_test(cores_that_wait_for_each_other_are_refused),
        cmocka_unit_test(other_files_are_refused),
        cmocka_unit_test(a_cpu_schedule_plays_though_its_times_step_back),
        cmocka_unit_test(written_schedules_play_back_the_same),
    };
    return cmocka_run_group_tests(tests, make_trace, free_trace);
}
