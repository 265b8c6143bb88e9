/* Each option either acts or is refused. */
#include "program.h"

#include "cli/commands.h"
#include "export/pictures.h"

#include <string.h>

/* A value that differs from what happens without it. Options that describe the machine or the terminal are
 * left out, and so are those that make another command of one. */
static const char *const SAMPLES[OPTION_COUNT] = {
    [OPTION_SCHEDULE] = "cores=3,quantum=20K",
    [OPTION_FROM] = "90%",
    [OPTION_TO] = "40%",
    [OPTION_CPUS] = "1",
    [OPTION_THREADS] = "E",
    [OPTION_PER_THREAD] = "",
    [OPTION_MICROSECONDS] = "7K",
    [OPTION_WITHOUT_LOCK] = "index_lock",
    [OPTION_FASTER] = "hash_word:2",
    [OPTION_ANONYMOUS] = "",
    [OPTION_SORT] = "migrations",
    [OPTION_FOLLOW] = "F",
    [OPTION_COLOR_BY] = "function",
    [OPTION_MARK] = "path",
    [OPTION_PIN] = "cpu5,F",
    [OPTION_DENSE] = "",
    [OPTION_WIDTH] = "777",
    [OPTION_HEIGHT] = "2000",
    [OPTION_TITLE] = "Mine",
    [OPTION_LEGEND] = "none",
    [OPTION_VIEW] = "locks",
    [OPTION_CACHE] = "32K,8",
    [OPTION_WARMUP] = "10K",
    [OPTION_PER_CORE] = "",
};

/* The output, the files and the messages, as one checksum; or "refused". */
#define OUTCOME                                                                                                                  \
    "outcome() { rm -rf out; mkdir out; (cd out; corelanes \"$@\" >stdout 2>stderr) || { test $? = 2; echo refused; return; }; " \
    "find out -type f | sort | xargs cat | cksum; }; "

static void assert_each_acts(const char *folder, CommandId id, const char *arguments) {
    Text options = {0};
    for (OptionId option = 0; option < OPTION_COUNT; option++) {
        const Word flag = format_word("--%s ", OPTIONS[option].name);
        const char *sample = option == OPTION_WIDTH && strstr(arguments, "ansi") ? "40" : SAMPLES[option];
        if (sample && OPTIONS[option].commands & BIT(id) && !strstr(arguments, flag.text))
            text_append(&options, " '%s%s'", flag.text, sample);
    }
    const char *ignored = run_in(
        folder,
        OUTCOME
        "command='%s ../noted.lanes %s'; usual=$(outcome $command); test \"$usual\" != refused; "
        "for option in %s; do test \"$(outcome $command $option)\" != \"$usual\" || echo \"$command ignores $option\"; done",
        COMMANDS[id].name, arguments, text_string(&options));
    assert_string_equal(ignored, "");
    ARRAY_FREE(&options);
}

static const char *folder_with_bundle(void) {
    const char *folder = scratch_folder();
    run_in(folder, "cp '" SOURCE_DIR "/tests/store/version-2/memory.lanes' noted.lanes");
    return folder;
}

static void on_every_view(void **state) {
    (void)state;
    const char *folder = folder_with_bundle();
    for (PictureKind kind = 0; kind < PICTURE_COUNT; kind++) {
        assert_each_acts(folder, COMMAND_EXPORT,
                         format_word("--view %s --format ansi", PICTURES[kind].word).text);
        assert_each_acts(folder, COMMAND_EXPORT,
                         format_word("--view %s --format svg", PICTURES[kind].word).text);
    }
}

static void on_every_format_that_needs_no_records(void **state) {
    (void)state;
    const char *folder = folder_with_bundle();
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        if (!FORMATS[i]->needs_records && !(FORMATS[i]->takes & TAKES_VIEW))
            assert_each_acts(folder, COMMAND_EXPORT,
                             format_word("--format %s -o file%s", FORMATS[i]->name,
                                         FORMATS[i] == &REPLAY_FORMAT ? " --schedule cores=2" : "")
                                 .text);
}

static void on_the_tables(void **state) {
    (void)state;
    static const CommandId TABULAR[] = {COMMAND_INFO,      COMMAND_STATS, COMMAND_COMPARE, COMMAND_SWEEP,
                                        COMMAND_FUNCTIONS, COMMAND_LINKS, COMMAND_LOCKS,   COMMAND_PATH};
    const char *folder = folder_with_bundle();
    for (size_t i = 0; i < COUNT_OF(TABULAR); i++)
        assert_each_acts(folder, TABULAR[i], "--json");
    assert_each_acts(folder, COMMAND_SWEEP, "");
    assert_each_acts(folder, COMMAND_SWEEP, "--format svg");
    assert_each_acts(folder, COMMAND_SWEEP, "--fit --json");
}

static void lists_that_are_given_twice_add_up(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"functions --per-thread", "--threads E --threads F", "--threads E,F"},
        {"stats", "--cpus 1 --cpus 3-4", "--cpus 1,3-4"},
        {"sweep", "--cores 1 --cores 3", "--cores 1,3"},
        {"", "--pin cpu5 --pin cpu3", "--pin cpu3,cpu5"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        run_in("/", "cmp <(corelanes %s demo:indexer %s 2>&1) <(corelanes %s demo:indexer %s 2>&1)",
               CASES[i][0], CASES[i][1], CASES[i][0], CASES[i][2]);
}

static void what_could_mean_two_things_is_refused(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"stats --from 1ms --from 2ms", "given twice"},
        {"stats --to 1ms,2ms", "for comparing"},
        {"path --faster page:2", "give the whole name: "},
        {"functions --list hash", "hash_word"},
        {"path --faster hash_word:2 --faster hash_word:3", "two factors"},
        {"export --format stl --cache somewhere", "--cache-dir"},
        {"export --threads E -o e.stl.xz", "DRAMSys could not read it"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_contains(run(EXIT_USAGE, "%s demo:indexer 2>&1", CASES[i][0]), CASES[i][1]);
}

static void a_cache_size_may_be_a_fraction(void **state) {
    (void)state;
    assert_string_equal(run_in(scratch_folder(),
                               "stl='corelanes export demo:indexer --threads E --format stl --cache'; "
                               "$stl .5M,8 2>/dev/null | cmp - <($stl 512K,8 2>/dev/null); ls -A"),
                        "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(on_every_view),
        cmocka_unit_test(on_every_format_that_needs_no_records),
        cmocka_unit_test(on_the_tables),
        cmocka_unit_test(lists_that_are_given_twice_add_up),
        cmocka_unit_test(what_could_mean_two_things_is_refused),
        cmocka_unit_test(a_cache_size_may_be_a_fraction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
