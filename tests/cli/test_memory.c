/* Cache misses through every command that has them. */
#include "program.h"

#include <string.h>

#define WIDE "demo:indexer -s cores=8,causal=1"

/* Four threads that each add to a word of their own, `apart_bytes` from the next. */
static const char *counting_threads(uint64_t apart_bytes, uint64_t type_bits) {
    FakeTrace fake = {.type_bits = FILE_TYPE_SYSCALL_NUMBERS | type_bits};
    for (uint64_t id = 0; id < 4; id++) {
        FakeFile *file = fake_thread(&fake, FAKE_FIRST_TID + id);
        fake_sighting(file, 1000 * id, 0);
        for (uint64_t i = 0; i < 20000; i++) {
            fake_record(file, RECORD_INSTR, 4, 0x4000 + 4 * (i % 4));
            if (i % 2 == 0)
                fake_record(file, i % 4 ? RECORD_STORE : RECORD_LOAD, 8, 0x8000 + id * apart_bytes);
        }
        fake_sighting(file, 1000 * id + 900, 0);
        fake_call(file, FAKE_GETPID, false);
        fake_exit(file);
    }
    return folder_of(&fake);
}

static double number_at(const json_t *object, const char *key) {
    assert_true(json_is_number(json_object_get(object, key)));
    return json_number_value(json_object_get(object, key));
}

static void false_sharing_that_the_recording_hides_is_the_verdict(void **state) {
    (void)state;
    const char *bad = counting_threads(8, 0), *good = counting_threads(64, 0);
    assert_contains(run(EXIT_DONE, "stats %s --json 2>/dev/null", bad), "\"False sharing\"");
    assert_null(strstr(run(EXIT_DONE, "stats %s --json 2>/dev/null", good), "alse sharing"));
    assert_contains(run(EXIT_DONE, "memory %s --table sharing --csv 2>/dev/null | wc -l", bad), "1\n");
    assert_contains(run(EXIT_DONE, "memory %s -s cores=4 --table sharing --csv 2>/dev/null", bad),
                    "102 reads 8-15 writes 8-15");
    run(EXIT_CHANGED, "compare %s --against %s --fail-if 'cycles>+100%%' 2>/dev/null", good, bad);
    run(EXIT_DONE, "compare %s --against %s --fail-if 'span>+1%%' 2>/dev/null", good, bad);

    json_t *as_it_is = run_json("sweep %s --cores 1,4 --json 2>/dev/null", bad),
           *padded =
               run_json("sweep %s --cores 4 --json --pad 'data used by inside 0x4000' 2>/dev/null", bad);
    assert_true(number_at(json_array_get(json_object_get(as_it_is, "rows"), 0), "memory_speedup") > 0.99);
    assert_true(number_at(json_array_get(json_object_get(as_it_is, "rows"), 1), "memory_speedup") < 1);
    assert_true(number_at(json_array_get(json_object_get(padded, "rows"), 0), "memory_speedup") > 3);
    json_decref(as_it_is);
    json_decref(padded);
    assert_contains(run(EXIT_USAGE, "path demo:indexer --pad nothing 2>&1"), "'tallies'");
}

/* Each thread is in a function of its own. The first only stores, and the second only loads. */
static const char *two_threads(uint64_t stride_bytes, uint64_t apart_bytes) {
    FakeTrace fake = {.type_bits = FILE_TYPE_SYSCALL_NUMBERS};
    for (uint64_t id = 0; id < 2; id++) {
        FakeFile *file = fake_thread(&fake, FAKE_FIRST_TID + id);
        fake_sighting(file, 1000 * id, 0);
        for (uint64_t i = 0; i < 20000; i++) {
            fake_record(file, RECORD_INSTR, 4, 0x4000 + 0x1000 * id + 4 * (i % 4));
            if (i % 4 == 0)
                fake_record(file, id ? RECORD_LOAD : RECORD_STORE, 8,
                            0x8000 + id * apart_bytes + i / 4 * stride_bytes);
        }
        fake_sighting(file, 1000 * id + 900, 0);
        fake_call(file, FAKE_GETPID, false);
        fake_exit(file);
    }
    return folder_of(&fake);
}

static void padding_either_side_of_false_sharing_ends_it(void **state) {
    (void)state;
    const char *trace = two_threads(0, 8);
    for (uint32_t function = 0x4000; function <= 0x5000; function += 0x1000) {
        json_t *root = run_json("sweep %s --cores 2 --json --pad 'data used by inside 0x%x' 2>/dev/null",
                                trace, function);
        assert_true(number_at(json_array_get(json_object_get(root, "rows"), 0), "memory_speedup") > 1.8);
        json_decref(root);
    }
}

