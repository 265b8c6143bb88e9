/* Two traces, bundles and reports. */
#include "program.h"

#include <string.h>

#define BOTH "demo:indexer --against demo:indexer-fixed"
#define VERSION_1 SOURCE_DIR "/tests/store/version-1.lanes"

#define RELEASED SOURCE_DIR "/tests/store/release-2b3cbf8/indexer.lanes"
#define VERSION_2 SOURCE_DIR "/tests/store/version-2/indexer.lanes"
#define WITH_MISSES SOURCE_DIR "/tests/store/version-2/memory.lanes"
#define WITH_SHARES SOURCE_DIR "/tests/store/version-2/shares.lanes"

static const char *new_bundle(const char *trace, const char *options) {
    static Word path;
    path = format_word("%s/run.lanes", scratch_folder());
    run(EXIT_DONE, "export %s %s -o %s", trace, options, path.text);
    return path.text;
}

static void assert_same_answers(const char *trace, const char *bundle, const char *const *questions,
                                size_t count) {
    for (size_t i = 0; i < count; i++) {
        char *expected =
            memory_format("%s", run(EXIT_DONE, "%s %s 2>/dev/null; echo $?", questions[i], trace));
        assert_string_equal(run(EXIT_DONE, "%s %s --no-cache 2>/dev/null; echo $?", questions[i], bundle),
                            expected);
        assert_true(text_ends_with(expected, "\n0\n") || text_starts_with(questions[i], "path"));
        free(expected);
    }
}

static const char *const QUESTIONS[] = {"info --json",
                                        "stats --csv",
                                        "stats -s cores=3,quantum=50 --csv --from 0% --to 1%",
                                        "functions --per-thread --csv",
                                        "links --csv",
                                        "locks --csv",
                                        "path --json",
                                        "sweep --csv",
                                        "export --format folded",
                                        "export -s cores=3,causal=1 --format csv"};

static void a_bundle_gives_the_traces_answers(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 4; seed++) {
        FakeTrace fake = {0};
        fake_random_threads(&fake, (FakeShape){seed, 5, seed * 2, .hand_offs = seed % 2,
                                               .kernel_code = seed == 2, .oddities = true});
        const char *folder = folder_of(&fake);
        assert_same_answers(folder, new_bundle(folder, "2>/dev/null"), QUESTIONS, COUNT_OF(QUESTIONS));
    }
}

static void a_bundle_has_exact_profiles_of_findings_and_cpus(void **state) {
    (void)state;
    static const char *const EXACT[] = {"stats --json", "functions --cpus 3 --csv",
                                        "functions -s cores=3 --cpus 1 --csv"};
    assert_same_answers(
        "demo:indexer", new_bundle("demo:indexer", ""),
        (const char *[]){"functions --inlined --csv", "functions --callers sys --csv", "locks --csv"}, 3);
    assert_same_answers("demo:pipeline", new_bundle("demo:pipeline", "-s cores=3 2>/dev/null"), EXACT,
                        COUNT_OF(EXACT));
}

/* Release 2b3cbf8 gave these for its bundle of demo:indexer. Columns have been added since. */
static void assert_released_answers(const char *bundle) {
    static const char *const COMMANDS[] = {"stats", "functions", "links", "locks", "path", "sweep"};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        run_in(SOURCE_DIR "/tests/store/release-2b3cbf8/answers",
               "corelanes %s %s --csv 2>/dev/null | awk 'NR == FNR { kept[NR] = $0; rows = NR; next } "
               "index($0 \",\", kept[FNR] \",\") != 1 { print; exit 1 } END { exit FNR != rows }' %s.csv -",
               COMMANDS[i], bundle, COMMANDS[i]);
}

/* It was written by the first release with bundles, from demo:indexer, and must never be made anew. */
static void a_bundle_of_version_1_opens_whole(void **state) {
    (void)state;
    assert_released_answers(VERSION_1);
    assert_contains(run(EXIT_DONE, "export " VERSION_1 " --view notes --format text"),
                    "the lock is held here");
    assert_contains(run(EXIT_DONE, "stats " VERSION_1 " -s replay=three.zip --csv"), "\nall,tick,");
}

static void what_needs_records_names_the_trace(void **state) {
    (void)state;
    static const char *const COMMANDS[] = {"records --thread A", "regions", "functions --list merge",
                                           "export --format stl -o /dev/null", "index"};
    const char *bundle = new_bundle("demo:indexer", "");
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        assert_contains(run(EXIT_FAILED, "%s %s 2>&1", COMMANDS[i], bundle), "samples/indexer");
    assert_contains(run(EXIT_DONE, "functions %s --from 50%% --to 51%% 2>&1", bundle), "by estimate");
}

