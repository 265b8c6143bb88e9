/* links, locks, path and the forecast, on programs whose structure is known from their source. */
#include "program.h"

#include <string.h>

static void every_thread_but_the_first_has_a_creator(void **state) {
    (void)state;
    assert_string_equal(run(EXIT_DONE, "links demo:indexer --csv | grep -c '^spawn,140,'"), "11\n");
}

static void the_index_lock_is_taken_once_for_each_page(void **state) {
    (void)state;
    const char *rows = run(EXIT_DONE, "locks demo:indexer --csv");
    assert_contains(rows, ",index_lock,mutex,48,");
    assert_contains(rows, "update_index");
}

static void the_path_is_made_of_the_lock_and_the_sort(void **state) {
    (void)state;
    json_t *path = run_json("path demo:indexer --json");
    assert_int_equal(sum_of(path, "segments", "to_instruction") -
                         sum_of(path, "segments", "from_instruction") +
                         (json_int_t)json_array_size(json_object_get(path, "segments")),
                     json_integer_value(json_object_get(path, "span")));
    assert_int_equal(sum_of(path, "functions", "self"), json_integer_value(json_object_get(path, "span")));
    assert_contains(json_string_value(json_object_get(path, "verdict")),
                    "holding index_lock in update_index");
    assert_contains(json_string_value(json_object_get(path, "verdict")), "serial work in merge_sort");
    json_decref(path);
}

static void what_ifs_shorten_only_what_they_name(void **state) {
    (void)state;
    const double span = figure("path demo:indexer", "span");
    assert_true(figure("path demo:indexer --without-lock index_lock", "span") < 0.7 * span);
    assert_true(figure("path demo:indexer --without-lock queue_lock", "span") > 0.99 * span);
    assert_true(figure("path demo:indexer --faster hash_word:2", "span") < 0.8 * span);
    assert_true(figure("path demo:indexer --faster hash_word:1", "span") == span);
    assert_contains(run(EXIT_USAGE, "path demo:indexer --without-lock index_lok 2>&1"), "index_lok");
}

static void only_the_causal_schedule_keeps_the_order(void **state) {
    (void)state;
    assert_true(figure("stats demo:pipeline -s cores=4", "order_violations") >= 30);
    assert_true(figure("stats demo:pipeline -s cores=4,causal=1", "order_violations") == 0);
    assert_true(figure("stats demo:pipeline -s cores=12,causal=1", "length") >=
                figure("path demo:pipeline", "span"));
    assert_contains(run(EXIT_DONE, "stats demo:indexer -s cores=12,causal=1 2>&1"),
                    "the forecast deals the jobs afresh");
}

static void a_causal_schedule_reads_back_from_its_replay_file(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    run(EXIT_DONE, "export demo:indexer -s cores=3,causal=1 -o %s/r.zip", folder);
    assert_true(
        figure(format_word("stats demo:indexer -s replay=%s/r.zip", folder).text, "order_violations") == 0);
}

static void findings_lead_with_the_hot_lock(void **state) {
    (void)state;
    json_t *stats = run_json("stats demo:indexer --json");
    const json_t *findings = json_object_get(stats, "findings");
    assert_string_equal(json_string_value(json_object_get(json_array_get(findings, 0), "title")), "Hot lock");
    assert_string_equal(json_string_value(json_object_get(json_array_get(findings, 1), "title")),
                        "Serial phase");
    json_decref(stats);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_but_the_first_has_a_creator),
        cmocka_unit_test(the_index_lock_is_taken_once_for_each_page),
        cmocka_unit_test(the_path_is_made_of_the_lock_and_the_sort),
        cmocka_unit_test(what_ifs_shorten_only_what_they_name),
        cmocka_unit_test(only_the_causal_schedule_keeps_the_order),
        cmocka_unit_test(a_causal_schedule_reads_back_from_its_replay_file),
        cmocka_unit_test(findings_lead_with_the_hot_lock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
