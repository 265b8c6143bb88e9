/* What holds for every format: how it is chosen, and where and how its file appears. */
#include "exporting.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/limits.h"

static Exporting on_disk(const char *schedule, const char *second_schedule) {
    FakeTrace fake = {0};
    fake_random_threads(&fake, (FakeShape){.seed = 5, .threads = 6, .cpus = 4});
    Exporting exporting = exporting_new(fake_trace_load(&fake), schedule, second_schedule);
    assert_true(opened_need(&exporting.request.opened, BIT(ANALYSIS_TIMING), &(Task){0}, &exporting.error));
    fake_trace_free(&fake);
    return exporting;
}

/* Every format can be made of a raw recording. */
static Exporting from_raw(const char *schedule) {
    char *path = memory_format("%s/run", scratch_folder()),
         *command =
             memory_format("cp -r '%s/tests/trace/raw/plain' %s; rm -r %s/*/trace", SOURCE_DIR, path, path);
    free(run_shell(0, command));
    Exporting exporting = exporting_new(
        trace_load(&(TraceSource){&(TracePath){path}, 1}, &(Task){0}, &(Error){0}), schedule, NULL);
    assert_true(opened_need(&exporting.request.opened, BIT(ANALYSIS_TIMING), &(Task){0}, &exporting.error));
    free(command);
    free(path);
    return exporting;
}

static Word name_for(size_t format) {
    return format_word("out%s", FORMATS[format]->ending);
}

static void a_name_or_an_ending_chooses_the_format(void **state) {
    (void)state;
    static const struct {
        const char *path;
        const ExportFormat *format;
    } OTHERS[] = {{"a.b/FIGURE.SVG", &SVG_FORMAT},
                  {"x.ansi", &ANSI_FORMAT},
                  {"x.perfetto-trace", &PERFETTO_FORMAT},
                  {"x.dir/", &DRAMSYS_FORMAT}};
    Error error;
    for (size_t format = 0; format < FORMAT_COUNT; format++) {
        assert_ptr_equal(format_from_name(FORMATS[format]->name, &error), FORMATS[format]);
        assert_ptr_equal(format_from_path(name_for(format).text, &error), FORMATS[format]);
    }
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++)
        assert_ptr_equal(format_from_path(OTHERS[i].path, &error), OTHERS[i].format);
}

static void an_unknown_format_is_refused_with_the_list(void **state) {
    (void)state;
    static const char *const WORDS[] = {"png", "x.png", "x.svg/file", "x.", ""};
    for (size_t i = 0; i < 2 * COUNT_OF(WORDS); i++) {
        Error error;
        assert_null((i % 2 ? format_from_name : format_from_path)(WORDS[i / 2], &error));
        assert_int_equal(error.kind, ERROR_USAGE);
        for (size_t format = 0; format < FORMAT_COUNT; format++)
            assert_contains(error.message, FORMATS[format]->name);
    }
}

static void the_same_input_gives_the_same_bytes(void **state) {
    (void)state;
    Exporting one = from_raw("cores=3,quantum=70"), other = from_raw("cores=3,quantum=70");
    exporting_rename_trace(&other, one.trace->name);
    Exporting twin = {one.trace, one.request, other.folder}; /* a bundle names its trace's folder */
    for (size_t format = 0; format < FORMAT_COUNT; format++) {
        export_to(&one, name_for(format).text);
        export_to(FORMATS[format] == &BUNDLE_FORMAT ? &twin : &other, name_for(format).text);
    }
    assert_true(count_entries(one.folder) >= FORMAT_COUNT);
    ARRAY_FREE(&twin.path);
    ARRAY_FREE(&twin.note);
    Text differences = output_of((const char *[]){"diff", "-r", one.folder, other.folder, NULL}, "/dev/null");
    assert_int_equal(differences.count, 0);
    ARRAY_FREE(&differences);
    exporting_free(&one);
    exporting_free(&other);
}