static void an_anonymous_bundle_has_the_figures_and_no_name(void **state) {
    (void)state;
    static const char *const FIGURES[] = {"stats --csv", "sweep --csv"};
    const char *bundle = new_bundle("demo:indexer", "--anonymous");
    assert_same_answers("demo:indexer", bundle, FIGURES, COUNT_OF(FIGURES));
    char *command =
             memory_format("tail -n +2 %s | xz -d | grep -ciE 'index|merge|worker|samples|/opt'", bundle),
         *count = run_shell(1, command);
    assert_string_equal(count, "0\n");
    free(command);
    free(count);
}

static void bundles_of_the_releases_open_whole(void **state) {
    (void)state;
    assert_released_answers(RELEASED);
    assert_released_answers(VERSION_2);
    const char *notes = run(EXIT_DONE, "export " RELEASED " --view notes --format text");
    assert_contains(notes, "L 151       first note, café\n");
    assert_contains(notes, "33.5–36.6 ms              a stretch of time\n");
    assert_contains(run(EXIT_DONE, "info " VERSION_2), "edited, cafe\u0301");
    assert_contains(run(EXIT_DONE, "info " RELEASED), "cores=4,causal=1");
}

static void a_stored_bundle_keeps_its_misses_inlined_frames_and_pool(void **state) {
    (void)state;
    assert_true(figure("memory " WITH_MISSES, "footprint_lines") == 1500);
    assert_contains(run(EXIT_DONE, "memory " WITH_MISSES " --table sharing --csv"), "tallies");
    assert_contains(run(EXIT_DONE, "functions " WITH_MISSES " --inlined"), "match_length");
    assert_true(figure("path " WITH_MISSES, "span_at_most") == 3279041);
    assert_contains(run(EXIT_DONE, "path " WITH_MISSES), "48 jobs");
    assert_contains(run(EXIT_DONE, "info " WITH_MISSES), "The lock is hot here");
}

static void a_stored_bundle_keeps_its_scheduler_and_permits(void **state) {
    (void)state;
    assert_true(figure("path " WITH_SHARES, "span") == 2208893);
    assert_true(figure("path " WITH_SHARES, "span_at_most") == 4483638);
    assert_contains(run(EXIT_DONE, "path " WITH_SHARES " --json"), "\"kind\": \"share\"");
}

static void an_older_analysis_says_so_even_when_written_again(void **state) {
    (void)state;
    assert_contains(run(EXIT_DONE, "path " RELEASED " --json 2>/dev/null"), "from an older analysis");
    assert_contains(run(EXIT_DONE, "locks %s 2>/dev/null", new_bundle(RELEASED, "2>/dev/null")),
                    "from an older analysis");
    assert_null(strstr(run(EXIT_DONE, "export " RELEASED " --format csv 2>&1"), "older"));
    assert_null(strstr(run(EXIT_DONE, "path %s 2>&1", new_bundle("demo:indexer", "")), "older"));
}

static void a_section_of_a_later_release_is_skipped_and_passed_on(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    char *command = memory_format("cd %s && { head -1 " VERSION_2 "; { tail -n +2 " VERSION_2
                                  " | xz -d; printf 'LATE\\1\\1\\6secret'; } | xz; } >later.lanes",
                                  folder);
    free(run_shell(0, command));
    free(command);
    assert_contains(run(EXIT_DONE, "path %s/later.lanes 2>/dev/null", folder),
                    "section LATE is from a newer corelanes");
    const Word later = format_word("%s/later.lanes", folder);
    assert_contains(run(EXIT_DONE, "info %s 2>&1", new_bundle(later.text, "2>/dev/null")), "LATE");
    assert_null(
        strstr(run(EXIT_DONE, "info %s 2>&1", new_bundle(later.text, "--anonymous 2>/dev/null")), "LATE"));
}

static void a_newer_or_damaged_bundle_is_refused(void **state) {
    (void)state;
    static const char *const CASES[][2] = {{"sed '1s/ 1$/ 3/'", "of version 3"},
                                           {"head -c 2000", "cut short"},
                                           {"tr '\\100' '\\101' <", "damaged"},
                                           {"head -c 0", "no bundle"}};
    const char *folder = scratch_folder();
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *command = memory_format("LC_ALL=C %s " VERSION_1 " >%s/bad.lanes", CASES[i][0], folder);
        free(run_shell(0, command));
        free(command);
        assert_contains(run(EXIT_FAILED, "stats %s/bad.lanes 2>&1", folder), CASES[i][1]);
    }
}

