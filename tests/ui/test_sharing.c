/* Notes, pins, two traces, bundles, and an export of each view. */
#include "screen.h"

#include "support/grid_text.h"
#include "ui/views/export_plan.h"

#include <stdlib.h>
#include <string.h>

static Screen *open_both(void) {
    static const ExportRequest SHOWN = {.picture = PICTURE_COMPARE};
    static const TracePath FIXED = {INDEXER_PATH "-fixed"};
    return screen_open_as(INDEXER_PATH, 120, 40,
                          (BrowseRequest){.sources[AFTER] = {{&FIXED, 1}, &FIXED}, .shown = &SHOWN});
}

static uint64_t cursor_position(const Screen *screen) {
    const Display *display = display_of(screen);
    return slice_position_at(display_schedule(display), display->cursor_slice, display->cursor_time);
}

static void a_note_follows_its_instruction_and_outlives_the_viewer(void **state) {
    Screen *screen = *state, *other = screen_open(INDEXER_PATH, 120, 36, (Theme){0});
    setenv("XDG_STATE_HOME", scratch_folder(), true);
    const ThreadId thread = display_of(screen)->cursor_slice->thread;
    const uint64_t position = cursor_position(screen);
    press(screen, "b");
    answer(screen, "here");
    press(other, "Home m d l l l l m b");
    answer(other, "start-up");
    screen_close(other);
    press(screen, "( End {");
    assert_shows(screen, "#1 here");
    assert_int_equal(display_of(screen)->cursor_slice->thread, thread);
    assert_int_equal(cursor_position(screen), position);
    press(screen, "}");
    assert_shows(screen, "#2 start-up");

    other = screen_open(INDEXER_PATH, 120, 36, (Theme){0});
    press(other, "B");
    assert_shows(other, "here");
    press(other, "b Ctrl-U Enter");
    assert_lacks(other, "here");
    assert_shows(other, "start-up");
    screen_close(other);
}

static void a_long_note_is_kept_whole(void **state) {
    setenv("XDG_STATE_HOME", scratch_folder(), true);
    Text words = {0};
    for (int i = 0; i < 1000; i++)
        text_append(&words, "word%d ", i);
    text_append(&words, "end");
    press(*state, "b");
    answer(*state, words.at);
    Screen *other = screen_open(INDEXER_PATH, 120, 36, (Theme){0});
    assert_int_equal(other->app->sides[BEFORE].notes.count, 1);
    assert_string_equal(other->app->sides[BEFORE].notes.at[0].text, words.at);
    screen_close(other);
    ARRAY_FREE(&words);
}

static void two_viewers_that_edit_one_note_keep_both_texts(void **state) {
    setenv("XDG_STATE_HOME", scratch_folder(), true);
    press(*state, "b");
    answer(*state, "first");
    Screen *other = screen_open(INDEXER_PATH, 120, 36, (Theme){0});
    press(*state, "B b Ctrl-U");
    press(other, "B b Ctrl-U");
    answer(*state, "mine");
    answer(other, "yours");
    assert_shows(other, "mine");
    assert_shows(other, "yours");
    assert_lacks(other, "first");
    screen_close(other);
}

static void a_binary_may_be_overwritten_while_it_is_shown(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    char *copy = memory_format("cp -r '" INDEXER_PATH "'/. %s && chmod -R u+w %s", folder, folder),
         *cut = memory_format(": > %s/bin/indexer", folder);
    free(run_shell(0, copy));
    Screen *screen = screen_open(folder, 120, 36, (Theme){0});
    press(screen, "8");
    free(run_shell(0, cut));
    press(screen, "9");
    assert_shows(screen, "index_lock");
    press(screen, "1 Enter");
    assert_shows(screen, "records of tid");
    screen_close(screen);
    free(copy);
    free(cut);
}

