/* Recording, with a stand-in for DynamoRIO; the kernel's log; and converting. */
#include "program.h"

#include "support/fake_raw.h"

#include <string.h>

#define RECORD "corelanes record --dynamorio '" STAND_IN_HOME "' "
#define RECORDINGS SOURCE_DIR "/tests/trace/raw/"

static void the_program_keeps_its_input_output_and_status(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    assert_string_equal(
        run_in(folder, "echo in | " RECORD "sh -c 'cat; echo \"$@\"; exit 7' - --json -o 2>said || echo $?"),
        "in\n--json -o\n7\n");
    assert_contains(run_in(folder, "cat said"), "corelanes sh.run1\n");
    assert_contains(run_in(folder, "cat said"), "2 threads ran 10 instructions");
    assert_string_equal(run_in(folder, RECORD "-- sh -c 'kill $$' 2>/dev/null || echo $?; ls -d *.run*"),
                        "143\nsh.run1\nsh.run2\n");
}

static void options_reach_the_tracer_and_scripts_their_interpreter(void **state) {
    (void)state;
    const char *said =
        run_in(scratch_folder(),
               "printf '#!/usr/bin/env sh\\necho \"[$1]\"' >script; chmod +x script; " RECORD
               "--skip 1K --length 2M --every 3 --tracer '-record_heap  -verbose 1' ./script 'a b' 2>&1");
    assert_contains(
        said,
        "-trace_after_instrs 1000 -trace_for_instrs 2000000 -retrace_every_instrs 3 -record_heap -verbose 1 --");
    assert_contains(said, "[a b]\n");
}

static void what_cannot_be_recorded_is_said_and_leaves_nothing(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"env -u DYNAMORIO_HOME PATH=/nowhere '" PROGRAM_PATH "' record /bin/true", "Unpack a release from"},
        {"DYNAMORIO_HOME=/nowhere corelanes record true", "which DYNAMORIO_HOME names"},
        {RECORD "no-such-program", "there is no such program"},
        {RECORD "--every 1M true", "--every needs --length"},
        {RECORD, "name the program"},
        {RECORD "-o full true", "never written over"},
        {"corelanes record --dynamorio /bin/false true", "recorded nothing"}};
    const char *folder = scratch_folder();
    run_in(folder, "mkdir full; touch full/mine");
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_contains(run_in(folder, "! %s 2>&1", CASES[i][0]), CASES[i][1]);
    assert_string_equal(run_in(folder, "find . -mindepth 1"), "./full\n./full/mine\n");
}

static void a_signal_is_passed_on_and_the_recording_kept(void **state) {
    (void)state;
    assert_contains(
        run_in(scratch_folder(), RECORD "-o run sh -c 'kill $PPID; exec sleep 100' 2>&1 || test $? = 143"),
        "2 threads ran");
}

static void it_stops_at_its_size(void **state) {
    (void)state;
    assert_contains(
        run_in(scratch_folder(),
               RECORD "--max-size 1 sh -c 'until grep -q stops said; do sleep 0.05; done' 2>said; cat said"),
        "as --max-size asks; the program goes on");
}

static void binaries_are_copied(void **state) {
    (void)state;
    run_in(scratch_folder(),
           "cp /bin/true mine; STAND_IN_MODULE=$PWD/mine " RECORD
           "-o run true 2>/dev/null; cmp mine run/*.dir/bin/mine; ! test mine -ef run/*.dir/bin/mine");
}

static void the_lanes_are_the_kernels_where_it_allows(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    if (strstr(run_in(folder, RECORD "-o run true 2>&1"), "the kernel gives no log")) {
        assert_contains(run_in(folder, "corelanes stats run --json"), "\"from_kernel\": false");
        return;
    }
    assert_contains(run_in(folder, "corelanes stats run --json 2>/dev/null"), "\"from_kernel\": true");
    assert_contains(run_in(folder, "corelanes links run --csv 2>/dev/null | cut -d, -f1,3,6"), "spawn,2,1\n");
    assert_string_equal(
        run_in(
            folder,
            "corelanes export run --threads sleeper --format csv | sort -t, -k2,2n | awk -F, 'left && $2 > left + 15e6 && !seen++ { print $11 } $10 == \"blocked\" { left = $3 }'"),
        "2\n");
}

static void a_log_of_version_1_gives_lanes_names_and_parents_also_in_a_bundle(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    run_in(folder, "corelanes export " RECORDINGS "plain -o plain.lanes >/dev/null 2>&1");
    static const char *const TRACES[] = {RECORDINGS "plain", "plain.lanes",
                                         SOURCE_DIR "/tests/store/version-2/kernel.lanes"};
    for (size_t i = 0; i < COUNT_OF(TRACES); i++) {
        assert_string_equal(
            run_in(
                folder,
                "corelanes export %s --threads helper --format csv 2>/dev/null | cut -d, -f1-3,8-10 | tail -n +2",
                TRACES[i]),
            "1,4880000,5015126,10,run,blocked\n1,10084956,10737000,18006,run,exit\n");
        assert_contains(run_in(folder, "corelanes %s --view threads 2>/dev/null", TRACES[i]), "helper");
    }
    assert_null(strstr(
        run_in(
            folder,
            "corelanes export plain.lanes --anonymous --format bundle 2>/dev/null | tail -n +2 | xz -d | tr -cd a-z"),
        "helper"));
}

