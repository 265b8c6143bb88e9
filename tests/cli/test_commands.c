/* The program as a script sees it: outputs, messages and exit statuses. */
#include "program.h"

#include <stdlib.h>
#include <string.h>

enum { DEMO_INSTRS = 19099396 };

static const char *write_trace(uint32_t cpus) {
    FakeTrace fake = {0};
    fake_random_threads(&fake, (FakeShape){5, 4, cpus});
    return folder_of(&fake);
}

static void every_json_output_accounts_for_all_instructions(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"info demo:pipeline --json", "threads"},
        {"stats demo:pipeline --json", "cores"},
        {"stats demo:pipeline --json -s cores=3", "threads"},
        {"intervals demo:pipeline --json --microseconds 7K", "intervals"},
        {"intervals demo:pipeline --json --microseconds 700 -s cores=2 --per-thread", "intervals"},
        {"intervals demo:pipeline --json --instr-count 1.5M", "intervals"},
        {"sweep demo:pipeline --json --cores 5", "rows"},
        {"export demo:pipeline --format json", "slices"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *root = run_json("%s", cases[i][0]);
        assert_int_equal(sum_of(root, cases[i][1], "instructions"), DEMO_INSTRS);
        json_decref(root);
    }
}

static void filters_choose_what_is_shown_and_not_what_is_scheduled(void **state) {
    (void)state;
    json_t *all = run_json("stats demo:pipeline --json -s cores=4"),
           *some = run_json("stats demo:pipeline --json -s cores=4 --cpus 2");
    assert_int_equal(json_array_size(json_object_get(some, "cores")), 1);
    assert_true(json_equal(json_array_get(json_object_get(some, "cores"), 0),
                           json_array_get(json_object_get(all, "cores"), 2)));
    json_t *early = run_json("stats demo:pipeline --json -s cores=4 --to 3ms"),
           *late = run_json("stats demo:pipeline --json -s cores=4 --from 3000us");
    assert_int_equal(sum_of(early, "cores", "instructions") + sum_of(late, "cores", "instructions"),
                     DEMO_INSTRS);
    json_decref(all);
    json_decref(some);
    json_decref(early);
    json_decref(late);
}

static void reports_for_people_say_what_matters(void **state) {
    (void)state;
    assert_contains(run(EXIT_DONE, "info demo:pipeline"), "0-3 on node 0, 4-7 on node 1");
    assert_contains(run(EXIT_DONE, "stats demo:pipeline"), "Serial phase");
    assert_contains(run(EXIT_DONE, "compare demo:pipeline"), "includes tracing overhead");
    assert_contains(run(EXIT_DONE, "compare demo:pipeline -s cores=2 -s cores=4 --csv"),
                    "\ninstructions,19099396,19099396,0,count\n");
    const char *output = run(EXIT_DONE, "sweep demo:pipeline --cores 4,8");
    assert_contains(output, "not the program's scaling");
    assert_contains(output, "one thread sets the length: B 141");
    assert_contains(run(EXIT_DONE, "records demo:pipeline --thread 150 --from-instr 24 --count 1"),
                    "<system call futex>");
    assert_contains(run(EXIT_DONE, "export --help"), "perfetto");
}

static void browsing_without_a_terminal_prints_a_snapshot(void **state) {
    (void)state;
    const char *output = run(EXIT_DONE, "demo:pipeline");
    assert_contains(output, " cpu7 ");
    assert_null(strchr(output, '\033'));
    assert_contains(run(EXIT_DONE, "demo:pipeline --color"), "\033[");
    output = run(EXIT_DONE, "demo:pipeline --ascii --shared-axis --from 400ms --to 560ms");
    assert_contains(output, "400-560 ms of 57.5 ms");
    assert_null(strstr(output, " pt"));
    assert_contains(run(EXIT_DONE, "demo:pipeline --ascii --collapse-gaps --from 10ms --to 60ms"), "|10");
    assert_contains(run(EXIT_DONE, "demo:pipeline --view threads"), "L 151");
    for (const char *at = run(EXIT_DONE, "demo:pipeline --ascii --view threads"); *at; at++)
        assert_in_range(*at, '\n', '~');
}