static void a_full_device_is_reported(void **state) {
    (void)state;
    Exporting exporting = on_disk("cores=3", NULL);
    exporting.request.path = "/dev/full";
    for (size_t format = 0; format < FORMAT_COUNT; format++) {
        if (FORMATS[format]->fills_folder || FORMATS[format] == &MARKDOWN_FORMAT)
            continue;
        exporting.request.format = FORMATS[format];
        assert_false(export_run(&exporting.request, &exporting.note, &(Task){0}, &exporting.error));
        assert_contains(exporting.error.message, "/dev/full: cannot write: No space left");
        assert_int_equal(exporting.note.count, 0);
    }
    exporting_free(&exporting);
}

static void a_full_standard_output_is_reported(void **state) {
    (void)state;
    Exporting exporting = on_disk("cores=3", NULL);
    exporting.request.format = &CSV_FORMAT;
    fflush(stdout);
    const int saved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0),
              full = open("/dev/full", O_WRONLY | O_CLOEXEC);
    dup2(full, STDOUT_FILENO);
    const bool done = export_run(&exporting.request, &exporting.note, &(Task){0}, &exporting.error);
    dup2(saved, STDOUT_FILENO);
    clearerr(stdout);
    close(full);
    close(saved);
    assert_false(done);
    assert_contains(exporting.error.message, "standard output: cannot write: No space left");
    exporting_free(&exporting);
}

static bool try_export_of_at_most(Exporting *exporting, const char *name, rlim_t file_bytes) {
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){file_bytes, usual.rlim_max});
    const bool done = try_export(exporting, name);
    setrlimit(RLIMIT_FSIZE, &usual);
    return done;
}

static void a_failed_write_leaves_no_file_and_no_draft(void **state) {
    (void)state;
    Exporting exporting = from_raw("cores=3");
    for (size_t format = 0; format < FORMAT_COUNT; format++) {
        assert_false(try_export_of_at_most(&exporting, name_for(format).text, 10));
        assert_contains(exporting.error.message, name_for(format).text);
        assert_contains(exporting.error.message, "cannot write: File too large");
        assert_int_equal(count_entries(exporting.folder), 0);
    }
    exporting_free(&exporting);
}

static void a_failed_write_keeps_the_file_that_was_there(void **state) {
    (void)state;
    Exporting exporting = on_disk("cores=3", NULL);
    Text before = read_file(export_to(&exporting, "out.csv"));
    assert_false(try_export_of_at_most(&exporting, "out.csv", 100));
    Text after = read_file(exporting.path.at);
    assert_string_equal(after.at, before.at);
    ARRAY_FREE(&before);
    ARRAY_FREE(&after);
    exporting_free(&exporting);
}

static void a_read_only_file_is_not_replaced(void **state) {
    (void)state;
    Exporting exporting = on_disk("cores=3", NULL);
    assert_int_equal(chmod(export_to(&exporting, "out.csv"), S_IRUSR), 0);
    assert_false(try_export(&exporting, "out.csv"));
    assert_contains(exporting.error.message, "read-only");
    exporting_free(&exporting);
}

static void cancelling_leaves_nothing(void **state) {
    (void)state;
    Exporting exporting = from_raw("cores=3");
    for (size_t format = 0; format < FORMAT_COUNT; format++) {
        char *path = memory_format("%s/%s", exporting.folder, name_for(format).text);
        exporting.request.format = FORMATS[format];
        exporting.request.path = path;
        assert_false(
            export_run(&exporting.request, &exporting.note, &(Task){.cancelled = true}, &exporting.error));
        assert_int_equal(exporting.error.kind, ERROR_CANCELLED);
        assert_int_equal(count_entries(exporting.folder), 0);
        free(path);
    }
    exporting_free(&exporting);
}

