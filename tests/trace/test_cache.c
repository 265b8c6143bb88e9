/* The cache may cost time, but never gives a wrong answer. */
#include "fixture.h"

#include "base/files.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FILE_PATH "t/drmemtrace.a.7.0.trace"
#define ENTRIES "cache/*.index"
#define DRAFTS "cache/" NEW_FILE_DRAFT_PREFIX "*"

static const FakeFile *save_thread(FakeTrace *fake, uint64_t tid) {
    const FakeFile *file = busy_thread(fake, tid, 3);
    save(file, FILE_PATH, CONTAINER_NONE);
    return file;
}

static void assert_opens(const FakeFile *file, bool cached) {
    Trace *trace = load_with("t", "cache", 1);
    assert_int_equal(trace->files.at[0].cached, cached);
    assert_int_equal(trace->warnings.count, 0);
    assert_indexed(&trace->threads.at[0], file);
    trace_free(trace);
}

/* The first path that matches, or "". */
static Word find(const char *pattern) {
    glob_t found;
    const Word path = format_word("%s", glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathv[0] : "");
    globfree(&found);
    return path;
}

static void set_modified(const char *path, struct timespec time) {
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, 0), 0);
}

static void the_second_open_is_served_under_any_name_of_the_file(void **state) {
    const FakeFile *file = save_thread(*state, 7);
    assert_opens(file, false);
    assert_opens(file, true);
    assert_int_equal(symlink(FILE_PATH, "link"), 0);
    Trace *trace = load_with("link", "cache", 1);
    assert_true(trace->files.at[0].cached);
    trace_free(trace);
}

static void another_size_or_time_makes_an_entry_stale(void **state) {
    const FakeFile *file = short_thread(*state, 7, 10), *twin = short_thread(*state, 8, 10);
    const FakeFile *longer = short_thread(*state, 8, 11);
    const FakeFile *const contents[] = {file, twin, longer};
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        save(contents[i], FILE_PATH, CONTAINER_NONE);
        set_modified(FILE_PATH, (struct timespec){1000, i ? 1000 : 0});
        assert_opens(contents[i], false);
        assert_opens(contents[i], true);
    }
}

/* That covers the mark and the version in its header too. Only the padding after the path means nothing. */
static void an_entry_changed_in_any_byte_or_cut_anywhere_is_made_again(void **state) {
    const FakeFile *file = short_thread(*state, 7, 10);
    save(file, FILE_PATH, CONTAINER_NONE);
    assert_opens(file, false);
    const Word path = find(ENTRIES);
    Contents entry = read_contents(path.text);
    size_t served = 0;
    for (size_t offset = 0; offset < entry.count; offset++) {
        write_bytes(path.text, entry.at, entry.count);
        flip_byte(path.text, offset);
        Trace *trace = load_with("t", "cache", 1);
        served += trace->files.at[0].cached;
        assert_indexed(&trace->threads.at[0], file);
        trace_free(trace);
        if (offset % 16 == 0) {
            write_bytes(path.text, entry.at, offset);
            assert_opens(file, false);
        }
    }
    assert_in_range(served, 0, 7);
    ARRAY_FREE(&entry);
}

static bool survives_encoding(const FileIndex *index) {
    char *bytes;
    size_t size;
    uint32_t crc;
    FILE *out = open_memstream(&bytes, &size);
    cache_encode(index, out, &crc);
    fclose(out);
    FileIndex decoded;
    const bool sound = cache_decode(bytes, size, &decoded);
    file_index_free(&decoded);
    free(bytes);
    return sound;
}

static void ids_out_of_bounds_are_refused_whatever_the_checksum(void **state) {
    save_thread(*state, 7);
    Trace *trace = load_trace("t");
    const FileIndex *index = &trace->files.at[0].index;
    History *history = &index->histories.at[0];
    uint32_t *const ids[] = {&index->extents.at[0].history,   &index->extents.at[0].end_sighting,
                             &index->extents.at[0].end_event, &index->cpus.at[0].cpu,
                             &history->instrs.low.at[1],      &history->loads.carries.at[0].first_item};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        assert_true(survives_encoding(index));
        *ids[i] += 100000;
        assert_false(survives_encoding(index));
        *ids[i] -= 100000;
    }
    trace_free(trace);
}

static void assert_works_without(const char *cache_folder, const FakeFile *file, const char *cause) {
    Trace *trace = load_with("t", cache_folder, 1);
    assert_warns(trace, false, cause);
    assert_non_null(trace->cache_failure);
    assert_indexed(&trace->threads.at[0], file);
    trace_free(trace);
}

static void a_cache_that_cannot_be_used_only_warns(void **state) {
    const FakeFile *file = save_thread(*state, 7);
    save_text("cache", "a file");
    assert_works_without("cache", file, "Not a directory");
    assert_works_without("t/cache/deeper", file, "in a trace folder");
    assert_string_equal(find("t/cache").text, "");
}

/* Passing the limit on a file's size kills the writer or, with the signal ignored, is like a full disk. */
static void index_in_child(rlim_t file_bytes_max, void (*at_limit)(int)) {
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, at_limit);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){file_bytes_max, file_bytes_max});
        const Trace *trace = load_with("t", "cache", 1);
        _exit(trace->cache_failure || trace->damaged);
    }
    assert_true(child > 0);
}