static void mistakes_are_refused_with_their_cause(void **state) {
    (void)state;
    const char *const cases[][2] = {
        {"", "demo:indexer"},
        {"stat demo:pipeline", "did you mean 'stats'"},
        {"stats demo:pipeline --shedule x", "did you mean --schedule"},
        {"stats demo:pipeline -s quantom=5", "did you mean 'quantum'"},
        {"stats demo:pipeline -s cores=0", "from 1 to 4096"},
        {"stats demo:pipeline --from", "--from needs a value"},
        {"stats demo:pipeline --from 5ms --to 1ms", "--to must be after --from"},
        {"stats demo:pipeline --from 9s", "end of the schedule"},
        {"stats demo:pipeline --from 500", "needs a unit"},
        {"compare demo:pipeline --from 100ms", "cores=8: --from is not before"},
        {"stats demo:pipeline --cpus 99", "none of the CPUs"},
        {"stats demo:pipeline --threads 7", "no thread '7'"},
        {"stats demo:pipeline --json --csv", "one of --json and --csv"},
        {"stats demo:pipeline --cores 4", "--schedule cores=N"},
        {"stats demo:pipeline -s cores=1 -s cores=2", "at most 1"},
        {"demo:pipeline --sort wait", "'wait' is not cpu, node, running or migrations"},
        {"demo:pipeline --sort node --view threads", "--sort of threads"},
        {"demo:pipeline --follow 7", "--follow: no thread '7'"},
        {"demo:pipeline --shared-axis --view lanes", "needs --view compare"},
        {"demo:pipeline --shared-axis --from 9s", "end of the schedule"},
        {"demo:pipeline --view compare --shared-axis --collapse-gaps", "choose one of"},
        {"export demo:pipeline --format svg --dense", "--dense does not apply to the lanes view as svg"},
        {"intervals demo:pipeline", "--microseconds"},
        {"records demo:pipeline", "--thread"},
        {"records demo:pipeline --thread A --from-instr 1G", "has only"},
        {"export demo:pipeline", "--format"},
        {"export demo:pipeline --format text --width 1M", "10,000"},
        {"sweep demo:pipeline --cores 1,x", "'x'"},
        {"stats demo:pipeline -sched_quantum 5", "--schedule quantum=VALUE"},
        {"stats -indir x", "name the trace by itself"},
        {"stats demo:pipeline --zebra", "--zebra; see corelanes --help"},
        {"stats demo:pipeline --from 5ticks", "no ticks"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(run(EXIT_USAGE, "%s 2>&1", cases[i][0]), cases[i][1]);
    assert_contains(run(EXIT_FAILED, "info /no/such/trace 2>&1"), "/no/such/trace");
    assert_contains(run(EXIT_FAILED, "stats demo:pipeline 2>&1 >/dev/full"), "No space left");
}

static void what_is_printed_is_accepted(void **state) {
    (void)state;
    json_t *slices = run_json("export -demo -format json -s cores=3");
    const json_int_t start =
        json_integer_value(json_object_get(json_array_get(json_object_get(slices, "slices"), 4), "start"));
    const Word spellings[] = {format_word("%lld", start), format_word("%lldticks", start),
                              format_count((uint64_t)start)};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        json_t *stats =
            run_json("stats demo:pipeline -json -j2 -scores=3 --cpus cpu0-cpu2 --from %s", spellings[i].text);
        assert_int_equal(json_integer_value(json_object_get(stats, "start")), start);
        assert_int_equal(sum_of(stats, "instruction_ranges", "end") -
                             sum_of(stats, "instruction_ranges", "start"),
                         sum_of(stats, "cores", "instructions"));
        json_decref(stats);
    }
    json_decref(slices);
    assert_contains(run(EXIT_DONE, "-help"), "Usage:");
    assert_contains(run(EXIT_DONE, "intervals demo:pipeline --instr-count 10_000_000 --csv"),
                    ",start_time,end_time,time_unit\n");
}

static void damage_gives_results_and_status_3(void **state) {
    (void)state;
    const char *folder = write_trace(2);
    char *path = memory_format("%s/empty.trace.gz", folder);
    fclose(fopen(path, "w"));
    assert_contains(run(EXIT_DAMAGED, "info %s --csv 2>/dev/null", folder), "\n0,100,104,");
    assert_contains(run(EXIT_DAMAGED, "stats %s 2>&1 >/dev/null", folder), path);
    free(path);
}

static void unknown_cpus_default_to_a_synthetic_schedule(void **state) {
    (void)state;
    const char *folder = write_trace(0);
    assert_contains(run(EXIT_DONE, "stats %s 2>&1 >/dev/null", folder), "synthetic schedule with cores=4");
    assert_contains(run(EXIT_FAILED, "stats %s -s recorded 2>&1", folder), "cores=");
    assert_contains(run(EXIT_DONE, "intervals %s --microseconds 1K --csv", folder), ",ns,");
    assert_contains(run(EXIT_DONE, "intervals %s --microseconds 1K --csv -s cores=2", folder), ",tick,");
}

static void a_further_workload_is_scheduled_alongside(void **state) {
    (void)state;
    json_t *root =
        run_json("stats demo:pipeline --workload " DEMO_PATH " --json --threads W1.T145,145 2>/dev/null");
    const json_t *threads = json_object_get(root, "threads");
    assert_int_equal(json_array_size(threads), 2);
    assert_int_equal(sum_of(root, "threads", "workload"), 1);
    json_decref(root);
}

static void index_fills_the_cache_once(void **state) {
    (void)state;
    const char *folder = write_trace(2);
    assert_string_equal(run(EXIT_DONE, "index %s ", folder), "4 scanned, 0 already cached\n");
    assert_string_equal(run(EXIT_DONE, "index %s ", folder), "0 scanned, 4 already cached\n");
    assert_contains(run(EXIT_FAILED, "index %s --cache-dir /dev/null/cache 2>&1", folder), "/dev/null");
    assert_contains(run(EXIT_DONE, "index --prune"), "0 removed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_json_output_accounts_for_all_instructions),
        cmocka_unit_test(filters_choose_what_is_shown_and_not_what_is_scheduled),
        cmocka_unit_test(reports_for_people_say_what_matters),
        cmocka_unit_test(browsing_without_a_terminal_prints_a_snapshot),
        cmocka_unit_test(mistakes_are_refused_with_their_cause),
        cmocka_unit_test(what_is_printed_is_accepted),
        cmocka_unit_test(damage_gives_results_and_status_3),
        cmocka_unit_test(unknown_cpus_default_to_a_synthetic_schedule),
        cmocka_unit_test(a_further_workload_is_scheduled_alongside),
        cmocka_unit_test(index_fills_the_cache_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
