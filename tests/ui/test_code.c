/* What ran, on the screen. */
#include "screen.h"

#include "ui/jobs/analyses.h"
#include "ui/keys/navigation.h"

static void the_panel_names_the_stack_and_where_a_thread_waits(void **state) {
    Screen *screen = *state;
    press(screen, "g");
    answer(screen, "140:601655");
    assert_shows(screen, "in merge");
    assert_shows(screen, "← sort_index ← main");
    press(screen, "2 g");
    answer(screen, "20ms");
    assert_shows(screen, "A waits at indexer.c:");
    assert_shows(screen, "in sys [i] ← futex_wait ← await ← main");
    assert_shows(screen, "futex wait on jobs_done");
    assert_shows(screen, "E 144 worker");
}

static void the_code_view_profiles_sorts_and_lists(void **state) {
    Screen *screen = *state;
    press(screen, "8");
    assert_shows(screen, "28.3%   1.91M");
    assert_shows(screen, "called by  update_index 28% ×581");
    press(screen, "S S");
    assert_shows(screen, "called by  compress_page");
    press(screen, "L");
    assert_shows(screen, "match_length  in indexer");
    assert_shows(screen, "ret");
    press(screen, "Esc w w w");
    assert_lacks(screen, "≈");
    press(screen, "1 C");
    assert_shows(screen, "█ hash_word");
}

static void stepping_visits_every_call_of_a_function_in_order(void **state) {
    Screen *screen = *state;
    press(screen, "Home /");
    answer(screen, "update_index");
    for (int call = 1; call < 48; call++) {
        const Time before = display_of(screen)->cursor_time;
        press(screen, "n");
        assert_true(display_of(screen)->cursor_time >= before);
        assert_lacks(screen, "wrapped");
    }
    press(screen, "n");
    assert_shows(screen, "wrapped");
    press(screen, "N");
    assert_shows(screen, "wrapped");
    press(screen, "Enter");
    assert_shows(screen, "update_index  ");
}

static void the_flame_chart_keeps_a_blocked_thread(void **state) {
    Screen *screen = *state;
    press(screen, "2 g");
    answer(screen, "151:100");
    press(screen, "g");
    answer(screen, "26.6ms");
    assert_shows(screen, "L 151 blocked");
    press(screen, "8");
    assert_shows(screen, "worker, tid 151");
}

static void escape_clears_a_selection_before_it_stops_the_reading(void **state) {
    Screen *screen = *state;
    App *app = screen->app;
    timing_free(app->opened->timing);
    app->opened->timing = NULL;
    causes_need(app); /* Its job stays in the slot until the next frame. */
    display_of(screen)->selection = visible(screen);
    app_input(app, (Input){.key = key_from_name("Esc", 3)});
    assert_int_equal(range_length(display_of(screen)->selection), 0);
    assert_non_null(app->analysing.kind);
    app_input(app, (Input){.key = key_from_name("Esc", 3)});
    assert_null(app->analysing.kind);
    assert_contains(app->message.message, "Stopped reading the code");
}

/* As when the viewer opens after the loader's start-up. */
static void a_cursor_that_moves_to_activity_leaves_its_old_slice(void **state) {
    Display *display = display_of(*state);
    viewport_show(&display->viewport, (Range){0, display->viewport.extent / 4});
    cursor_to_activity(display);
    assert_in_range(display->cursor_time, display->cursor_slice->time.start, display->cursor_slice->time.end);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        INDEXER_TEST(a_cursor_that_moves_to_activity_leaves_its_old_slice),
        INDEXER_TEST(the_panel_names_the_stack_and_where_a_thread_waits),
        INDEXER_TEST(the_code_view_profiles_sorts_and_lists),
        INDEXER_TEST(stepping_visits_every_call_of_a_function_in_order),
        INDEXER_TEST(the_flame_chart_keeps_a_blocked_thread),
        INDEXER_TEST(escape_clears_a_selection_before_it_stops_the_reading),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
