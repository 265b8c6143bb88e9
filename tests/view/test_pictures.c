/* A trace small enough to draw by hand, at 100 µs to a column. */
#include "support/check.h"

#include "support/fake_trace.h"
#include "support/grid_text.h"
#include "view/pictures.h"

enum { PLOT_X = 10, WIDTH = 63 };

typedef struct {
    Trace *trace;
    Timeline *timeline;
    Display display;
    Grid grid;
} Picture;

static void work(FakeFile *file, uint64_t from_us, uint64_t to_us, uint64_t cpu) {
    for (uint64_t time_us = from_us; time_us < to_us; time_us += 10) {
        fake_sighting(file, time_us, cpu);
        fake_instrs(file, 10);
    }
    fake_sighting(file, to_us, cpu);
}

/* A runs on cpu0, blocks, and goes on on cpu1. B stalls on cpu1. C runs for a tenth of a column. */
static int set_up(void **state) {
    FakeTrace fake = {0};
    FakeFile *a = fake_thread(&fake, 101), *b = fake_thread(&fake, 102), *c = fake_thread(&fake, 103);
    work(a, 0, 1200, 0);
    fake_call(a, FAKE_READ, true);
    work(a, 3000, 4000, 1);
    fake_sighting(b, 0, 1);
    fake_instrs(b, 5);
    fake_sighting(b, 2000, 1);
    work(c, 3000, 3010, 0);
    Picture *picture = *state = NEW(Picture, 1);
    picture->trace = fake_trace_build(&fake);
    picture->timeline = build_timeline(picture->trace, "recorded");
    picture->display = display_new(picture->timeline, &(Scope){.range = timeline_whole(picture->timeline)});
    fake_trace_free(&fake);
    return 0;
}

static int tear_down(void **state) {
    Picture *picture = *state;
    grid_free(&picture->grid);
    display_free(&picture->display);
    timeline_free(picture->timeline);
    trace_free(picture->trace);
    free(picture);
    return 0;
}

static const char *lanes_in(Picture *picture, Theme theme) {
    picture->grid.theme = theme;
    grid_reset(&picture->grid, WIDTH, 3);
    paint_bare_lanes(&picture->grid, &picture->display, (Area){0, 0, WIDTH, 3});
    return grid_text(&picture->grid);
}

static void every_state_looks_different_without_colour(void **state) {
    assert_string_equal(lanes_in(*state, (Theme){0}),
                        "          │0        │1 ms     │2 ms     │3 ms       idle stall \n"
                        " cpu0     █A 101██████▸·················▁C········   70%    0% \n"
                        " cpu1     ░B 102░░░░░░░░░░░░░░·········◂█A 101████   25%   50% \n");
}

static void ascii_shows_the_same(void **state) {
    const char *text = lanes_in(*state, (Theme){.ascii = true});
    assert_contains(text, " cpu0     #A 101######>................._C........   70%    0% \n");
    assert_contains(text, " cpu1     -B 102--------------.........<#A 101####   25%   50% \n");
}

static void a_thread_has_one_colour_on_every_lane(void **state) {
    Picture *picture = *state;
    const Theme theme = {COLOURS_256};
    lanes_in(picture, theme);
    const int16_t colour = theme_ink(&theme, 0).foreground;
    assert_int_equal(grid_at(&picture->grid, PLOT_X, 1)->style.foreground, colour);
    assert_int_equal(grid_at(&picture->grid, PLOT_X + 39, 2)->style.foreground, colour);
    assert_int_equal(grid_at(&picture->grid, PLOT_X + 1, 1)->style.background, colour);
    assert_int_equal(grid_at(&picture->grid, PLOT_X, 2)->style.background,
                     theme_on_tint(&theme, 1).background);
}

static void following_dims_the_other_threads(void **state) {
    Picture *picture = *state;
    const Theme theme = {COLOURS_256};
    picture->display.followed = 2;
    lanes_in(picture, theme);
    assert_int_equal(grid_at(&picture->grid, PLOT_X, 1)->style.foreground,
                     theme_style(&theme, ROLE_DIMMED).foreground);
    assert_int_equal(grid_at(&picture->grid, PLOT_X + 30, 1)->style.foreground,
                     theme_ink(&theme, 2).foreground);
}

static void idle_follows_the_visible_range(void **state) {
    Picture *picture = *state;
    viewport_show(&picture->display.viewport, (Range){1000000, 2000000});
    const char *text = lanes_in(picture, (Theme){0});
    assert_contains(text, "   80%    0% \n cpu1");
    assert_contains(text, "    0%  100% \n");
}

static void dense_mode_puts_two_lanes_on_a_line(void **state) {
    Picture *picture = *state;
    picture->display.dense = true;
    assert_contains(lanes_in(picture, (Theme){0}),
                    " 0/1      ▀▀▀▀▀▀▀▀▀▀▀▀░░░░░░░░··········█▄▄▄▄▄▄▄▄▄   47%   25% \n");
}

static void threads_show_when_they_are_blocked_or_not_alive(void **state) {
    Picture *picture = *state;
    grid_reset(&picture->grid, 89, 6);
    paint_threads(&picture->grid, &picture->display, NULL, THREAD_ORDER_PROCESS, (Area){0, 0, 89, 6});
    const char *text = grid_text(&picture->grid);
    assert_contains(text, " A 101  █cpu0█████████▃·····················█cpu1███████ ");
    assert_contains(text, " B 102  ░cpu1░░░░░░░░░░░░░░░░░░░                     ");
}

static void a_large_schedule_looks_the_same_from_several_painters(void **state) {
    (void)state;
    Trace *trace = fake_random_trace((FakeShape){.threads = 60, .cpus = 2, .burst_instrs = 1500});
    Timeline *timeline = build_timeline(trace, "cores=9,quantum=1,order-time=0,block-max-us=1");
    assert_true(timeline->schedule->slice_count > 250000);
    Display display = display_new(timeline, &(Scope){.range = timeline_whole(timeline)});
    Grid grids[2] = {{.theme.colours = COLOURS_256}, {.theme.colours = COLOURS_256}};
    for (int dense = 0; dense < 2; dense++) {
        display.dense = dense;
        for (uint32_t i = 0; i < 2; i++) {
            timeline->workers = 1 + i;
            grid_reset(&grids[i], WIDTH, 30);
            paint_bare_lanes(&grids[i], &display, (Area){0, 0, WIDTH, 30});
        }
        for (size_t i = 0; i < grids[0].cells.count; i++) {
            const Cell alone = grids[0].cells.at[i], shared = grids[1].cells.at[i];
            assert_true(alone.glyph == shared.glyph && alone.style.foreground == shared.style.foreground &&
                        alone.style.background == shared.style.background);
        }
    }
    grid_free(&grids[0]);
    grid_free(&grids[1]);
    display_free(&display);
    timeline_free(timeline);
    trace_free(trace);
}

int main(void) {
    text_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_state_looks_different_without_colour, set_up, tear_down),
        cmocka_unit_test_setup_teardown(ascii_shows_the_same, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_thread_has_one_colour_on_every_lane, set_up, tear_down),
        cmocka_unit_test_setup_teardown(following_dims_the_other_threads, set_up, tear_down),
        cmocka_unit_test_setup_teardown(idle_follows_the_visible_range, set_up, tear_down),
        cmocka_unit_test_setup_teardown(dense_mode_puts_two_lanes_on_a_line, set_up, tear_down),
        cmocka_unit_test_setup_teardown(threads_show_when_they_are_blocked_or_not_alive, set_up, tear_down),
        cmocka_unit_test(a_large_schedule_looks_the_same_from_several_painters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
