#include "base/limits.h"
#include "exporting.h"
#include "model/stats/stats.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#define HEADER                                                                                               \
    "cpu,start,end,unit,workload,pid,tid,instructions,state,reason,first_instruction,arrival,schedule\n"

static json_t *export_json(Exporting *exporting) {
    json_t *document = json_load_file(export_to(exporting, "slices.json"), JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(document);
    return document;
}

static int64_t integer_of(const json_t *object, const char *key) {
    assert_true(json_is_integer(json_object_get(object, key)));
    return json_integer_value(json_object_get(object, key));
}

static const char *string_of(const json_t *object, const char *key) {
    assert_true(json_is_string(json_object_get(object, key)));
    return json_string_value(json_object_get(object, key));
}

static Trace *odd_trace(uint64_t seed) {
    return fake_random_trace((FakeShape){.seed = seed, .threads = 9, .cpus = 4, .oddities = true});
}

static void assert_row(const json_t *row, const Schedule *schedule, const Slice *slice) {
    assert_int_equal(integer_of(row, "cpu"), schedule->lanes[slice->lane].cpu);
    assert_int_equal(integer_of(row, "start"), slice->time.start);
    assert_int_equal(integer_of(row, "end"), slice->time.end);
    assert_int_equal(integer_of(row, "pid"), FAKE_PID);
    assert_int_equal(integer_of(row, "tid"), slice_thread(schedule, slice)->history.facts.tid);
    assert_int_equal(integer_of(row, "instructions"), slice->instrs);
    assert_int_equal(integer_of(row, "first_instruction"), slice->first_instr);
    assert_string_equal(string_of(row, "unit"), schedule->source == &RECORDED_SOURCE ? "ns" : "tick");
    assert_string_equal(string_of(row, "state"), slice->stall ? "stall" : "run");
    assert_string_equal(string_of(row, "reason"), slice_end_name(slice->reason));
    assert_string_equal(string_of(row, "arrival"), arrival_name(slice->arrival));
    assert_string_equal(string_of(row, "schedule"), schedule->name);
}

static void every_slice_of_both_schedules_is_a_row_even_without_length(void **state) {
    (void)state;
    size_t without_length = 0;
    for (uint64_t seed = 0; seed < 10; seed++) {
        Exporting exporting = exporting_new(odd_trace(seed), "recorded", "cores=3,quantum=90");
        json_t *document = export_json(&exporting), *rows = json_object_get(document, "slices");
        size_t next = 0;
        for (size_t i = 0; i < 2; i++) {
            const Schedule *schedule = exporting.request.excerpts[i].timeline->schedule;
            for (uint32_t lane = 0; lane < schedule->lane_count; lane++) {
                ARRAY_EACH (slice, &schedule->lanes[lane].slices) {
                    assert_row(json_array_get(rows, next++), schedule, slice);
                    without_length += range_length(slice->time) == 0;
                }
            }
        }
        assert_int_equal(json_array_size(rows), next);
        json_decref(document);
        exporting_free(&exporting);
    }
    assert_true(without_length > 0);
}

static void csv_holds_the_same_rows_as_json(void **state) {
    (void)state;
    Exporting exporting = exporting_new(odd_trace(1), "recorded", "cores=3,quantum=90");
    json_t *document = export_json(&exporting), *row, *cell;
    Text expected = {0}, csv = read_file(export_to(&exporting, "slices.csv"));
    text_append(&expected, HEADER);
    size_t index;
    const char *key;
    json_array_foreach(json_object_get(document, "slices"), index, row) {
        json_object_foreach(row, key, cell) {
            if (json_is_integer(cell))
                text_append(&expected, "%" JSON_INTEGER_FORMAT, json_integer_value(cell));
            else
                text_append(&expected, strchr(json_string_value(cell), ',') ? "\"%s\"" : "%s",
                            json_string_value(cell));
            text_append(&expected, strcmp(key, "schedule") == 0 ? "\n" : ",");
        }
    }
    assert_string_equal(csv.at, expected.at);
    ARRAY_FREE(&expected);
    ARRAY_FREE(&csv);
    json_decref(document);
    exporting_free(&exporting);
}

/* Checks each row against the scope, and adds the rows up. */
static Sums sum_rows(Exporting *exporting) {
    const Scope *scope = &exporting->request.excerpts[0].scope;
    json_t *document = export_json(exporting), *row;
    Sums sums = {0};
    size_t index;
    json_array_foreach(json_object_get(document, "slices"), index, row) {
        const Range time = {integer_of(row, "start"), integer_of(row, "end")};
        assert_in_range(time.start, scope->range.start, time.end);
        assert_true(time.end <= scope->range.end);
        assert_true(scope_has_cpu(scope, (uint32_t)integer_of(row, "cpu")));
        assert_true(scope_has_thread(scope, (ThreadId)(integer_of(row, "tid") - FAKE_FIRST_TID)));
        sums = sums_add(
            sums, (Sums){.run = range_length(time), .instrs = (uint64_t)integer_of(row, "instructions")});
    }
    json_decref(document);
    return sums;
}

static void adjoining_ranges_share_out_every_instruction(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 10; seed++) {
        Exporting exporting = exporting_new(odd_trace(seed), seed % 2 ? "recorded" : "cores=2", NULL);
        const Time run = sum_rows(&exporting).run;
        Sums sums = {0};
        for (Time percent = 0; percent < 100; percent += 10) {
            exporting_narrow(&exporting, percent, percent + 10);
            sums = sums_add(sums, sum_rows(&exporting));
        }
        assert_int_equal(sums.instrs, exporting.trace->total.instrs);
        assert_int_equal(sums.run, run);
        exporting_free(&exporting);
    }
}

