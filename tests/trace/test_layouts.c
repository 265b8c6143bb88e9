/* Which files are found, and how they become threads. */
#include "fixture.h"

#include "base/limits.h"
#include "base/text.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Takes the trace. */
static void assert_threads(Trace *trace, const char *expected) {
    assert_non_null(trace);
    Text text = {0};
    ARRAY_EACH (thread, &trace->threads)
        text_append(&text, "%s%s:%s", text.count ? " " : "", thread_tid_text(thread).text,
                    format_count(thread_instrs(thread)).text);
    assert_string_equal(text_string(&text), expected);
    assert_false(trace->damaged);
    ARRAY_FREE(&text);
    trace_free(trace);
}

static Trace *load_paths(const TracePath *paths, size_t count, Error *error) {
    return trace_load(&(TraceSource){paths, count, NULL}, &(Task){0}, error);
}

static void save_two_processes(FakeTrace *fake) {
    save(short_thread(fake, 10, 1), "a.dir/trace/drmemtrace.python3.11.10.0001.trace.zip", CONTAINER_ZIP);
    save(short_thread(fake, 9, 2), "a.dir/trace/drmemtrace.python3.11.9.0002.trace.gz", CONTAINER_GZIP);
    save(short_thread(fake, 5, 3), "b.dir/trace/drmemtrace.sh.5.0003.trace", CONTAINER_NONE);
}

static void any_level_of_a_recording_may_be_named(void **state) {
    save_two_processes(*state);
    assert_threads(load_trace("."), "10:1 9:2 5:3");
    assert_threads(load_trace("a.dir/"), "10:1 9:2");
    assert_threads(load_trace("b.dir/trace/drmemtrace.sh.5.0003.trace"), "5:3");
    Trace *trace = load_trace("a.dir/trace");
    assert_string_equal(trace->name, "python3.11");
    assert_true(trace_owns_folder(trace, "b.dir/trace/new") && !trace_owns_folder(trace, "a.dir"));
    trace_free(trace);
}

static void paths_keep_their_order_and_count_once_in_a_workload(void **state) {
    save_two_processes(*state);
    Error error;
    assert_threads(load_paths((TracePath[]){{"b.dir"}, {"a.dir"}, {"."}}, 3, &error), "5:3 10:1 9:2");
    assert_null(load_paths((TracePath[]){{"b.dir"}, {scratch_folder(), 1}}, 2, &error));
    assert_contains(error.message, "no drmemtrace trace files here");
}

static void two_copies_of_a_trace_are_two_workloads(void **state) {
    save_two_processes(*state);
    Error error;
    Trace *trace = load_paths((TracePath[]){{"b.dir", 0}, {"b.dir", 1}}, 2, &error);
    assert_int_equal(trace_find_thread(trace, "5", &error), 0);
    assert_int_equal(trace_find_thread(trace, "w1.t5", &error), 1);
    assert_int_equal(trace_find_thread(trace, "B", &error), 1);
    assert_int_equal(trace_find_thread(trace, "6", &error), NO_THREAD);
    assert_threads(trace, "5:3 W1.T5:3");
}

static void strays_are_passed_over(void **state) {
    const FakeFile *file = short_thread(*state, 7, 3);
    save(file, "uuid.7.memtrace.gz", CONTAINER_GZIP);
    save(file, ".hidden/a.trace", CONTAINER_NONE);
    save_text("._a.trace.zip", "resource fork");
    save_text("dramsys.trace.1.7.trace", "# instruction count,read/write,data size,data address\n");
    save_text("empty", "");
    save_text("cpu_schedule.bin.zip", "PK");
    write_trace_file("7.csv.gz", (Packing){CONTAINER_GZIP}, file->records.at + 1, 4);
    assert_int_equal(mkfifo("pipe", 0600) | symlink("absent", "dangling"), 0);
    assert_threads(load_trace("."), "7:3");
    assert_refused("7.csv.gz", "7.csv.gz: not a drmemtrace trace");
    assert_refused("pipe", "pipe: cannot read: it is a pipe");
    assert_refused("absent", "absent: cannot read: No such file");
}

static void links_that_loop_end(void **state) {
    save(short_thread(*state, 7, 3), "a/b/file", CONTAINER_NONE);
    assert_int_equal(symlink("..", "a/b/up") | symlink("self", "a/self") | symlink("b/file", "a/twin"), 0);
    assert_threads(load_trace("a"), "7:3");
    assert_refused("a/self", "Too many levels of symbolic links");
}

static void folders_nested_past_the_limit_are_refused(void **state) {
    Text path = {0};
    for (int depth = 0; depth <= LIMIT_FOLDER_DEPTH; depth++)
        text_append(&path, "d/");
    text_append(&path, "file");
    save(short_thread(*state, 7, 3), path.at, CONTAINER_NONE);
    assert_threads(load_trace("d"), "7:3");
    assert_refused(".", "nested more than 16 deep");
    ARRAY_FREE(&path);
}