static void a_log_that_falls_short_gives_way_to_inference(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"head -c 31 kernel.log | tail -c 8 >time; (cat time; printf '\\5\\0\\0\\0\\0\\0\\6\\0') >>kernel.log",
         "the kernel lost 5 events"},
        {"truncate -s 100 kernel.log", "it does not have all of thread"},
        {"sed -i '1s/log 1/log 9/' kernel.log", "from a newer corelanes"},
        {": >kernel.log", "its start is damaged"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *json =
            run_in(scratch_folder(),
                   "cp -r " RECORDINGS "plain/* .; %s; corelanes stats . --json 2>/dev/null", CASES[i][0]);
        assert_contains(json, CASES[i][1]);
        assert_contains(json, "\"from_kernel\": false");
    }
}

static void the_path_goes_through_a_child_that_calls_exec(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    run_in(folder, "cp -r " RECORDINGS "spawn with; cp -r with without; rm without/kernel.log");
    static const char *const TRACES[] = {"with", "without"};
    for (size_t i = 0; i < COUNT_OF(TRACES); i++) {
        assert_string_equal(run_in(folder, "corelanes links %s --csv 2>/dev/null | cut -d, -f1", TRACES[i]),
                            "kind\nspawn\nexit\n");
        assert_contains(run_in(folder, "corelanes export %s --format folded 2>/dev/null", TRACES[i]),
                        "child;work 2001\n");
    }
}

static void the_converted_export_gives_the_same_answers(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    run_in(folder,
           "cp -r " RECORDINGS
           "plain raw; rm -r raw/*/trace; corelanes export raw --format drmemtrace -o out >/dev/null; "
           "for command in info functions stats links 'records --thread A'; do "
           "cmp <(corelanes $command out --csv 2>/dev/null) <(corelanes $command " RECORDINGS
           "plain --csv 2>/dev/null); done");
    assert_contains(run_in(folder, "! corelanes export raw --format drmemtrace -o out 2>&1"),
                    "is there already");
    assert_contains(run_in(folder, "! corelanes export out --format drmemtrace -o again 2>&1"),
                    "converted already");
    assert_contains(run_in(folder, "corelanes export " RECORDINGS "replace --format drmemtrace -o part 2>&1"),
                    "1 stream left out");
}

/* Its instructions fill two chunks and begin a third. */
static void a_long_stream_is_converted_in_chunks(void **state) {
    (void)state;
    enum { TURN_INSTRS = 251, TURNS = 80000 };
    FakeRaw raw = fake_raw_new(7, 7);
    char code[TURN_INSTRS + 1] = {[TURN_INSTRS - 1] = '\xff', '\xe0'};
    memset(code, '\x90', TURN_INSTRS - 1);
    const Entry block = fake_block(&raw, 0x1000, TURN_INSTRS, code, sizeof code);
    for (uint64_t turn = 0; turn < TURNS; turn++) {
        if (turn % 1000 == 0)
            RAW_ADD(&raw, raw_timestamp(UINT64_C(13400000000000000) + turn),
                    raw_marker(MARKER_CPU, turn / 1000 % 3));
        RAW_ADD(&raw, block);
    }
    RAW_ADD(&raw, RAW_FOOTER);
    const char *folder = scratch_folder();
    free(fake_raw_save(&raw, folder, CONTAINER_LZ4));
    fake_raw_free(&raw);
    run_in(
        folder,
        "corelanes export *.dir --format drmemtrace -o out >/dev/null; cmp <(corelanes export out --format csv) <(corelanes export *.dir --format csv)");
    const char *records =
        run_in(folder, "corelanes records out --thread A --from-instr 20000000 --count 3 --csv");
    assert_contains(records, "marker,21,0x1,");
    assert_contains(records, "nop");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_program_keeps_its_input_output_and_status),
        cmocka_unit_test(options_reach_the_tracer_and_scripts_their_interpreter),
        cmocka_unit_test(what_cannot_be_recorded_is_said_and_leaves_nothing),
        cmocka_unit_test(a_signal_is_passed_on_and_the_recording_kept),
        cmocka_unit_test(it_stops_at_its_size),
        cmocka_unit_test(binaries_are_copied),
        cmocka_unit_test(the_lanes_are_the_kernels_where_it_allows),
        cmocka_unit_test(a_log_of_version_1_gives_lanes_names_and_parents_also_in_a_bundle),
        cmocka_unit_test(a_log_that_falls_short_gives_way_to_inference),
        cmocka_unit_test(the_path_goes_through_a_child_that_calls_exec),
        cmocka_unit_test(the_converted_export_gives_the_same_answers),
        cmocka_unit_test(a_long_stream_is_converted_in_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
