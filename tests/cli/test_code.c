/* What ran, as a script sees it. */
#include "program.h"

#include <stdlib.h>
#include <string.h>

enum { INDEXER_INSTRS = 6769798 };

/* A copy of the demo in a new folder, after the commands have run in it. */
static const char *changed_demo(const char *commands) {
    const char *folder = scratch_folder();
    char *command = memory_format("cd %s && cp -r %s/* . && %s", folder, INDEXER_PATH, commands);
    free(run_shell(0, command));
    free(command);
    return folder;
}

static json_int_t profile_sum(const char *options, const char *key) {
    json_t *root = run_json("functions demo:indexer --json %s", options);
    const json_int_t sum = sum_of(root, "functions", key);
    json_decref(root);
    return sum;
}

static void parts_of_a_profile_add_up_exactly(void **state) {
    (void)state;
    assert_contains(run(EXIT_DONE, "functions demo:indexer --csv"),
                    "\nall,indexer,merge_sort,155582,1201770,8190,");
    assert_int_equal(profile_sum("--per-thread", "self"), INDEXER_INSTRS);
    static const char *const HALVES[][2] = {
        {"--to 22.1ms", "--from 22.1ms"},
        {"-s cores=3,quantum=7K --cpus 1", "-s cores=3,quantum=7K --cpus 0,2"}};
    for (size_t i = 0; i < COUNT_OF(HALVES); i++) {
        assert_int_equal(profile_sum(HALVES[i][0], "self") + profile_sum(HALVES[i][1], "self"),
                         INDEXER_INSTRS);
        assert_int_equal(profile_sum(HALVES[i][0], "calls") + profile_sum(HALVES[i][1], "calls"),
                         profile_sum("", "calls"));
    }
    json_t *listing = run_json("functions demo:indexer --list merge_sort --json");
    assert_int_equal(sum_of(listing, "instructions", "count"), 155582);
    json_decref(listing);
}

static void reports_name_the_code(void **state) {
    (void)state;
    const char *stats = run(EXIT_DONE, "stats demo:indexer --width 200");
    assert_contains(stats, "in merge_sort");
    assert_contains(stats, "reader ×2, worker ×8");
    assert_contains(stats, "index_lock");
    assert_contains(run(EXIT_DONE, "export demo:indexer --format folded"),
                    "\nstart_thread;worker;index_page;update_index;hash_word 1913");
    assert_contains(
        run(EXIT_DONE, "export demo:indexer --format text --view code --follow A --from 34ms --to 36ms"),
        "[merge_sort─");
    assert_contains(run(EXIT_DONE, "export demo:indexer --format svg --view code --color-by function"),
                    ">hash_word</text>");
    assert_contains(run(EXIT_DONE, "records demo:indexer --thread A --from-instr 601655 --count 1 --csv"),
                    ",merge+0x2,jnl 0x401290 <merge+0xa8>,indexer.c:188\n");
}

static void a_wrong_binary_gives_addresses_until_the_right_one_is_named(void **state) {
    (void)state;
    const char *folder =
        changed_demo("printf X | dd of=bin/indexer bs=1 seek=$((0x11e8)) conv=notrunc 2>/dev/null");
    for (int attempt = 0; attempt < 2; attempt++) {
        const char *output = run(EXIT_DONE, "functions %s --csv 2>&1", folder);
        assert_contains(output, "bin/indexer: it differs from the code in the trace");
        assert_contains(output, "\nall,indexer,indexer+0x11e8,1046188,");
    }
    assert_null(strstr(run(EXIT_DONE, "records %s --thread A --from-instr 601655 2>&1", folder), "merge"));
    assert_contains(run(EXIT_DONE, "functions %s --binaries %s/bin --binaries %s/bin --csv 2>&1", folder,
                        folder, INDEXER_PATH),
                    ",merge,1046188,");
}

static void the_pass_is_cached_by_file(void **state) {
    (void)state;
    const char *folder = changed_demo("true");
    assert_contains(run(EXIT_DONE, "index --functions %s/trace/*.0014[01].*", folder),
                    "\n2 read for functions\n");
    assert_contains(run(EXIT_DONE, "index --functions %s", folder), "\n10 read for functions\n");
    assert_contains(run(EXIT_DONE, "index --functions %s", folder), "\n0 read for functions\n");
}

static void a_name_stays_text(void **state) {
    (void)state;
    const char *folder =
        changed_demo("objcopy --redefine-sym \"hash_word=$(printf '+a;b, <i>\\033[2J')\" bin/indexer");
    assert_contains(run(EXIT_DONE, "functions %s --csv", folder), ",\"'+a;b, <i>?[2J\",");
    assert_contains(run(EXIT_DONE, "export %s --format folded", folder), ";+a:b, <i>?[2J 1");
    assert_contains(run(EXIT_DONE, "export %s --format svg --color-by function", folder),
                    ">+a;b, &lt;i&gt;?[2J<");
    assert_null(strchr(run(EXIT_DONE, "functions %s", folder), '\033'));
}

static void a_filtered_trace_says_that_it_has_no_stacks(void **state) {
    (void)state;
    FakeTrace fake = {.type_bits = FILE_TYPE_INSTRS_FILTERED};
    fake_random_threads(&fake, (FakeShape){1, 2, 2});
    const char *folder = folder_of(&fake);
    assert_contains(run(EXIT_FAILED, "functions %s 2>&1", folder), "this trace is filtered");
    assert_contains(run(EXIT_DONE, "stats %s --json 2>&1", folder), "this trace is filtered");
    assert_contains(run(EXIT_USAGE, "stats demo:nothing 2>&1"), "the demos are demo:indexer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_of_a_profile_add_up_exactly),
        cmocka_unit_test(reports_name_the_code),
        cmocka_unit_test(a_wrong_binary_gives_addresses_until_the_right_one_is_named),
        cmocka_unit_test(the_pass_is_cached_by_file),
        cmocka_unit_test(a_name_stays_text),
        cmocka_unit_test(a_filtered_trace_says_that_it_has_no_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
