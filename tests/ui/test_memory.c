#include "screen.h"

static void each_part_is_a_key_away_and_rows_lead_to_their_place(void **state) {
    Screen *screen = *state;
    press(screen, "M");
    assert_shows(screen, "data misses");
    assert_shows(screen, "L1 misses per K instrs");
    press(screen, "Right");
    assert_shows(screen, "indexer.c:");
    press(screen, "Right Right Down Down Down Down Enter");
    assert_ptr_equal(screen->app->view, &LANES_VIEW);
    assert_int_equal(display_of(screen)->cursor_slice->thread, 4);
    press(screen, "M Right Right");
    assert_shows(screen, "WWWW");
    press(screen, "Right");
    assert_shows(screen, "by a cache's size");
    press(screen, "Right");
    assert_shows(screen, "word_index");
}

static void a_shared_variable_can_be_padded(void **state) {
    (void)state;
    ScheduleSpec spec;
    assert_true(spec_parse("cores=8,causal=1", &spec, &(Error){0}));
    Screen *screen = screen_open_as(INDEXER_PATH, 120, 36, (BrowseRequest){.specs = &spec, .spec_count = 1});
    press(screen, "M Left Left Left U");
    assert_shows(screen, "With tallies padded");
    screen_close(screen);
}

static void lanes_and_source_lines_show_misses(void **state) {
    Screen *screen = *state;
    press(screen, "C C C");
    assert_shows(screen, "over 25");
    press(screen, "8 L");
    assert_shows(screen, "L1D misses");
}

int main(void) {
    const struct CMUnitTest tests[] = {INDEXER_TEST(each_part_is_a_key_away_and_rows_lead_to_their_place),
                                       cmocka_unit_test(a_shared_variable_can_be_padded),
                                       INDEXER_TEST(lanes_and_source_lines_show_misses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
