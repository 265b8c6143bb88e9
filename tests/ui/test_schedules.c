/* Rescheduling, the knob editor and the Compare view. */
#include "screen.h"

static uint64_t cursor_position(const Display *display) {
    return slice_position_at(display_schedule(display), display->cursor_slice, display->cursor_time);
}

static const Display *other_display(const Screen *screen) {
    return &screen->app->schedules.at[screen->app->other].display;
}

static void changing_cores_keeps_the_place_in_the_work(void **state) {
    Screen *screen = *state;
    press(screen, ") w w g");
    answer(screen, "145:72000");
    assert_shows(screen, "synthetic cores=9");
    press(screen, "( ( (");
    assert_shows(screen, "synthetic cores=6");
    assert_shows(screen, "tid 145");
    assert_int_equal(cursor_position(display_of(screen)), 71999);
    const Time length = display_schedule(display_of(screen))->length;
    assert_in_range(range_length(visible(screen)), length / 4 - 2, length / 4 + 2);
    assert_int_equal(screen->app->schedules.count, 2);
}

static void quick_presses_add_up(void **state) {
    Screen *screen = *state;
    for (int i = 0; i < 5; i++)
        app_input(screen->app, (Input){.key = ')'});
    screen_settle(screen);
    assert_shows(screen, "cores=13");
}

static void escape_cancels_and_leaves_the_old_lanes(void **state) {
    Screen *screen = *state;
    app_input(screen->app, (Input){.key = ')'});
    press(screen, "Esc");
    assert_shows(screen, "Cancelled");
    assert_shows(screen, "recorded");
    press(screen, ")");
    assert_shows(screen, "cores=9");
}

static void tab_visits_the_recorded_and_the_kept_schedules(void **state) {
    Screen *screen = *state;
    press(screen, "( p ( Tab");
    assert_shows(screen, "Schedule 1 of 3: recorded");
    press(screen, "Tab");
    assert_shows(screen, "synthetic cores=7");
    press(screen, "Tab");
    assert_shows(screen, "synthetic cores=6");
}

static void the_editor_explains_sets_and_refuses_knobs(void **state) {
    Screen *screen = *state;
    press(screen, "o");
    for (size_t id = 0; id < KNOB_COUNT; id++)
        assert_shows(screen, KNOBS[id].meaning);
    press(screen, "Left Down Enter");
    answer(screen, "0");
    assert_shows(screen, "quantum must be");
    press(screen, "Ctrl-U");
    answer(screen, "50K");
    assert_shows(screen, "cores=4,quantum=50000");
    press(screen, "Enter Ctrl-U Enter Esc");
    assert_lacks(screen, "quantum=");
    assert_shows(screen, "w/s zoom");
}

static void compare_shows_both_with_differences(void **state) {
    Screen *screen = *state;
    press(screen, "3");
    const char *const parts[] = {" A  recorded", " B  synthetic cores=8",     "B − A",
                                 "imbalance",    "includes tracing overhead", "B 141"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_shows(screen, parts[i]);
    press(screen, "( (");
    assert_shows(screen, " A  recorded");
    assert_shows(screen, " B  synthetic cores=6");
}

static void the_other_cursor_is_on_the_same_instruction(void **state) {
    Screen *screen = *state;
    press(screen, "3 w w g");
    answer(screen, "146:500000");
    assert_int_equal(other_display(screen)->cursor_slice->thread, display_of(screen)->cursor_slice->thread);
    assert_int_equal(cursor_position(other_display(screen)), cursor_position(display_of(screen)));
    assert_shows(screen, "in B this instruction runs on cpu");
    press(screen, "PgDn Down , .");
    assert_true(display_schedule(display_of(screen))->clock.ticks);
    assert_shows(screen, "in A this instruction runs on cpu");
}

static void compare_keeps_and_selects_on_both_sides(void **state) {
    Screen *screen = *state;
    press(screen, "3 p ) m l l l l m");
    assert_int_equal(screen->app->schedules.count, 3);
    assert_true(range_length(other_display(screen)->selection) > 0);
    press(screen, "4 0");
    assert_shows(screen, "19,099,396");
}

static void the_axis_is_scaled_or_shared(void **state) {
    Screen *screen = *state;
    press(screen, "3 x Home w");
    const Time other_length = display_schedule(other_display(screen))->length;
    assert_in_range(viewport_visible(&other_display(screen)->viewport).end, other_length / 2 - 1,
                    other_length / 2 + 1);
    press(screen, "x");
    assert_int_equal(viewport_visible(&other_display(screen)->viewport).end, visible(screen).end);
    press(screen, "Tab 0 1");
    assert_int_equal(visible(screen).end, other_length);
}

static void gaps_collapse_only_on_the_axis_linked_by_work(void **state) {
    Screen *screen = *state;
    press(screen, "3 c x");
    assert_shows(screen, "gaps are no longer collapsed");
    assert_null(display_of(screen)->viewport.gaps);
    press(screen, "c");
    assert_shows(screen, "keeps time to scale");
    press(screen, "x x c");
    assert_non_null(display_of(screen)->viewport.gaps);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEMO_TEST(changing_cores_keeps_the_place_in_the_work),
        DEMO_TEST(quick_presses_add_up),
        DEMO_TEST(escape_cancels_and_leaves_the_old_lanes),
        DEMO_TEST(tab_visits_the_recorded_and_the_kept_schedules),
        DEMO_TEST(the_editor_explains_sets_and_refuses_knobs),
        DEMO_TEST(compare_shows_both_with_differences),
        DEMO_TEST(the_other_cursor_is_on_the_same_instruction),
        DEMO_TEST(compare_keeps_and_selects_on_both_sides),
        DEMO_TEST(the_axis_is_scaled_or_shared),
        DEMO_TEST(gaps_collapse_only_on_the_axis_linked_by_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