static int wait_for_child(void) {
    int status;
    assert_true(wait(&status) > 0);
    return status;
}

static void a_full_disk_leaves_nothing_behind(void **state) {
    const FakeFile *file = save_thread(*state, 7);
    index_in_child(200, SIG_IGN);
    assert_int_equal(wait_for_child(), W_EXITCODE(1, 0));
    assert_string_equal(find(DRAFTS).text, "");
    assert_opens(file, false);
}

static void a_killed_writer_leaves_a_draft_that_is_pruned_when_old(void **state) {
    const FakeFile *file = save_thread(*state, 7);
    index_in_child(200, SIG_DFL);
    assert_int_equal(WTERMSIG(wait_for_child()), SIGXFSZ);
    assert_opens(file, false);

    Error error;
    PruneResult result;
    assert_true(cache_prune("cache", &result, &error) && result.removed == 0);
    set_modified(find(DRAFTS).text, (struct timespec){1000});
    assert_true(cache_prune("cache", &result, &error) && result.removed == 1 && result.removed_bytes == 200);
    assert_opens(file, true);
}

static void several_processes_fill_one_cache(void **state) {
    enum { FILES = 40, PROCESSES = 6 };
    FakeTrace *fake = *state;
    for (int i = 0; i < FILES; i++)
        save(busy_thread(fake, 1 + (uint64_t)i, 2), format_word("t/%02d", i).text, CONTAINER_LZ4);
    for (int i = 0; i < PROCESSES; i++)
        index_in_child(1 << 20, SIG_DFL);
    for (int i = 0; i < PROCESSES; i++)
        assert_int_equal(wait_for_child(), 0);
    Trace *trace = load_with("t", "cache", 2);
    for (size_t i = 0; i < FILES; i++) {
        assert_true(trace->files.at[i].cached);
        assert_indexed(&trace->threads.at[i], fake->files.at[i]);
    }
    assert_string_equal(find(DRAFTS).text, "");
    trace_free(trace);
}

static void write_number(Transfer *transfer, const void *content) {
    uint64_t number = *(const uint64_t *)content;
    transfer_value(transfer, &number, sizeof number);
}

static void a_further_section_lies_beside_the_index(void **state) {
    const FakeFile *file = save_thread(*state, 7);
    Trace *trace = load_with("t", "cache", 1);
    const FileStamp *stamp = &trace->files.at[0].stamp;
    const SectionKind kind = {"test", 1}, newer = {"test", 2};
    Section section;
    uint64_t number = 0;
    assert_false(cache_map_section("cache", stamp, kind, &section));
    for (uint64_t stored = 41; stored <= 42; stored++)
        assert_true(cache_store_section("cache", stamp, kind, write_number, &stored, &(Error){0}));
    assert_false(cache_map_section("cache", stamp, newer, &section));
    assert_true(cache_map_section("cache", stamp, kind, &section));
    transfer_value(&section.contents, &number, sizeof number);
    assert_int_equal(number, 42);
    cache_unmap_section(&section);
    trace_free(trace);
    assert_opens(file, true);
}

static void pruning_removes_only_entries_of_files_gone_or_changed(void **state) {
    Error error;
    PruneResult result;
    assert_true(cache_prune("cache", &result, &error) && result.kept == 0);
    const FakeFile *file = save_thread(*state, 7);
    save(busy_thread(*state, 8, 1), "t/gone", CONTAINER_NONE);
    save(busy_thread(*state, 9, 1), "t/grown", CONTAINER_NONE);
    assert_opens(file, false);
    save_text("cache/mine.index", "the user's own");
    assert_int_equal(unlink("t/gone") | truncate("t/grown", 1 << 20), 0);
    assert_true(cache_prune("cache", &result, &error));
    assert_int_equal(result.removed, 2);
    assert_int_equal(access("cache/mine.index", F_OK) | unlink("t/grown"), 0);
    assert_opens(file, true);
}

static void the_default_folder_follows_the_environment(void **state) {
    (void)state;
    static const char *const CASES[][2] = {{"/fast", "/fast/corelanes"},
                                           {"relative", "/me/.cache/corelanes"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_int_equal(setenv("HOME", "/me", true) | setenv("XDG_CACHE_HOME", CASES[i][0], true), 0);
        char *folder = cache_default_folder();
        assert_string_equal(folder, CASES[i][1]);
        free(folder);
    }
    assert_int_equal(unsetenv("HOME"), 0);
    assert_null(cache_default_folder());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_further_section_lies_beside_the_index),
        FOLDER_TEST(the_second_open_is_served_under_any_name_of_the_file),
        FOLDER_TEST(another_size_or_time_makes_an_entry_stale),
        FOLDER_TEST(an_entry_changed_in_any_byte_or_cut_anywhere_is_made_again),
        FOLDER_TEST(ids_out_of_bounds_are_refused_whatever_the_checksum),
        FOLDER_TEST(a_cache_that_cannot_be_used_only_warns),
        FOLDER_TEST(a_full_disk_leaves_nothing_behind),
        FOLDER_TEST(a_killed_writer_leaves_a_draft_that_is_pruned_when_old),
        FOLDER_TEST(several_processes_fill_one_cache),
        FOLDER_TEST(pruning_removes_only_entries_of_files_gone_or_changed),
        FOLDER_TEST(the_default_folder_follows_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
