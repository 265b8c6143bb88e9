#include "base/files.h"
#include "store/note_files.h"
#include "support/check.h"
#include "support/fake_trace.h"

#include <stdlib.h>

static int set_up(void **state) {
    *state = fake_random_trace((FakeShape){.threads = 4, .cpus = 2});
    return setenv("XDG_STATE_HOME", scratch_folder(), true);
}

static int tear_down(void **state) {
    trace_free(*state);
    return 0;
}

static void assert_notes(const Trace *trace, const char *expected, size_t warning_count) {
    Notes notes = {0};
    Messages warnings = {0};
    Text texts = {0};
    notes_load(trace, &notes, &warnings);
    ARRAY_EACH (note, &notes)
        text_append(&texts, "%s@%u:%u;", note->text, note->last.thread, (unsigned)note->last.position);
    assert_string_equal(text_string(&texts), expected);
    assert_int_equal(warnings.count, warning_count);
    ARRAY_FREE(&texts);
    messages_free(&warnings);
    notes_free(&notes);
}

static void write_note_file(const Trace *trace, int id, const char *contents) {
    char *folder = notes_folder(trace), *path = memory_format("%s/%016x.json", folder, id);
    assert_true(path_make_folders(folder, &(Error){0}));
    FILE *file = fopen(path, "we");
    fputs(contents, file);
    fclose(file);
    free(path);
    free(folder);
}

static void writers_that_do_not_know_of_each_other_lose_nothing(void **state) {
    Note one = {.text = (char *)"one"}, other = {.last = {1, 2}, .text = (char *)"e\u0301 \"two\""};
    assert_true(note_store(*state, &one, &(Error){0}) && note_store(*state, &other, &(Error){0}));
    assert_notes(*state, "one@0:0;e\u0301 \"two\"@1:2;", 0);
    one.text = NULL;
    assert_true(note_store(*state, &one, &(Error){0}));
    assert_notes(*state, "e\u0301 \"two\"@1:2;", 0);
}

static void a_note_of_version_1_opens(void **state) {
    Trace *demo = load_trace(INDEXER_PATH);
    char *folder = notes_folder(demo);
    assert_contains(folder, "/corelanes/notes/13442795091120275-221e6120");
    free(folder);
    trace_free(demo);
    write_note_file(
        *state, 1,
        "{\"version\": 1, \"text\": \"kept\", \"first\": {\"thread\": 0, \"instruction\": 1}, \"last\": {\"thread\": 2, \"instruction\": 3}}");
    assert_notes(*state, "kept@2:2;", 0);
}

static void a_damaged_or_newer_note_costs_only_itself(void **state) {
    Note note = {.text = (char *)"sound"};
    assert_true(note_store(*state, &note, &(Error){0}));
    write_note_file(*state, 1, "{\"version\": 1, \"te");
    write_note_file(*state, 2, "{\"version\": 2}");
    assert_notes(*state, "sound@0:0;", 2);
}

#define NOTES_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        NOTES_TEST(writers_that_do_not_know_of_each_other_lose_nothing),
        NOTES_TEST(a_note_of_version_1_opens),
        NOTES_TEST(a_damaged_or_newer_note_costs_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