static void a_tid_used_again_is_another_thread(void **state) {
    FakeFile *file = short_thread(*state, 7, 1);
    fake_switch(file, 7);
    fake_instrs(file, 2);
    short_thread(*state, 7, 3);
    assert_threads(fake_trace_load(*state), "7:1 7:2 7:3");
}

static void interleaved_threads_come_in_order_of_appearance(void **state) {
    FakeFile *file = fake_thread(*state, 9);
    for (uint64_t turn = 0; turn < 6; turn++) {
        fake_switch(file, 9 - turn % 3);
        fake_sighting(file, turn, 0);
        fake_instrs(file, 1 + turn);
    }
    assert_threads(fake_trace_load(*state), "9:5 8:7 7:9");
}

static void a_thread_goes_on_in_later_window_folders(void **state) {
    for (uint64_t window = 0; window < 3; window++) {
        FakeFile *file = fake_thread(*state, window == 1 ? 6 : 7);
        fake_sighting(file, 1000 * window, 0);
        fake_marker(file, MARKER_WINDOW, window);
        fake_instrs(file, 10);
        fake_call(file, FAKE_READ, true);
        fake_exit(file);
        save(file, format_word("trace/window.%04d/a.trace.zip", (int)window).text, CONTAINER_ZIP);
    }
    Trace *trace = load_trace(".");
    const Thread *joined = &trace->threads.at[0];
    assert_int_equal(thread_time_us(joined, 1), 2000);
    assert_int_equal(span_position(joined, 1), 10);
    assert_true(joined->history.place.at[1] & PLACE_AFTER_UNTRACED);
    assert_int_equal(thread_call_at(joined, 20)->sightings, 2);
    assert_threads(trace, "7:20 6:10");
}

static void a_core_sharded_thread_is_joined_from_every_core_in_tick_order(void **state) {
    FakeFile *first = fake_core(*state), *second = fake_core(*state);
    fake_sighting(first, UINT64_MAX - FAKE_START_US, FAKE_UNKNOWN_CPU);
    fake_ticks(first, MARKER_IDLE, 30000);
    fake_ticks(first, MARKER_WAIT, 5);
    fake_switch(first, 7);
    fake_instrs(first, 40);
    fake_cut_chunks(first, 7); /* no chunk names the thread again */
    fake_switch(second, 7);
    fake_instrs(second, 2);
    fake_switch(second, BIT(48) | 7);
    fake_instrs(second, 3);
    save(first, "core.0", CONTAINER_ZIP);
    save(second, "core.1", CONTAINER_ZIP);

    Trace *trace = load_with(".", NULL, 4);
    const ThreadExtent *later = ARRAY_LAST(&trace->threads.at[0].extents);
    assert_true(trace->core_sharded);
    assert_true(later->file == 0 && later->in_file->tick == 30005 && later->in_file->waits_before == 5);
    assert_threads(trace, "7:42 W1.T7:3");

    save(short_thread(*state, 8, 1), "thread", CONTAINER_NONE);
    assert_refused(".", "open them one at a time");
}

static void thousands_of_files_open_with_few_descriptors(void **state) {
    enum { FILES = 2500 };
    for (int i = 0; i < FILES; i++)
        save(short_thread(*state, 1 + (uint64_t)i, 1), format_word("trace/%04d.memtrace", i).text,
             i % 10 ? CONTAINER_NONE : CONTAINER_ZIP);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, usual.rlim_max}), 0);
    for (int cached = 0; cached <= 1; cached++) {
        Trace *trace = load_with("trace", "cache", LIMIT_WORKERS);
        assert_int_equal(trace->total.instrs, FILES);
        assert_int_equal(trace->warnings.count, 0);
        assert_int_equal(ARRAY_LAST(&trace->files)->cached, cached);
        assert_string_equal(ARRAY_LAST(&trace->threads)->label, "CRD");
        trace_free(trace);
    }
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(any_level_of_a_recording_may_be_named),
        FOLDER_TEST(paths_keep_their_order_and_count_once_in_a_workload),
        FOLDER_TEST(two_copies_of_a_trace_are_two_workloads),
        FOLDER_TEST(strays_are_passed_over),
        FOLDER_TEST(links_that_loop_end),
        FOLDER_TEST(folders_nested_past_the_limit_are_refused),
        FOLDER_TEST(a_tid_used_again_is_another_thread),
        FOLDER_TEST(interleaved_threads_come_in_order_of_appearance),
        FOLDER_TEST(a_thread_goes_on_in_later_window_folders),
        FOLDER_TEST(a_core_sharded_thread_is_joined_from_every_core_in_tick_order),
        FOLDER_TEST(thousands_of_files_open_with_few_descriptors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