static void a_scan_is_no_fault_but_a_long_stride_is(void **state) {
    (void)state;
    assert_null(strstr(run(EXIT_DONE, "stats %s --json 2>/dev/null", two_threads(64, 1 << 26)), "hostile"));
    assert_contains(run(EXIT_DONE, "stats %s --json 2>/dev/null", two_threads(4096, 1 << 26)),
                    "a stride of 4,096 bytes");
}

static void every_command_gives_the_same_count(void **state) {
    (void)state;
    static const char *const LISTS[] = {"functions", "variables", "threads", "cores"};
    json_t *memory = run_json("memory " WIDE " --json 2>/dev/null");
    const json_int_t misses = (json_int_t)number_at(json_object_get(memory, "total"), "l1d_misses");
    for (size_t i = 0; i < COUNT_OF(LISTS); i++)
        assert_int_equal(sum_of(memory, LISTS[i], "l1d_misses"), misses);
    json_t *const others[] = {
        run_json("intervals " WIDE " --instr-count 300K --memory --json 2>/dev/null"),
        run_json("intervals " WIDE " --microseconds 100 --per-thread --memory --json 2>/dev/null"),
        run_json("sweep " WIDE " --memory --json 2>/dev/null"),
        run_json("compare -s recorded " WIDE " --memory --json 2>/dev/null")};
    assert_int_equal(sum_of(others[0], "intervals", "l1d_misses"), misses);
    assert_int_equal(sum_of(others[1], "intervals", "l1d_misses"), misses);
    assert_int_equal(sum_of(others[2], "rows", "l1d_misses"), misses);
    assert_int_equal(
        (json_int_t)number_at(json_object_get(json_object_get(others[3], "b"), "memory"), "l1d_misses"),
        misses);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        json_decref(others[i]);
    json_decref(memory);
    assert_contains(run(EXIT_DONE, "functions " WIDE " --source split_words --memory 2>/dev/null"),
                    "L1D misses");
    assert_contains(run(EXIT_DONE, "export " WIDE " --memory --format perfetto 2>/dev/null | strings"),
                    "transfers per M instrs");
    assert_contains(run(EXIT_DONE, "export " WIDE " --view memory --format svg 2>/dev/null"), "tallies");
    assert_contains(run(EXIT_DONE, "export " WIDE " --color-by misses --format svg 2>/dev/null"), "over 25");
}

static void a_bundle_keeps_the_misses_and_can_lose_their_names(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    run_in(
        folder,
        "corelanes export demo:indexer -o a.lanes && corelanes export demo:indexer --anonymous -o b.lanes");
    run_in(
        folder,
        "corelanes memory demo:indexer -s cores=12,causal=1 --csv >own 2>/dev/null && corelanes memory a.lanes --csv | cmp - own");
    assert_null(strstr(run_in(folder, "corelanes memory b.lanes --json"), "tallies"));
    assert_contains(run(EXIT_USAGE, "memory %s/a.lanes -s cores=2 2>&1", folder),
                    "--schedule does not apply");
    assert_contains(run(EXIT_FAILED, "memory " SOURCE_DIR "/tests/store/version-1.lanes 2>&1"),
                    "no cache misses");
}

static void what_cannot_be_known_is_said(void **state) {
    (void)state;
    assert_contains(run(EXIT_FAILED, "memory %s 2>&1", counting_threads(8, FILE_TYPE_FILTERED)), "filtered");
    assert_contains(run(EXIT_FAILED, "memory %s 2>&1", counting_threads(8, FILE_TYPE_NO_DATA)),
                    "only instructions");
    assert_contains(run(EXIT_DONE, "memory demo:indexer --json 2>/dev/null"), "are estimates");
    assert_contains(run(EXIT_USAGE, "export demo:indexer --format csv --machine host 2>&1"), "--machine");
    assert_contains(run(EXIT_USAGE, "stats demo:indexer --csv --machine host 2>&1"), "--machine");
    assert_contains(run(EXIT_USAGE, "path demo:indexer --csv --pad tallies 2>&1"), "memory_end");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(false_sharing_that_the_recording_hides_is_the_verdict),
        cmocka_unit_test(padding_either_side_of_false_sharing_ends_it),
        cmocka_unit_test(a_scan_is_no_fault_but_a_long_stride_is),
        cmocka_unit_test(every_command_gives_the_same_count),
        cmocka_unit_test(a_bundle_keeps_the_misses_and_can_lose_their_names),
        cmocka_unit_test(what_cannot_be_known_is_said),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
