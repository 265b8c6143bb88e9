/* From regions to the files that simulators read. */
#include "program.h"

#include "base/files.h"
#include "sched/replay_file.h"

#include <math.h>
#include <string.h>

#define REGIONS "demo:indexer -s cores=4 --instr-count 100K"

static json_int_t integer(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

static json_int_t number_from(const char *command, const char *folder) {
    char *line = memory_format("cd %s && %s", folder, command), *output = run_shell(0, line);
    const json_int_t number = strtoll(output, NULL, 10);
    free(line);
    free(output);
    return number;
}

static void regions_stand_for_the_whole_and_do_not_vary(void **state) {
    (void)state;
    json_t *root = run_json("regions " REGIONS " --json"),
           *again = run_json("regions " REGIONS " --json -j 1 --no-cache");
    const json_t *regions = json_object_get(root, "regions");
    double weights = 0;
    for (size_t i = 0; i < json_array_size(regions); i++) {
        const json_t *region = json_array_get(regions, i);
        weights += json_number_value(json_object_get(region, "weight"));
        assert_int_equal(sum_of(region, "instruction_ranges", "end") -
                             sum_of(region, "instruction_ranges", "start"),
                         integer(region, "instructions"));
    }
    assert_true(json_equal(root, again));
    assert_true(fabs(weights - 1) < 1e-4);
    const json_t *unseen = json_object_get(json_object_get(root, "errors"), "taken_branches");
    assert_true(json_is_false(json_object_get(unseen, "clustered_by")));
    assert_true(fabs(json_number_value(json_object_get(unseen, "error_percent"))) < 10);
    json_decref(root);
    json_decref(again);
}

static void each_file_has_the_regions_own_instructions_and_accesses(void **state) {
    (void)state;
    json_t *root = run_json("regions " REGIONS " --json");
    const json_t *region = json_array_get(json_object_get(root, "regions"), 3);
    const char *folder = scratch_folder();
    const int number = (int)integer(region, "interval");
    run(EXIT_DONE, "export " REGIONS " --region %d --format champsim -o %s/threads.xz", number, folder);
    run(EXIT_DONE, "export " REGIONS " --region %d --format stl --per-core -o %s/all", number, folder);
    run(EXIT_DONE, "export " REGIONS " --region %d --format stl --per-core --cache 32K,8 -o %s/missed",
        number, folder);
    run(EXIT_DONE, "export " REGIONS " --region %d -o %s/r.zip", number, folder);
    assert_int_equal(number_from("find threads.xz -type f -exec xz -dc {} + | wc -c", folder),
                     64 * integer(region, "instructions"));
    assert_int_equal(number_from("grep -rhE '^[0-9]+:\\sread\\s0x[0-9a-f]+$' all | wc -l", folder),
                     integer(region, "loads"));
    assert_int_equal(number_from("grep -rh write all | wc -l", folder), integer(region, "stores"));
    assert_in_range(number_from("grep -rh read missed | wc -l", folder), 1, integer(region, "loads") / 4);
    json_t *played = run_json("stats demo:indexer -s replay=%s/r.zip --json 2>/dev/null", folder);
    assert_true(json_equal(json_object_get(played, "instruction_ranges"),
                           json_object_get(region, "instruction_ranges")));
    json_decref(played);
    json_decref(root);
}

static double error_percent(const json_t *root, const char *rate) {
    return json_number_value(
        json_object_get(json_object_get(json_object_get(root, "errors"), rate), "error_percent"));
}

/* One loop counts, another walks twice over 256 KB, and neither makes a call. */
static const char *two_phases_in_one_function(void) {
    enum { TURNS = 16384, LINES = 4096 };
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, FAKE_FIRST_TID);
    for (uint64_t turn = 0; turn < 4 * (uint64_t)TURNS; turn++) {
        const bool walks = turn >= 3 * (uint64_t)TURNS;
        if (turn % 512 == 0)
            fake_sighting(file, turn, 0);
        fake_record(file, RECORD_INSTR, 4, walks ? 0x400040 : 0x400000);
        fake_record(file, RECORD_LOAD, 8, 0x100000 + (walks ? turn % LINES * 64 : 0));
        fake_record(file, RECORD_BRANCH_TAKEN, 2, walks ? 0x400044 : 0x400004);
    }
    fake_exit(file);
    return folder_of(&fake);
}

static void phases_within_a_function_get_regions_and_the_warm_up_that_they_need(void **state) {
    (void)state;
    const char *trace = two_phases_in_one_function();
    json_t *root = run_json("regions %s --instr-count 1024 --count 4 --json 2>/dev/null", trace),
           *cold = run_json("regions %s --instr-count 1024 --count 4 --warmup 1K --json 2>/dev/null", trace);
    assert_true(fabs(error_percent(root, "l1d_misses")) < 1);
    assert_true(fabs(error_percent(root, "ll_misses")) < 1);
    assert_in_range(sum_of(root, "regions", "warmup"), 7000, 16000);
    assert_true(json_number_value(json_object_get(root, "tenth_warmup_percent")) > 200);
    assert_true(error_percent(cold, "ll_misses") > 200);
    assert_contains(json_string_value(json_array_get(json_object_get(cold, "warnings"),
                                                     json_array_size(json_object_get(cold, "warnings")) - 1)),
                    "leaving out --warmup");
    json_decref(root);
    json_decref(cold);
}

