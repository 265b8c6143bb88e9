#include "base/files.h"
#include "store/note_files.h"
#include "support/check.h"
#include "support/fake_trace.h"

#define RELEASED SOURCE_DIR "/tests/store/release-2b3cbf8"
#define RELEASED_NOTES "first note, café@151;a stretch@140;a stretch of time@151;"

static int set_up(void **state) {
    *state = load_trace(INDEXER_PATH);
    return setenv("XDG_STATE_HOME", scratch_folder(), true);
}

static int tear_down(void **state) {
    trace_free(*state);
    return 0;
}

static void shell(const char *command) {
    free(run_shell(0, command));
}

/* Each is its text and its thread's tid, or ? if it has no place. */
static void assert_merged(const Trace *trace, const Notes *bundled, const char *expected,
                          size_t warning_count) {
    Messages warnings = {0};
    Notes notes = notes_load(trace, bundled, &warnings);
    Text texts = {0};
    ARRAY_EACH (note, &notes)
        text_append(&texts, "%s@%s;", note->text,
                    note->first.thread == NO_THREAD
                        ? "?"
                        : thread_tid_text(&trace->threads.at[note->first.thread]).text);
    assert_string_equal(text_string(&texts), expected);
    assert_int_equal(warnings.count, warning_count);
    ARRAY_FREE(&texts);
    messages_free(&warnings);
    notes_free(&notes);
}

static void assert_notes(const Trace *trace, const char *expected, size_t warning_count) {
    assert_merged(trace, &(Notes){0}, expected, warning_count);
}

static Note store(const Trace *trace, Note note, const char *text) {
    note.text = (char *)text;
    assert_true(note_store(trace, &note, &(Error){0}));
    return note;
}

static Note note_on(ThreadId thread, uint64_t position) {
    return (Note){0, {thread, position}, {thread, position}};
}

/* A copy of the demo, after a command in the folder of its files. */
static void assert_notes_after(const char *change, const char *expected, size_t warning_count) {
    const char *folder = scratch_folder();
    char *command =
        memory_format("cp '%s'/trace/*.trace.zip %s && cd %s && %s", INDEXER_PATH, folder, folder, change);
    shell(command);
    free(command);
    Trace *trace = load_trace(folder);
    assert_notes(trace, expected, warning_count);
    trace_free(trace);
}

static void assert_notes_beside_another_workload(const char *expected) {
    const TracePath paths[] = {{DEMO_PATH, 0}, {INDEXER_PATH, 1}};
    Trace *trace = trace_load(&(TraceSource){paths, 2}, &(Task){0}, &(Error){0});
    assert_notes(trace, expected, 0);
    trace_free(trace);
}

static void an_edit_replaces_a_text_and_an_empty_one_removes_it(void **state) {
    Note one = store(*state, note_on(0, 0), "one");
    store(*state, note_on(1, 2), "e\u0301 \"two\"");
    one = store(*state, store(*state, one, "changed"), "one");
    assert_notes(*state, "one@140;e\u0301 \"two\"@141;", 0);
    store(*state, one, "");
    assert_notes(*state, "e\u0301 \"two\"@141;", 0);
}

static void two_edits_of_one_text_are_both_kept(void **state) {
    const Note shared = store(*state, note_on(0, 5), "shared");
    store(*state, shared, "mine");
    store(*state, shared, "theirs");
    store(*state, shared, "");
    assert_notes(*state, "mine@140;theirs@140;", 0);
}

static void a_bundle_that_comes_back_edited_adds_its_text(void **state) {
    const Note sent = store(*state, note_on(0, 5), "mine");
    Note edited = sent;
    edited.revision++;
    edited.text = (char *)"theirs";
    assert_merged(*state, &(Notes){(Note *)&sent, 1}, "mine@140;", 0);
    assert_merged(*state, &(Notes){&edited, 1}, "mine@140;theirs@140;", 0);
    store(*state, sent, "mine again");
    assert_merged(*state, &(Notes){(Note *)&sent, 1}, "mine again@140;", 0);
}

static void notes_outlast_changes_to_the_files(void **state) {
    store(*state, note_on(0, 1200000), "late");
    store(*state, note_on(5, 70000), "five");
    assert_notes_after("mv *.00145.* a.trace.zip", "late@140;five@145;", 0);
    assert_notes_after("rm *.00143.*", "late@140;five@145;", 0);
    assert_notes_after("rm *.00140.*", "late@?;five@145;", 1);
    assert_notes_after("truncate -s 300K *.00140.*", "late@?;five@145;", 1);
    assert_notes_beside_another_workload("late@W1.T140;five@W1.T145;");
}

static void another_recording_has_none_of_them(void **state) {
    store(*state, note_on(0, 0), "one");
    Trace *other = load_trace(INDEXER_PATH "-fixed");
    assert_notes(other, "", 0);
    trace_free(other);
}

static void a_note_file_may_have_any_name(void **state) {
    store(*state, note_on(0, 0), "one");
    shell("cd \"$XDG_STATE_HOME\"/corelanes/notes/* && cp *.json 'a copy' && mv [0-9a-f]*.json renamed.txt");
    assert_notes(*state, "one@140;", 0);
}

static void a_damaged_or_newer_note_costs_only_itself(void **state) {
    store(*state, note_on(0, 0), "sound");
    shell(
        "cd \"$XDG_STATE_HOME\"/corelanes/notes/* && echo '{\"version\": 2, \"te' >a.json && echo '{\"version\": 3, \"text\": \"x\"}' >b.json");
    assert_notes(*state, "sound@140;", 2);
}

static void install(const char *folder) {
    char *command = memory_format(
        "rm -rf \"$XDG_STATE_HOME\"/corelanes && mkdir \"$XDG_STATE_HOME\"/corelanes && cp -r '%s/notes' \"$XDG_STATE_HOME\"/corelanes",
        folder);
    shell(command);
    free(command);
}

static void notes_of_version_1_open_and_then_outlast_changes_too(void **state) {
    install(RELEASED);
    assert_notes_after("rm *.00143.*", "first note, café@?;a stretch@?;a stretch of time@?;", 1);
    assert_notes_after("mv *.00145.* a.trace.zip", RELEASED_NOTES, 0);
    install(RELEASED);
    assert_notes_beside_another_workload(
        "first note, café@W1.T151;a stretch@W1.T140;a stretch of time@W1.T151;");
    install(RELEASED);
    assert_notes(*state, RELEASED_NOTES, 0);
    assert_notes_after("rm *.00143.*", RELEASED_NOTES, 0);

    Notes notes = notes_load(*state, &(Notes){0}, &(Messages){0});
    store(*state, notes.at[1], "edited");
    assert_notes(*state, "first note, café@151;edited@140;a stretch of time@151;", 0);
    notes_free(&notes);
}

static void notes_of_version_2_open(void **state) {
    install(SOURCE_DIR "/tests/store/version-2");
    assert_notes(*state, "edited, cafe\u0301@151;", 0);
}

#define NOTES_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        NOTES_TEST(an_edit_replaces_a_text_and_an_empty_one_removes_it),
        NOTES_TEST(two_edits_of_one_text_are_both_kept),
        NOTES_TEST(a_bundle_that_comes_back_edited_adds_its_text),
        NOTES_TEST(notes_outlast_changes_to_the_files),
        NOTES_TEST(another_recording_has_none_of_them),
        NOTES_TEST(a_note_file_may_have_any_name),
        NOTES_TEST(a_damaged_or_newer_note_costs_only_itself),
        NOTES_TEST(notes_of_version_1_open_and_then_outlast_changes_too),
        NOTES_TEST(notes_of_version_2_open),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
