/* From the first screen to the cause: findings, locks, the path, links and what-ifs. */
#include "screen.h"

static void the_first_screen_names_the_limit_and_the_next_key(void **state) {
    Screen *screen = *state;
    screen->width = 80;
    screen->height = 24;
    screen_settle(screen);
    assert_shows(screen, "More cores give at most 2.1×: 59% of the critical path is holding index_lock");
    assert_shows(screen, "Press 6");
}

static void the_first_finding_marks_the_hot_lock(void **state) {
    Screen *screen = *state;
    press(screen, "6 Enter");
    assert_string_equal(display_of(screen)->lighting->name, "index_lock");
    press(screen, "Esc Esc");
    assert_null(display_of(screen)->lighting);
}

static void the_path_stays_lit_on_another_schedule(void **state) {
    Screen *screen = *state;
    press(screen, "P )");
    Time lit = 0;
    for (uint32_t lane = 0; lane < 9; lane++)
        lit += ranges_covered(&display_of(screen)->lighting->lanes[lane].lit, visible(screen));
    assert_int_equal(lit, screen->app->opened->causes->path->span);
}

static void links_are_followed_back_and_retraced(void **state) {
    Screen *screen = *state;
    const Slice *start = display_of(screen)->cursor_slice;
    press(screen, "W");
    const Slice *first = display_of(screen)->cursor_slice;
    assert_int_not_equal(first->thread, start->thread);
    press(screen, "W");
    assert_ptr_not_equal(display_of(screen)->cursor_slice, first);
    press(screen, "Esc");
    assert_ptr_equal(display_of(screen)->cursor_slice, first);
    press(screen, "Esc");
    assert_ptr_equal(display_of(screen)->cursor_slice, start);
}

static void a_synthetic_schedule_shows_its_violations(void **state) {
    press(*state, "v");
    assert_shows(*state, "The recorded schedule is the order itself");
    press(*state, "( v");
    assert_shows(*state, "Out of order");
}

static void a_lock_and_a_function_can_be_asked_about(void **state) {
    Screen *screen = *state;
    press(screen, "9");
    assert_shows(screen, "update_index");
    press(screen, "U");
    assert_shows(screen, "3.2×");
    press(screen, "8 U");
    answer(screen, "4");
    press(screen, "e");
    assert_shows(screen, "index_lock");
    assert_shows(screen, "hash_word:4");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        INDEXER_TEST(the_first_screen_names_the_limit_and_the_next_key),
        INDEXER_TEST(the_first_finding_marks_the_hot_lock),
        INDEXER_TEST(the_path_stays_lit_on_another_schedule),
        INDEXER_TEST(links_are_followed_back_and_retraced),
        INDEXER_TEST(a_synthetic_schedule_shows_its_violations),
        INDEXER_TEST(a_lock_and_a_function_can_be_asked_about),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