static void one_command_writes_every_region_with_a_manifest(void **state) {
    (void)state;
    static const char *const CASES[][2] = {{"champsim --per-core", "champsim --warmup-instructions"},
                                           {"stl --per-core --cache 32K,8", "DRAMSys"},
                                           {"replay", "-warmup_refs"}};
    const char *folder = scratch_folder();
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        run(EXIT_DONE, "regions " REGIONS " --count 3 --warmup 50K --format %s -o %s/%zu 2>&1", CASES[i][0],
            folder, i);
        json_t *manifest = json_load_file(format_word("%s/%zu/manifest.json", folder, i).text, 0, NULL);
        const json_t *regions = json_object_get(manifest, "regions"), *last = json_array_get(regions, 2);
        assert_int_equal(json_array_size(regions), 3);
        assert_int_equal(integer(last, "warmup"), 50000);
        assert_contains(json_string_value(json_array_get(json_object_get(last, "commands"), 0)), CASES[i][1]);
        run_in(folder, "test -s %s", json_string_value(json_array_get(json_object_get(last, "files"), 0)));
        json_decref(manifest);
    }
    assert_int_equal(number_from("grep -c '^T:' 0/regions.bb", folder), 68);
    assert_int_equal(
        number_from("tr ' ' '\\n' <0/regions.bb | awk -F: '{ sum += $3 } END { print sum }'", folder),
        6769798 - 168 /* of spinning */);
    assert_int_equal(number_from("cat 0/regions.simpoints 0/regions.weights | wc -l", folder), 6);
    assert_contains(run(EXIT_FAILED, "regions " REGIONS " -o %s/0 2>&1", folder), "not empty");
}

static void the_recorded_schedule_replays_on_its_own_cores(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    run(EXIT_DONE, "export demo:indexer -o %s/r.zip", folder);
    json_t *recorded = run_json("stats demo:indexer --json"),
           *played = run_json("stats demo:indexer -s replay=%s/r.zip --json 2>/dev/null", folder);
    for (size_t i = 0; i < 8; i++)
        assert_int_equal(integer(json_array_get(json_object_get(played, "cores"), i), "instructions"),
                         integer(json_array_get(json_object_get(recorded, "cores"), i), "instructions"));
    json_decref(recorded);
    json_decref(played);
}

static void a_sweep_charts_any_column(void **state) {
    (void)state;
    assert_contains(run(EXIT_DONE, "sweep demo:indexer --chart migrations 2>&1"), "migrations  by cores");
    assert_contains(run(EXIT_USAGE, "sweep demo:indexer --chart migration 2>&1"), "migrations");
}

static void a_cut_leaves_no_core_without_records(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    assert_contains(run(EXIT_DONE, "export " REGIONS " --region 68 --warmup 1K -o %s/r.zip", folder),
                    "to warm up");
    Trace *trace = load_trace(INDEXER_PATH);
    Replay replay;
    assert_true(replay_read(format_word("%s/r.zip", folder).text, trace, &replay, &(Error){0}));
    ARRAY_EACH (core, &replay.cores)
        assert_int_not_equal(core->at[1].kind, REPLAY_FOOTER);
    replay_free(&replay);
    trace_free(trace);
}

static void no_core_starts_its_region_until_all_have_warmed_up(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    run(EXIT_DONE, "export " REGIONS " --region 30 --warmup 500K -o %s/r.zip", folder);
    assert_string_equal(
        run_in(
            folder,
            "corelanes export demo:indexer -s replay=r.zip --format csv 2>/dev/null | awk -F, '"
            "NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i } NR > 1 { print $at[\"start\"], $at[\"end\"] }' | "
            "sort -n | awk '$1 > end { since_gap = 0 } { since_gap += $2 - $1; if ($2 > end) end = $2 } "
            "END { print since_gap }'"),
        "100000\n");
}

static void a_write_back_cache_misses_once_for_each_line_that_it_can_hold(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, FAKE_FIRST_TID);
    static const uint64_t ADDRESSES[] = {0x0, 0x8, 0x40, 0x80, 0x40, 0x0};
    fake_sighting(file, 0, 0);
    for (size_t i = 0; i < COUNT_OF(ADDRESSES); i++) {
        fake_record(file, RECORD_INSTR, 1, 0x400000 + i);
        fake_record(file, i == 1 ? RECORD_STORE : RECORD_LOAD, 8, 0x1000 + ADDRESSES[i]);
    }
    fake_exit(file);
    assert_string_equal(
        run(EXIT_DONE,
            "export %s --format stl --cache 128,2 -o /dev/stdout 2>/dev/null | grep -v '#' | cut -d: -f2 | tr -s '\\t\\n' ' '",
            folder_of(&fake)),
        " read 0x0 read 0x40 read 0x80 write 0x0 read 0x0 ");
}

