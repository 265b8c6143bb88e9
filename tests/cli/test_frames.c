/* Inlined functions, callers, source, generated code, and fibers that move among threads. */
#include "program.h"

#include "support/random.h"

#include <string.h>

static void inlined_functions_take_their_share_from_their_callers(void **state) {
    (void)state;
    json_t *compiled = run_json("functions demo:indexer --json"),
           *written = run_json("functions demo:indexer --inlined --json");
    assert_int_equal(sum_of(written, "functions", "self"), sum_of(compiled, "functions", "self"));
    assert_int_equal(sum_of(written, "functions", "calls"), sum_of(compiled, "functions", "calls"));
    assert_int_equal(sum_of(compiled, "functions", "inlined"), 0);
    json_decref(compiled);
    json_decref(written);
    assert_contains(run(EXIT_DONE, "export demo:indexer --format folded --inlined"),
                    ";await;futex_wait;sys ");
    assert_null(strstr(run(EXIT_DONE, "export demo:indexer --format folded"), ";sys "));
    assert_contains(run(EXIT_DONE, "functions demo:indexer --callers sys --csv"), ",futex_wake,");
    assert_contains(run(EXIT_DONE, "functions demo:indexer --callers sys"), "futex_wait  inlines it");
    assert_contains(run(EXIT_DONE, "path demo:indexer --faster indexer.c:merge:2"), "With merge 2× as fast");
}

static void source_lines_add_up_to_their_function(void **state) {
    (void)state;
    json_t *lines = run_json("functions demo:indexer --source merge --json"),
           *instructions = run_json("functions demo:indexer --list merge --json");
    assert_int_equal(sum_of(lines, "lines", "instructions"), sum_of(instructions, "instructions", "count"));
    json_decref(lines);
    json_decref(instructions);
}

/* Fibers */

/* The code is generated, and a perf map names it. Each function starts at a multiple of SIZE. */
enum {
    SIZE = 0x100,
    LOOP = SIZE,
    SWAP = 2 * SIZE,
    STEP = 3 * SIZE,
    WORK = 4 * SIZE,
    EVEN = 5 * SIZE,
    ODD = 6 * SIZE
};
enum { FIBERS = 600, THREADS = 3, ROUNDS = 3 };

static void call_at(FakeFile *file, uint64_t address, uint64_t slot) {
    fake_record(file, RECORD_CALL, 5, address);
    fake_record(file, RECORD_STORE, 8, slot);
}

static void return_at(FakeFile *file, uint64_t address, uint64_t slot) {
    fake_record(file, RECORD_RETURN, 1, address);
    fake_record(file, RECORD_LOAD, 8, slot);
}

/* The thread's loop swaps to the fiber, which works unless it is new, and swaps back from within `step`. */
static void run_fiber(FakeFile *file, uint64_t fiber, bool is_new) {
    const uint64_t home = 0x7f0000000000 + (file->tid << 24), top = 0x10000000 + fiber * 0x4000;
    call_at(file, LOOP, home);
    return_at(file, SWAP, is_new ? top + 64 : top - 64);
    if (is_new) {
        call_at(file, fiber % 2 ? ODD : EVEN, top);
    } else {
        call_at(file, STEP + 5, top - 64);
        return_at(file, WORK, top - 64);
        fake_record(file, RECORD_JUMP, 2, STEP + 10);
    }
    call_at(file, STEP, top - 64);
    return_at(file, SWAP, home);
    fake_record(file, RECORD_JUMP, 2, LOOP + 5);
}

static void a_fiber_keeps_its_callers_on_any_thread(void **state) {
    (void)state;
    FakeTrace fake = {0};
    Random random = {7};
    for (uint64_t thread = 0; thread < THREADS; thread++)
        fake_thread(&fake, FAKE_FIRST_TID + thread);
    for (uint64_t turn = 0; turn < (uint64_t)FIBERS * (ROUNDS + 1); turn++) {
        FakeFile *file = fake.files.at[random_below(&random, THREADS)];
        fake_sighting(file, 10 * turn, file->tid % 2);
        run_fiber(file, turn % FIBERS, turn < FIBERS);
        fake_sighting(file, 10 * turn + 9, file->tid % 2);
    }
    for (uint64_t thread = 0; thread < THREADS; thread++)
        fake_exit(fake.files.at[thread]);
    const char *folder = folder_of(&fake);
    run_in(
        folder,
        "printf '600 100 old\\r\\n100 100 loop\\n200 100 swap\\n\\n0x300 100 step\\n400 100 the work\\n500 100 even\\n600 100 odd' >perf-%d.map",
        FAKE_PID);
    for (int cached = 0; cached < 2; cached++)
        assert_string_equal(
            run(EXIT_DONE, "export %s --format folded 2>/dev/null | grep work | sort", folder),
            "even;step;the work 900\nodd;step;the work 900\n");
    assert_contains(
        run(EXIT_DONE, "functions %s --from 50%% --to 51%% --callers step --csv 2>/dev/null", folder),
        ",odd,");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inlined_functions_take_their_share_from_their_callers),
        cmocka_unit_test(source_lines_add_up_to_their_function),
        cmocka_unit_test(a_fiber_keeps_its_callers_on_any_thread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