static void a_pinned_row_stays_while_the_rest_scroll(void **state) {
    Screen *screen = *state;
    screen->height = 16;
    press(screen, "2 PgUp PgUp PgUp j j *");
    press(screen, "PgDn PgDn PgDn");
    assert_int_equal(display_of(screen)->rows[ROWS_THREADS].ids.at[0], 2);
    assert_shows(screen, " 142 ");
    assert_lacks(screen, " 141 ");
}

static void both_traces_are_rescheduled_together(void **state) {
    (void)state;
    Screen *screen = open_both();
    assert_shows(screen, "B is 2.4×");
    press(screen, "( (");
    assert_shows(screen, "indexer, synthetic cores=6");
    assert_shows(screen, "indexer-fixed, synthetic cores=6");
    press(screen, "8");
    assert_shows(screen, "Difference in profile");
    press(screen, "9 Tab");
    assert_lacks(screen, "index_lock");
    screen_close(screen);
}

static void a_bundle_opens_with_its_schedules_and_notes(void **state) {
    (void)state;
    Screen *screen = screen_open(SOURCE_DIR "/tests/store/version-1.lanes", 120, 36, (Theme){0});
    press(screen, "Enter");
    assert_shows(screen, "needs the trace's records");
    press(screen, "Tab Tab");
    assert_shows(screen, "Schedule 3 of 3: replay=");
    press(screen, "B");
    assert_shows(screen, "the lock is held here");
    screen_close(screen);
}

static void assert_command_writes_the_same(Screen *screen, const char *ending) {
    const char *folder = scratch_folder();
    char *path = memory_format("%s/out.%s", folder, ending);
    ExportPlan plan;
    Text note = {0};
    Error error;
    export_plan(&plan, screen->app, screen->app->view, &screen->app->grid, format_from_path(path, &error),
                path);
    if (!export_run(&plan.request, &note, &(Task){0}, &error))
        fail_msg("%s", error.message);
    char *command =
        memory_format("mv %s %s/own && LC_ALL=C.UTF-8 " PROGRAM_PATH "%s --no-cache && diff %s %s/own >&2",
                      path, folder, plan.command.at + strlen("corelanes"), path, folder);
    free(run_shell(0, command));
    export_plan_free(&plan);
    ARRAY_FREE(&note);
    free(command);
    free(path);
}

static void each_view_exports_what_its_command_does(void **state) {
    static const char *const KEYS[] = {"1 w * P", "2 *", "4", "5 i", "6", "7", "8", "9", "U", "B", "3"};
    for (size_t i = 0; i < COUNT_OF(KEYS); i++) {
        press(*state, KEYS[i]);
        assert_command_writes_the_same(*state, i % 2 ? "txt" : "svg");
    }
    assert_command_writes_the_same(*state, "lanes");
    Screen *both = open_both();
    assert_command_writes_the_same(both, "html");
    press(both, "Tab 8");
    assert_command_writes_the_same(both, "txt");
    press(both, "1");
    assert_command_writes_the_same(both, "svg");
    screen_close(both);
}

static void a_view_without_a_picture_exports_its_cells(void **state) {
    char *path = memory_format("%s/records.txt", scratch_folder()), *command = memory_format("cat %s", path);
    press(*state, "Enter e Enter");
    answer(*state, path);
    char *text = run_shell(0, command);
    assert_contains(text, "records of tid");
    free(text);
    free(command);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        INDEXER_TEST(a_note_follows_its_instruction_and_outlives_the_viewer),
        INDEXER_TEST(a_long_note_is_kept_whole),
        INDEXER_TEST(two_viewers_that_edit_one_note_keep_both_texts),
        cmocka_unit_test(a_binary_may_be_overwritten_while_it_is_shown),
        INDEXER_TEST(a_pinned_row_stays_while_the_rest_scroll),
        INDEXER_TEST(both_traces_are_rescheduled_together),
        INDEXER_TEST(a_bundle_opens_with_its_schedules_and_notes),
        INDEXER_TEST(each_view_exports_what_its_command_does),
        INDEXER_TEST(a_view_without_a_picture_exports_its_cells),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