static void the_fix_shows_in_the_span_and_the_lock(void **state) {
    (void)state;
    json_t *root = run_json("compare " BOTH " --json");
    const json_t *a = json_object_get(root, "a"), *b = json_object_get(root, "b"),
                 *lock = json_array_get(json_object_get(root, "locks"), 0);
    assert_int_equal(sum_of(root, "functions", "a"), json_integer_value(json_object_get(a, "work")));
    assert_int_equal(sum_of(root, "functions", "b"), json_integer_value(json_object_get(b, "work")));
    assert_true(json_integer_value(json_object_get(b, "span")) <
                json_integer_value(json_object_get(a, "span")) * 2 / 3);
    assert_string_equal(json_string_value(json_object_get(lock, "name")), "index_lock");
    const json_t *threads = json_object_get(root, "threads");
    assert_int_equal(json_array_size(threads), 12);
    for (size_t i = 0; i < json_array_size(threads); i++)
        assert_true(json_equal(json_object_get(json_object_get(json_array_get(threads, i), "a"), "role"),
                               json_object_get(json_object_get(json_array_get(threads, i), "b"), "role")));
    json_decref(root);
}

static void equal_tids_do_not_pair_threads(void **state) {
    (void)state;
    const char *report = run(EXIT_DONE, "compare demo:indexer --against demo:pipeline 2>/dev/null");
    assert_contains(report, "Went              main A 140, logger B 141");
}

static void the_numbers_of_an_anonymous_bundle_are_not_compared_as_names(void **state) {
    (void)state;
    json_t *root = run_json("compare %s --against demo:indexer --json 2>/dev/null",
                            new_bundle("demo:indexer", "--anonymous"));
    assert_int_equal(json_array_size(json_object_get(root, "functions")), 0);
    assert_int_equal(json_array_size(json_object_get(root, "threads")), 12);
    assert_contains(json_string_value(json_array_get(json_object_get(root, "warnings"), 0)),
                    "A is anonymous");
    json_decref(root);
}

static void fail_if_sets_the_status(void **state) {
    (void)state;
    run(EXIT_DONE, "compare " BOTH " --fail-if 'span>+5%%' --fail-if 'threads > 12'");
    assert_contains(run(EXIT_CHANGED, "compare " BOTH " --fail-if 'work>+0' --fail-if 'span>+5%%' 2>&1"),
                    "work>+0 holds");
    run(EXIT_CHANGED, "compare " BOTH " --fail-if 'parallelism<6' 2>&1");
    assert_contains(run(EXIT_USAGE, "compare " BOTH " --fail-if 'spam>1' 2>&1"), "span");
    assert_contains(run(EXIT_USAGE, "compare demo:indexer --fail-if 'span>1' 2>&1"), "--against");
}

static void a_report_fetches_nothing_and_its_commands_run(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    run(EXIT_DONE, "export " VERSION_1 " --title '<script>' -o %s/r.html", folder);
    run(EXIT_DONE, "export " VERSION_1 " -o %s/r.md", folder);
    char *command = memory_format(
        "cd %s && ! grep -E '<script|https?:|src=|href=\"[^#]' r.html && grep -q 'the lock is held here' r.html && "
        "sed -n 's/^!.*(\\(.*\\))$/\\1/p' r.md | xargs ls && sed -n 's|^    corelanes|" PROGRAM_PATH
        " --no-cache|p' r.md | sh -e >/dev/null",
        folder);
    char *figures = run_shell(0, command);
    assert_string_equal(figures,
                        "r-code.svg\nr-lanes.svg\nr-note-1.svg\nr-note-2.svg\nr-path.svg\nr-scaling.svg\n");
    free(command);
    free(figures);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bundle_gives_the_traces_answers),
        cmocka_unit_test(a_bundle_has_exact_profiles_of_findings_and_cpus),
        cmocka_unit_test(a_bundle_of_version_1_opens_whole),
        cmocka_unit_test(what_needs_records_names_the_trace),
        cmocka_unit_test(an_anonymous_bundle_has_the_figures_and_no_name),
        cmocka_unit_test(bundles_of_the_releases_open_whole),
        cmocka_unit_test(a_stored_bundle_keeps_its_misses_inlined_frames_and_pool),
        cmocka_unit_test(a_stored_bundle_keeps_its_scheduler_and_permits),
        cmocka_unit_test(an_older_analysis_says_so_even_when_written_again),
        cmocka_unit_test(a_section_of_a_later_release_is_skipped_and_passed_on),
        cmocka_unit_test(a_newer_or_damaged_bundle_is_refused),
        cmocka_unit_test(the_fix_shows_in_the_span_and_the_lock),
        cmocka_unit_test(equal_tids_do_not_pair_threads),
        cmocka_unit_test(the_numbers_of_an_anonymous_bundle_are_not_compared_as_names),
        cmocka_unit_test(fail_if_sets_the_status),
        cmocka_unit_test(a_report_fetches_nothing_and_its_commands_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
