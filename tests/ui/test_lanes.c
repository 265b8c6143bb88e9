/* Moving about the Lanes view. */
#include "screen.h"

#include <inttypes.h>

static const Slice *cursor_slice(const Screen *screen) {
    assert_non_null(display_of(screen)->cursor_slice);
    return display_of(screen)->cursor_slice;
}

static void go_to(Screen *screen, const char *place) {
    press(screen, "g");
    answer(screen, place);
}

static void the_first_frame_has_every_part(void **state) {
    const char *const parts[] = {" pipeline  recorded  8 CPUs  12 threads  19.1M instrs",
                                 "│100 ms",
                                 "idle stall",
                                 " cpu7  n1 ",
                                 " all ",
                                 "ended: ",
                                 " sequence ",
                                 "w/s zoom",
                                 "? help  q quit"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_shows(*state, parts[i]);
}

static void zoom_goes_down_to_a_microsecond_and_back(void **state) {
    Screen *screen = *state;
    const Range whole = visible(screen);
    const Time cursor = display_of(screen)->cursor_time;
    press(screen, "w");
    assert_int_equal(range_length(visible(screen)), range_length(whole) / 2);
    for (int i = 0; i < 8; i++)
        press(screen, "w + =");
    assert_int_equal(range_length(visible(screen)), 1000);
    assert_in_range(cursor, visible(screen).start, visible(screen).end);
    assert_shows(screen, "1.00 µs");
    press(screen, "s -");
    assert_int_equal(range_length(visible(screen)), 4000);
    press(screen, "0");
    assert_int_equal(range_length(visible(screen)), range_length(whole));
}

static void panning_moves_a_quarter_and_stops_at_the_ends(void **state) {
    Screen *screen = *state;
    press(screen, "w w");
    const Range before = visible(screen);
    press(screen, "a");
    assert_in_range(before.start - visible(screen).start, range_length(before) / 4 - 1,
                    range_length(before) / 4 + 1);
    press(screen, "End d");
    assert_int_equal(visible(screen).end, display_schedule(display_of(screen))->length);
    press(screen, "Home a");
    assert_int_equal(visible(screen).start, 0);
}

static void arrows_move_by_a_column_and_a_lane(void **state) {
    Screen *screen = *state;
    const Display *display = display_of(screen);
    press(screen, "Home PgUp Right l l Left Down j j k");
    assert_int_equal(
        viewport_column(&display->viewport, display->cursor_time, screen->app->charts[0].plot.width), 2);
    assert_shows(screen, "cpu2 idle");
    press(screen, "PgDn");
    assert_shows(screen, "cpu7 sequence");
}

static void slices_are_stepped_through_one_by_one(void **state) {
    Screen *screen = *state;
    go_to(screen, "140:1");
    const Slice *first = cursor_slice(screen);
    assert_shows(screen, "first slice");
    press(screen, ". . . ,");
    assert_ptr_equal(cursor_slice(screen), first + 2);
    press(screen, "z");
    assert_true(range_length(visible(screen)) < 2 * range_length(first[2].time));
    press(screen, ", , ,");
    assert_shows(screen, "No earlier slice");
}

static void every_migration_is_visited_once(void **state) {
    Screen *screen = *state;
    const Timeline *timeline = display_of(screen)->timeline;
    uint32_t left = scope_use(timeline, &(Scope){.range = timeline_whole(timeline)}).sums.arrivals;
    for (press(screen, "Home"); left > 0; left--) {
        press(screen, "]");
        assert_shows(screen, "came from cpu");
        assert_lacks(screen, "No later");
    }
    const Slice *last = cursor_slice(screen);
    press(screen, "]");
    assert_shows(screen, "No later migration");
    press(screen, "[");
    assert_true(cursor_slice(screen)->migrated && cursor_slice(screen)->time.start < last->time.start);
}

static void go_to_takes_times_percentages_timestamps_and_instructions(void **state) {
    Screen *screen = *state;
    const Display *display = display_of(screen);
    go_to(screen, "1.5ms");
    assert_int_equal(display->cursor_time, 1500000);
    go_to(screen, "50%");
    assert_int_equal(display->cursor_time, display_schedule(display)->length / 2);
    go_to(screen, format_word("%" PRIu64, screen->app->opened->trace->first_timestamp_us + 200).text);
    assert_int_equal(display->cursor_time, 200000);
    go_to(screen, "145:72000");
    assert_shows(screen, "tid 145");
    assert_in_range(72000, cursor_slice(screen)->first_instr + 1, slice_end_instr(cursor_slice(screen)));
}

static void a_bad_answer_is_explained_and_can_be_mended(void **state) {
    Screen *screen = *state;
    go_to(screen, "9s");
    assert_shows(screen, "past the end");
    press(screen, "Backspace m s Enter");
    assert_int_equal(display_of(screen)->cursor_time, 9000000);
    go_to(screen, "999:1");
    assert_shows(screen, "no thread '999'");
    press(screen, "Esc");
    assert_lacks(screen, "Go to:");
}

static void following_steps_along_the_thread_across_cpus(void **state) {
    Screen *screen = *state;
    go_to(screen, "141:1");
    press(screen, "f");
    assert_shows(screen, "following B 141");
    const ThreadSlices *slices = &display_schedule(display_of(screen))->threads[1];
    for (size_t i = slice_place_in_thread(display_schedule(display_of(screen)), cursor_slice(screen)) + 1;
         i < 20; i++) {
        press(screen, ".");
        assert_ptr_equal(cursor_slice(screen), slices->at[i]);
    }
    press(screen, "Esc");
    assert_lacks(screen, "following");
}

static void a_selection_shows_its_figures_and_how_to_simulate_it(void **state) {
    Screen *screen = *state;
    go_to(screen, "400ms");
    press(screen, "m");
    go_to(screen, "500ms");
    press(screen, "m Right");
    assert_shows(screen, " selected  100 ms");
    screen->width = 400; /* wherever the demo lies, its command then fits on a line */
    screen_settle(screen);
    assert_shows(screen, format_word("-trim_before_timestamp %" PRIu64,
                                     screen->app->opened->trace->first_timestamp_us + 400000)
                             .text);
    press(screen, "4");
    assert_shows(screen, "recorded, 400–500 ms");
    press(screen, "1 z");
    assert_int_equal(visible(screen).start, 400000000);
    assert_int_equal(visible(screen).end, 500000000);
    press(screen, ") 0 Home m End");
    assert_shows(screen, "instructions by tid: 140:1-");
    press(screen, "Esc");
    assert_lacks(screen, "selected");
}

static void the_mouse_points_selects_zooms_and_picks_tabs(void **state) {
    Screen *screen = *state;
    int x, y;
    grid_locate(&screen->app->grid, "C 142", &x, &y);
    mouse(screen, INPUT_PRESS, x, y);
    mouse(screen, INPUT_RELEASE, x, y);
    assert_shows(screen, "tid 142");
    mouse(screen, INPUT_PRESS, x, y);
    mouse(screen, INPUT_DRAG, x + 5, y);
    mouse(screen, INPUT_RELEASE, x + 10, y);
    const Time column = range_length(visible(screen)) / screen->app->charts[0].plot.width;
    assert_in_range(range_length(display_of(screen)->selection), 10 * column - 10, 10 * column + 10);
    mouse(screen, INPUT_WHEEL_UP, x, y);
    assert_false(viewport_is_whole(&display_of(screen)->viewport));
    mouse(screen, INPUT_PRESS, 105, screen->app->charts[0].overview_y);
    assert_int_equal(visible(screen).end, display_schedule(display_of(screen))->length);
    grid_locate(&screen->app->grid, "2 Threads", &x, &y);
    mouse(screen, INPUT_PRESS, x, y);
    assert_shows(screen, "runnable");
}

static void long_gaps_collapse(void **state) {
    Screen *screen = *state;
    const Display *display = display_of(screen);
    const double before = viewport_fraction(&display->viewport, 300000000);
    press(screen, "c");
    assert_shows(screen, "Collapsed");
    assert_true(viewport_fraction(&display->viewport, 300000000) < before - 0.05);
    press(screen, "c");
    assert_true(viewport_fraction(&display->viewport, 300000000) == before);
}

static void lanes_sort_filter_and_pack(void **state) {
    Screen *screen = *state;
    const Display *display = display_of(screen);
    press(screen, "S S");
    const uint32_t *ids = display->rows[ROWS_LANES].ids.at;
    for (size_t i = 1; i < 8; i++)
        assert_true(slices_sums(&display->timeline->lanes[ids[i - 1]], visible(screen)).run >=
                    slices_sums(&display->timeline->lanes[ids[i]], visible(screen)).run);
    press(screen, "S S F");
    answer(screen, "2-3,6");
    assert_shows(screen, " cpu6 ");
    assert_lacks(screen, " cpu5 ");
    press(screen, "D");
    assert_shows(screen, " 2/3 ");
    press(screen, "F Ctrl-U Enter");
    assert_shows(screen, " 4/5 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEMO_TEST(the_first_frame_has_every_part),
        DEMO_TEST(zoom_goes_down_to_a_microsecond_and_back),
        DEMO_TEST(panning_moves_a_quarter_and_stops_at_the_ends),
        DEMO_TEST(arrows_move_by_a_column_and_a_lane),
        DEMO_TEST(slices_are_stepped_through_one_by_one),
        DEMO_TEST(every_migration_is_visited_once),
        DEMO_TEST(go_to_takes_times_percentages_timestamps_and_instructions),
        DEMO_TEST(a_bad_answer_is_explained_and_can_be_mended),
        DEMO_TEST(following_steps_along_the_thread_across_cpus),
        DEMO_TEST(a_selection_shows_its_figures_and_how_to_simulate_it),
        DEMO_TEST(the_mouse_points_selects_zooms_and_picks_tabs),
        DEMO_TEST(long_gaps_collapse),
        DEMO_TEST(lanes_sort_filter_and_pack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
