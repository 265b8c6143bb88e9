/* Exports destroy nothing, the cache gives nothing stale, and each caveat goes wherever its answer does. */
#include "program.h"

#include <string.h>

#define REBUILD "cp '" INDEXER_PATH "-fixed/bin/indexer-fixed' run/bin/indexer"

static void an_export_never_replaces_its_input(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"run", "run/raw/modules.log"},
        {"run", "run/bin/indexer"},
        {"run", "run/raw/funclist.log"},
        {"run/trace", "log-link"},
        {"run", "hard-link"},
        {"own.lanes", "own.lanes"},
        {"./own.lanes", "bundle-link"},
        {"run -s replay=two.zip", "two.zip"},
        {"demo:indexer --against own.lanes", "own.lanes"},
        {"demo:indexer --against run", "log-link"},
    };
    const char *folder = folder_with_demo();
    run_in(
        folder,
        "corelanes export run -o own.lanes; corelanes export run -s cores=2,causal=1 -o two.zip; echo >>run/raw/funclist.log; "
        "ln -s run/raw/modules.log log-link; ln -s own.lanes bundle-link; ln run/bin/indexer hard-link");
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_contains(
            run_in(folder,
                   "cp %s before; corelanes export %s --format text -o %s 2>&1 || test $? = 1; cmp before %s",
                   CASES[i][1], CASES[i][0], CASES[i][1], CASES[i][1]),
            "would be lost");
    run_in(folder, "corelanes export run -o run/lanes.txt; corelanes export run -o run/lanes.txt");
}

static void a_report_replaces_only_its_own_figures(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    run_in(
        folder,
        "echo mine >report-lanes.svg; corelanes export demo:indexer -o report.md; ls >first; corelanes export demo:indexer -o report.md");
    assert_string_equal(
        run_in(folder, "ls | diff - first; xmllint --noout report-lanes.2.svg; cat report-lanes.svg"),
        "mine\n");
    assert_contains(run_in(folder, "cat report.md"), "](report-lanes.2.svg)");
}

static void a_rebuilt_binary_is_told_in_every_output(void **state) {
    (void)state;
    static const char *const TABLES[] = {"stats",
                                         "functions",
                                         "locks",
                                         "links",
                                         "path",
                                         "sweep",
                                         "regions",
                                         "compare --against demo:indexer",
                                         "intervals --microseconds 1K -s causal=1"};
    static const char *const FILES[] = {"--view locks --format text",
                                        "--view code --format svg",
                                        "--color-by function --format svg --legend none",
                                        "--format html",
                                        "--format perfetto",
                                        "-s causal=1 --format json"};
    const char *folder = folder_with_demo();
    run_in(folder, REBUILD);
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        assert_contains(run_in(folder, "corelanes %s run --width 1000 2>/dev/null", TABLES[i]),
                        "it was rebuilt");
        assert_contains(run_in(folder, "corelanes %s run --json 2>/dev/null", TABLES[i]), "it was rebuilt");
        if (i > 0)
            assert_contains(run_in(folder, "corelanes %s run --csv 2>&1 >/dev/null", TABLES[i]),
                            "it was rebuilt");
    }
    for (size_t i = 0; i < COUNT_OF(FILES); i++)
        assert_contains(
            run_in(folder, "corelanes export run %s -o out 2>&1; tr -d '\\n ' <out | grep -aq itwasrebuilt",
                   FILES[i]),
            "it was rebuilt");
    const char *refusal = run_in(folder, "! corelanes path run --faster hash_word:2 2>&1");
    assert_contains(refusal, "it was rebuilt");
    assert_null(strstr(refusal, "ran in this trace"));
}

static void a_schedule_that_runs_links_backwards_says_so(void **state) {
    (void)state;
    static const char *const COMMANDS[] = {"stats",
                                           "stats --json",
                                           "compare",
                                           "compare --json",
                                           "intervals --microseconds 1K --json",
                                           "functions",
                                           "locks --json",
                                           "regions",
                                           "export --format json",
                                           "export --format text",
                                           "export --format svg"};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        assert_contains(run(EXIT_DONE, "%s demo:indexer -s cores=4 2>/dev/null", COMMANDS[i]),
                        "runs links backwards");
        assert_null(strstr(run(EXIT_DONE, "%s demo:indexer -s cores=4,causal=1 2>&1", COMMANDS[i]),
                           "links backwards"));
    }
    assert_contains(run(EXIT_DONE, "stats demo:indexer -s cores=4 --csv 2>&1 >/dev/null"),
                    "runs links backwards");
    assert_contains(run(EXIT_DONE, "sweep demo:indexer --json 2>/dev/null"), "run links backwards");
}

static void write_thread(const char *folder, RecordType access) {
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, FAKE_FIRST_TID);
    fake_sighting(file, 0, 0);
    fake_record(file, RECORD_INSTR, 1, 0x400000);
    fake_record(file, access, 8, 0x1000);
    fake_exit(file);
    fake_trace_write(&fake, folder);
    fake_trace_free(&fake);
}

static void a_trace_replaced_by_one_of_equal_size_and_time_is_read_again(void **state) {
    (void)state;
    const char *folder = scratch_folder(), *other = scratch_folder();
    write_thread(folder, RECORD_LOAD);
    write_thread(other, RECORD_STORE);
    assert_contains(run_in(folder, "touch -r * %s/*; corelanes info . --csv", other), ",1,1,0,");
    assert_contains(run_in(folder, "cp -p %s/* .; corelanes info . --csv", other), ",1,0,1,");
}

static void cached_results_are_the_fresh_ones_and_follow_the_binaries(void **state) {
    (void)state;
    const char *folder = folder_with_demo();
    const char *const same =
        "for command in stats path locks links sweep; do for time in 1 2; do "
        "corelanes $command run --json --cache-dir cache | cmp - <(corelanes $command run --json --no-cache); done; done 2>/dev/null";
    run_in(folder, "%s; ls cache/*SYNC.index cache/*PATH.index", same);
    run_in(folder, "objcopy --redefine-sym index_lock=renamed_lock run/bin/indexer; %s", same);
    assert_contains(run_in(folder, "corelanes path run --cache-dir cache"), "renamed_lock");
    run_in(folder, "rm run/trace/*.00147.*; %s", same);
    run_in(folder, "truncate -s -9 cache/*SYNC.index cache/*PATH.index; %s", same);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_export_never_replaces_its_input),
        cmocka_unit_test(a_report_replaces_only_its_own_figures),
        cmocka_unit_test(a_rebuilt_binary_is_told_in_every_output),
        cmocka_unit_test(a_schedule_that_runs_links_backwards_says_so),
        cmocka_unit_test(a_trace_replaced_by_one_of_equal_size_and_time_is_read_again),
        cmocka_unit_test(cached_results_are_the_fresh_ones_and_follow_the_binaries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