static void a_grid_has_a_row_for_each_pair_and_a_column_for_each_knob(void **state) {
    (void)state;
    json_t *root = run_json("sweep demo:indexer --vary quantum=10K,1M --vary cores=2,3,4 --json");
    json_t *alone = run_json("stats demo:indexer -s cores=3,quantum=10K --json");
    const json_t *rows = json_object_get(root, "rows"), *row = json_array_get(rows, 1);
    assert_int_equal(json_array_size(rows), 6);
    assert_int_equal(integer(row, "quantum"), 10000);
    assert_int_equal(integer(row, "switches"), integer(json_object_get(alone, "total"), "switches"));
    json_decref(root);
    json_decref(alone);
}

static void a_fit_says_what_it_could_not_match(void **state) {
    (void)state;
    const char *report = run(EXIT_DONE, "sweep demo:indexer --fit");
    assert_contains(report, "--schedule cores=8,");
    assert_contains(report, "too low");
    assert_contains(report, "Nothing fits");
}

static void each_workload_is_set_against_running_alone(void **state) {
    (void)state;
    json_t *both = run_json("stats demo:indexer --workload demo:indexer-fixed -s cores=2 --json"),
           *alone = run_json("stats demo:indexer -s cores=2 --json");
    const json_t *first = json_array_get(json_object_get(both, "workloads"), 0);
    assert_int_equal(integer(first, "end_alone"), integer(json_object_get(alone, "total"), "length"));
    assert_true(json_number_value(json_object_get(first, "slowdown")) > 1.2);
    json_decref(both);
    json_decref(alone);
}

static void a_cpu_schedule_plays_every_instruction(void **state) {
    (void)state;
    json_t *root =
        run_json("stats demo:indexer -s replay=" INDEXER_PATH "/trace/cpu_schedule.bin.zip --json");
    assert_int_equal(integer(json_object_get(root, "total"), "instructions"), 6769798);
    assert_int_equal(json_array_size(json_object_get(root, "cores")), 8);
    json_decref(root);
}

static void a_cut_says_what_a_simulator_would_trip_over(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    run(EXIT_DONE, "export " REGIONS " --region 13 --per-core --format stl -o %s/cut", folder);
    assert_contains(
        run(EXIT_DONE, "export " REGIONS " --region 67 --per-core --format stl -o %s/cut", folder),
        "also holds 2 stl files");
    const char *note =
        run(EXIT_DONE, "export " REGIONS " --region 2 --threads 142 --warmup 1M -o %s/one.stl", folder);
    assert_contains(note, "counting only the chosen threads");
    assert_contains(note, "falls short: only 100,000 instructions");
}

static void a_sweep_says_what_is_partial_or_makes_no_difference(void **state) {
    (void)state;
    const char *warnings = run(
        EXIT_DONE,
        "sweep demo:indexer -s cores=2 --vary exit-if-fraction-inputs-left=0,0.5 --vary quantum=10M,20M --csv 2>&1 >/dev/null");
    assert_contains(warnings, "2 of these schedules are partial");
    assert_contains(warnings, "quantum makes no difference");
    assert_null(strstr(warnings, "left makes no difference"));
}

static void a_fit_holds_a_knob_that_is_given_its_standard_value(void **state) {
    (void)state;
    assert_contains(run(EXIT_DONE, "sweep demo:indexer --fit"), "block-scale=");
    assert_null(strstr(run(EXIT_DONE, "sweep demo:indexer --fit -s block-scale=0.1"), "block-scale="));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regions_stand_for_the_whole_and_do_not_vary),
        cmocka_unit_test(each_file_has_the_regions_own_instructions_and_accesses),
        cmocka_unit_test(phases_within_a_function_get_regions_and_the_warm_up_that_they_need),
        cmocka_unit_test(one_command_writes_every_region_with_a_manifest),
        cmocka_unit_test(the_recorded_schedule_replays_on_its_own_cores),
        cmocka_unit_test(a_sweep_charts_any_column),
        cmocka_unit_test(a_cut_leaves_no_core_without_records),
        cmocka_unit_test(no_core_starts_its_region_until_all_have_warmed_up),
        cmocka_unit_test(a_write_back_cache_misses_once_for_each_line_that_it_can_hold),
        cmocka_unit_test(a_grid_has_a_row_for_each_pair_and_a_column_for_each_knob),
        cmocka_unit_test(a_fit_says_what_it_could_not_match),
        cmocka_unit_test(each_workload_is_set_against_running_alone),
        cmocka_unit_test(a_cpu_schedule_plays_every_instruction),
        cmocka_unit_test(a_cut_says_what_a_simulator_would_trip_over),
        cmocka_unit_test(a_sweep_says_what_is_partial_or_makes_no_difference),
        cmocka_unit_test(a_fit_holds_a_knob_that_is_given_its_standard_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