static void chosen_cpus_and_threads_agree_with_the_statistics(void **state) {
    (void)state;
    static const bool CPUS[LIMIT_CPUS] = {[0] = true, [2] = true},
                      THREADS[9] = {true, false, true, true, [6] = true};
    Exporting exporting = exporting_new(odd_trace(2), "cores=3,quantum=50", NULL);
    Excerpt *excerpt = &exporting.request.excerpts[0];
    excerpt->scope.cpus = CPUS;
    excerpt->scope.threads = THREADS;
    Stats *stats = stats_new(excerpt->timeline, &excerpt->scope, &(Task){0}, &exporting.error);
    assert_in_range(stats->total.instrs, 1, exporting.trace->total.instrs - 1);
    assert_int_equal(sum_rows(&exporting).instrs, stats->total.instrs);
    stats_free(stats);
    exporting_free(&exporting);
}

static void json_names_the_trace_the_knobs_and_the_range(void **state) {
    (void)state;
    Exporting exporting =
        exporting_new(odd_trace(3), "recorded", "cores=3,quantum=90,block_scale=0.123456789");
    exporting_rename_trace(&exporting, HOSTILE_NAME);
    exporting_narrow(&exporting, 20, 70);
    json_t *document = export_json(&exporting);
    assert_string_equal(string_of(document, "trace"), HOSTILE_NAME_SHOWN);
    assert_string_equal(string_of(document, "first_timestamp"),
                        format_word("%" PRIu64, exporting.trace->first_timestamp_us).text);
    const json_t *recorded = json_array_get(json_object_get(document, "schedules"), 0);
    const json_t *synthetic = json_array_get(json_object_get(document, "schedules"), 1);
    const json_t *knobs = json_object_get(synthetic, "knobs"), *range = json_object_get(synthetic, "range");
    assert_string_equal(string_of(recorded, "kind"), "recorded");
    assert_null(json_object_get(recorded, "knobs"));
    assert_int_equal(json_object_size(knobs), __builtin_popcountll(SYNTHETIC_SOURCE.knobs));
    assert_int_equal(integer_of(knobs, KNOBS[KNOB_CORES].name), 3);
    assert_int_equal(integer_of(knobs, KNOBS[KNOB_QUANTUM].name), 90);
    assert_true(json_real_value(json_object_get(knobs, KNOBS[KNOB_BLOCK_SCALE].name)) == 0.123456789);
    assert_int_equal(integer_of(range, "start"), exporting.request.excerpts[1].scope.range.start);
    assert_int_equal(integer_of(range, "end"), exporting.request.excerpts[1].scope.range.end);
    json_decref(document);
    exporting_free(&exporting);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_slice_of_both_schedules_is_a_row_even_without_length),
        cmocka_unit_test(csv_holds_the_same_rows_as_json),
        cmocka_unit_test(adjoining_ranges_share_out_every_instruction),
        cmocka_unit_test(chosen_cpus_and_threads_agree_with_the_statistics),
        cmocka_unit_test(json_names_the_trace_the_knobs_and_the_range),

    };
    return cmocka_run_group_tests(tests, exporting_set_up, NULL);
}