static void a_trace_folder_is_refused_even_through_a_link(void **state) {
    (void)state;
    Exporting exporting = from_raw("cores=3");
    const char *trace_file = exporting.trace->files.at[0].path;
    char *folder = memory_format("%.*s", (int)(strrchr(trace_file, '/') - trace_file), trace_file);
    char *folder_link = memory_format("%s/link", exporting.folder);
    char *file_link = memory_format("%s/link.csv", exporting.folder);
    const size_t entries = count_entries(folder);
    assert_int_equal(symlink(folder, folder_link), 0);
    assert_int_equal(symlink(trace_file, file_link), 0);
    for (size_t format = 0; format <= FORMAT_COUNT; format++) {
        const Word name =
            format < FORMAT_COUNT ? format_word("link/%s", name_for(format).text) : format_word("link.csv");
        assert_false(try_export(&exporting, name.text));
        assert_contains(exporting.error.message, "inside a trace folder");
    }
    assert_int_equal(count_entries(folder), entries);
    free(folder);
    free(folder_link);
    free(file_link);
    exporting_free(&exporting);
}

static void a_replay_file_plays_back_as_the_same_slices(void **state) {
    (void)state;
    Exporting exporting = on_disk("cores=3,quantum=70", NULL);
    char *spec = memory_format("replay=%s", export_to(&exporting, "it's.zip"));
    assert_contains(exporting.note.at, "-cores 3 -replay_file '");
    assert_contains(exporting.note.at, "/it'\\''s.zip'");
    Timeline *replayed = build_timeline(exporting.trace, spec);
    const Schedule *schedule = exporting.request.excerpts[0].timeline->schedule;
    assert_int_equal(replayed->schedule->slice_count, schedule->slice_count);
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++) {
        const Slice *again = replayed->schedule->lanes[lane].slices.at;
        ARRAY_EACH (slice, &schedule->lanes[lane].slices) {
            assert_memory_equal(&again->time, &slice->time, sizeof(Range));
            assert_int_equal(again++->thread, slice->thread);
        }
    }
    timeline_free(replayed);
    free(spec);
    exporting_free(&exporting);
}

static void no_command_is_promised_for_threads_that_share_a_file(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, 7);
    for (uint64_t i = 0; i < 2; i++) {
        fake_switch(file, 7 + i);
        fake_sighting(file, i, 0);
        fake_instrs(file, 10);
    }
    Exporting exporting = exporting_new(fake_trace_build(&fake), "cores=2", NULL);
    export_to(&exporting, "out.zip");
    assert_contains(exporting.note.at, "only replays a trace with one file for each thread");
    exporting_free(&exporting);
    fake_trace_free(&fake);
}

static void a_replay_file_takes_all_cores_of_one_schedule(void **state) {
    (void)state;
    Exporting cases[] = {on_disk("cores=2", "cores=3"), on_disk("cores=2", NULL)};
    static const char *const REASONS[] = {"one schedule", "all CPUs"};
    static const bool CPUS[LIMIT_CPUS] = {true};
    cases[1].request.excerpts[0].scope.cpus = CPUS;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(try_export(&cases[i], "out.zip"));
        assert_int_equal(cases[i].error.kind, ERROR_USAGE);
        assert_contains(cases[i].error.message, REASONS[i]);
        assert_int_equal(count_entries(cases[i].folder), 0);
        exporting_free(&cases[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_or_an_ending_chooses_the_format),
        cmocka_unit_test(an_unknown_format_is_refused_with_the_list),
        cmocka_unit_test(the_same_input_gives_the_same_bytes),
        cmocka_unit_test(a_full_device_is_reported),
        cmocka_unit_test(a_full_standard_output_is_reported),
        cmocka_unit_test(a_failed_write_leaves_no_file_and_no_draft),
        cmocka_unit_test(a_failed_write_keeps_the_file_that_was_there),
        cmocka_unit_test(a_read_only_file_is_not_replaced),
        cmocka_unit_test(cancelling_leaves_nothing),
        cmocka_unit_test(a_trace_folder_is_refused_even_through_a_link),
        cmocka_unit_test(a_replay_file_plays_back_as_the_same_slices),
        cmocka_unit_test(no_command_is_promised_for_threads_that_share_a_file),
        cmocka_unit_test(a_replay_file_takes_all_cores_of_one_schedule),

    };
    return cmocka_run_group_tests(tests, exporting_set_up, NULL);
}
