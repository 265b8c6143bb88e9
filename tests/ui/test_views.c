/* From the picture to an answer: the other views, search and records. */
#include "screen.h"

#include <string.h>
#include <unistd.h>

#include "model/timeline/explain.h"
#include "ui/jobs/summaries.h"

static void choose_finding(Screen *screen, FindingKind kind) {
    press(screen, "6 Home");
    for (const Finding *finding = summary_latest(screen->app, display_of(screen))->findings.at;
         finding->kind != kind; finding++)
        press(screen, "Down");
    press(screen, "Enter");
}

static void findings_lead_to_the_serial_phase(void **state) {
    Screen *screen = *state;
    choose_finding(screen, FINDING_SERIAL);
    assert_shows(screen, "46% of the critical path");
    assert_shows(screen, " selected ");
    press(screen, "6");
    assert_shows(screen, "Migrates most"); /* still about the whole trace */
}

static void a_wait_leads_to_its_waker(void **state) {
    Screen *screen = *state;
    press(screen, "Home /");
    answer(screen, "0x403210");
    press(screen, "W");
    assert_shows(screen, "woke A 140");
    press(screen, "Enter");
    assert_shows(screen, "<argument 0x403210>");
    assert_shows(screen, "<argument 0x81>");
}

static void on_eight_cores_the_logger_finishes_last(void **state) {
    press(*state, ") ( 6");
    assert_shows(*state, "B 141 ends");
}

static void threads_sort_and_filter(void **state) {
    Screen *screen = *state;
    press(screen, "2 S");
    assert_shows(screen, "▾instrs");
    press(screen, "S S S");
    assert_shows(screen, "Sorted by migrations");
    assert_int_equal(display_of(screen)->rows[ROWS_THREADS].ids.at[0], 1);
    press(screen, "F");
    answer(screen, "a,150-151");
    assert_int_equal(display_of(screen)->rows[ROWS_THREADS].ids.count, 3);
    assert_shows(screen, " K 150 ");
    assert_lacks(screen, " C 142 ");
}

static void stats_has_every_section_and_follows_the_range(void **state) {
    Screen *screen = *state;
    press(screen, "4");
    assert_shows(screen, "19,099,396");
    const char *const sections[] = {"Why cores were idle",
                                    "Runnable threads",
                                    "Cores",
                                    "Thread sequences",
                                    "Instructions per switch",
                                    "nanosleep",
                                    "Blocked time by futex",
                                    "from \\ to",
                                    "max wait"};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        assert_contains(grid_text(&screen->app->page), sections[i]);
    press(screen, "End");
    assert_shows(screen, "L 151");
    press(screen, "Home w");
    assert_shows(screen, "≈ marks counts estimated");
    assert_lacks(screen, "19,099,396");
}

static void intervals_come_in_three_kinds_and_lead_to_their_place(void **state) {
    Screen *screen = *state;
    press(screen, "5 I");
    answer(screen, "100ms");
    assert_shows(screen, "Every 100 ms");
    assert_shows(screen, " switches ");
    press(screen, "Down Down Enter");
    assert_shows(screen, " selected  100 ms");
    press(screen, "5 i I");
    answer(screen, "5M");
    assert_shows(screen, "instructions of the whole trace  4 intervals");
    assert_shows(screen, "4,099,396");
    press(screen, "i End Enter");
    assert_int_equal(screen->app->view, &THREADS_VIEW);
    assert_int_equal(display_of(screen)->rows[ROWS_THREADS].cursor_id, 11);
}

static void search_finds_calls_and_threads_and_wraps(void **state) {
    Screen *screen = *state;
    press(screen, "Home /");
    answer(screen, "clone");
    const Time first = display_of(screen)->cursor_time;
    for (int i = 1; i < 11; i++) { /* the demo starts eleven threads */
        press(screen, "n");
        assert_shows(screen, "clone in A 140");
        assert_true(display_of(screen)->cursor_time > first);
    }
    press(screen, "n");
    assert_shows(screen, "wrapped around");
    press(screen, "n N");
    assert_int_equal(display_of(screen)->cursor_time, first);
    press(screen, "/");
    answer(screen, "k");
    assert_shows(screen, "tid 150");
    press(screen, "/");
    answer(screen, "SIGSEGV");
    assert_shows(screen, "No SIGSEGV");
}

static void the_cursor_never_goes_to_a_hidden_row(void **state) {
    Screen *screen = *state;
    press(screen, "F 0 - 1 Enter /");
    answer(screen, "futex");
    for (int i = 0; i < 20; i++) {
        assert_in_range(display_of(screen)->cursor_slice->lane, 0, 1);
        press(screen, "n");
    }
    press(screen, "g");
    answer(screen, "146:500000");
    assert_shows(screen, "the filter hides");
}

static void a_compare_export_has_the_ranges_on_the_screen(void **state) {
    Screen *screen = *state;
    press(screen, "3 w w w");
    const Range lower = viewport_visible(&screen->app->schedules.at[screen->app->other].display.viewport);
    press(screen, "e");
    assert_shows(screen,
                 format_word("%lldns,%lldns", (long long)visible(screen).end, (long long)lower.end).text);
}

static void records_page_beyond_what_is_held(void **state) {
    Screen *screen = *state;
    press(screen, "g");
    answer(screen, "140:1");
    press(screen, "Enter");
    assert_shows(screen, "records of tid 140");
    assert_shows(screen, "<trace version 7>");
    int pages = 0;
    for (; pages < 1000 && !strstr(grid_text(&screen->app->grid), " 9,000  "); pages++)
        press(screen, "PgDn");
    assert_shows(screen, " 9,000  ");
    press(screen, "Home");
    assert_shows(screen, "<trace version 7>");
    press(screen, "Esc");
    assert_shows(screen, "w/s zoom");
}

static void records_open_at_the_cursor(void **state) {
    Screen *screen = *state;
    press(screen, ") g");
    answer(screen, "140:30000");
    press(screen, "Enter");
    assert_shows(screen, " 30,000  ");
    assert_lacks(screen, " 29,999  ");
}

static void compare_says_what_is_chosen(void **state) {
    Screen *screen = *state;
    press(screen, "2 F B Enter 3");
    assert_shows(screen, "table: chosen threads only");
    assert_shows(screen, " only threads B ");
}

static void help_lists_every_action(void **state) {
    Screen *screen = *state;
    press(screen, "?");
    Bindings bindings = all_bindings();
    for (screen->width = 80; screen->width <= 200; screen->width += 20) {
        screen_settle(screen);
        ARRAY_EACH (binding, &bindings)
            assert_contains(grid_text(&screen->app->page), binding->help);
    }
    ARRAY_FREE(&bindings);
    press(screen, "? q");
    assert_true(screen->app->quitting);
}

static void a_small_screen_keeps_tabs_times_and_the_timeline(void **state) {
    Screen *screen = *state;
    screen->width = 80;
    screen->height = 24;
    press(screen, "2");
    assert_shows(screen, "Findings");
    assert_true(screen->app->charts[0].plot.width >= 44);
    press(screen, "6");
    const Summary *summary = summary_latest(screen->app, display_of(screen));
    assert_shows(screen, range_text(summary->timeline->schedule->clock, summary->findings.at[1].time).text);
}

static void a_failed_search_closes_its_prompt(void **state) {
    Screen *screen = *state;
    press(screen, "/");
    answer(screen, "nonesuch");
    assert_null(screen->app->prompt.answer);
    assert_shows(screen, "'nonesuch'");
}

static void any_number_of_schedules_are_kept(void **state) {
    Screen *screen = *state;
    for (int i = 0; i < 14; i++)
        press(screen, ") p");
    assert_int_equal(screen->app->schedules.count, 15);
    assert_int_equal(screen->app->schedules.at[11].timeline->schedule->lane_count, 19);
}

static void the_trim_command_says_that_it_keeps_all_threads(void **state) {
    Screen *screen = *state;
    press(screen, "2 F");
    answer(screen, "B");
    press(screen, "w 4 End");
    assert_shows(screen, "keeps every thread");
    assert_shows(screen, "instructions by tid: 141:");
}

static void no_key_has_two_actions(void **state) {
    (void)state;
    for (ActionId id = 0; id < ACTION_COUNT; id++) {
        for (const char *keys = ACTIONS[id].keys; *keys; keys += strspn(keys, " ")) {
            assert_int_equal(action_for_key(key_from_name(keys, strcspn(keys, " "))), id);
            keys += strcspn(keys, " ");
        }
    }
    for (size_t i = 0; i < VIEW_COUNT; i++)
        if (VIEWS[i]->key)
            assert_int_equal(action_for_key(key_from_name(VIEWS[i]->key, 1)), ACTION_COUNT);
}

static void export_asks_before_overwriting(void **state) {
    Screen *screen = *state;
    char *path = memory_format("%s/out.csv", scratch_folder());
    press(screen, "e Enter"); /* the ending decides the format */
    answer(screen, path);
    assert_shows(screen, "Wrote ");
    assert_int_equal(truncate(path, 0), 0);
    for (int yes = 0; yes < 2; yes++) {
        press(screen, "Enter");
        answer(screen, path);
        assert_shows(screen, "Overwrite it?");
        press(screen, yes ? "y" : "n");
        FILE *file = fopen(path, "r");
        assert_int_equal(fgetc(file), yes ? 'c' : EOF);
        fclose(file);
    }
    press(screen, "Enter");
    answer(screen, DEMO_PATH "/out.csv");
    assert_contains(screen->app->message.message, "trace folder");
    free(path);
}

static void a_schedule_without_the_chosen_cpus_says_so_and_is_not_exported(void **state) {
    Screen *screen = *state;
    char *path = memory_format("%s/out.csv", scratch_folder());
    press(screen, "F 6 - 7 Enter ( ( (");
    assert_shows(screen, "none of the chosen CPUs; F and then");
    press(screen, "e Enter");
    answer(screen, path);
    assert_shows(screen, "Nothing was written");
    assert_int_not_equal(access(path, F_OK), 0);
    free(path);
}

/* The command is copied from the screen into a shell, as a user would. */
static void the_shown_command_repeats_the_export(void **state) {
    Screen *screen = *state;
    char *path = memory_format("%s/it's.txt", scratch_folder());
    const struct {
        const char *keys, *option;
    } ways[] = {{"( w w F 1 - 4 Enter", "--cpus 1-4"},
                {"S S", "--sort running"},
                {"D", "--dense"},
                {"c", "--collapse-gaps"},
                {". f", "--follow "},
                {"2 S", "--sort instructions"},
                {"3", "--schedule recorded"},
                {"x x", "--shared-axis"}};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        press(screen, ways[i].keys);
        press(screen, "e Enter");
        answer(screen, path);
        Text script = {0};
        text_append(&script, "corelanes() { LC_ALL=C.UTF-8 %s --no-cache \"$@\"; }; mv \"%s\" \"%s.ui\"\n",
                    PROGRAM_PATH, path, path);
        const char *line = strstr(grid_text(&screen->app->grid), "corelanes export");
        for (bool more = true; more; line += strcspn(line, "\n") + 1) {
            int length = (int)strcspn(line, "\n");
            while (line[length - 1] == ' ')
                length--;
            text_append(&script, "%.*s\n", length, line);
            more = line[length - 1] == '\\';
        }
        assert_contains(script.at, ways[i].option);
        text_append(&script, "cmp \"%s\" \"%s.ui\" && rm \"%s\"", path, path, path);
        free(run_shell(0, script.at));
        ARRAY_FREE(&script);
        press(screen, "Esc");
    }
    free(path);
}

static void options_open_the_screen_as_the_keys_would_leave_it(void **state) {
    (void)state;
    const Arrangement arrangement = {LANE_ORDER_BUSY, THREAD_ORDER_MIGRATIONS, .dense = true,
                                     .collapse_gaps = true};
    Screen *screen = screen_open_as(DEMO_PATH, 120, 36,
                                    (BrowseRequest){.follow = "141",
                                                    .shown = &(ExportRequest){.arrangement = arrangement},
                                                    .theme = {COLOURS_256}});
    assert_shows(screen, " 1/6 ");
    assert_shows(screen, "≈≈");
    assert_shows(screen, "following B 141");
    press(screen, "2");
    assert_shows(screen, "▾migr");
    assert_int_equal(display_of(screen)->rows[ROWS_THREADS].ids.at[0], display_of(screen)->followed);
    screen_close(screen);
}

static void lanes_stay_sorted_by_what_is_in_view(void **state) {
    Screen *screen = *state;
    press(screen, "S S g");
    answer(screen, "540ms");
    press(screen, "w w w w w");
    const Display *display = display_of(screen);
    Time most = INT64_MAX;
    ARRAY_EACH (lane, &display->rows[ROWS_LANES].ids) {
        const Time run = slices_sums(&display->timeline->lanes[*lane], visible(screen)).run;
        assert_true(run <= most);
        most = run;
    }
}

static void dense_mode_holds_for_both_halves_of_compare(void **state) {
    Screen *screen = *state;
    press(screen, "D 3");
    assert_lacks(screen, "cpu7  ");
    press(screen, "D");
    assert_lacks(screen, " 6/7 ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEMO_TEST(findings_lead_to_the_serial_phase),
        DEMO_TEST(a_wait_leads_to_its_waker),
        DEMO_TEST(on_eight_cores_the_logger_finishes_last),
        DEMO_TEST(threads_sort_and_filter),
        DEMO_TEST(stats_has_every_section_and_follows_the_range),
        DEMO_TEST(intervals_come_in_three_kinds_and_lead_to_their_place),
        DEMO_TEST(search_finds_calls_and_threads_and_wraps),
        DEMO_TEST(the_cursor_never_goes_to_a_hidden_row),
        DEMO_TEST(a_compare_export_has_the_ranges_on_the_screen),
        DEMO_TEST(records_page_beyond_what_is_held),
        DEMO_TEST(records_open_at_the_cursor),
        DEMO_TEST(compare_says_what_is_chosen),
        DEMO_TEST(a_small_screen_keeps_tabs_times_and_the_timeline),
        DEMO_TEST(a_failed_search_closes_its_prompt),
        DEMO_TEST(any_number_of_schedules_are_kept),
        DEMO_TEST(the_trim_command_says_that_it_keeps_all_threads),
        DEMO_TEST(help_lists_every_action),
        cmocka_unit_test(no_key_has_two_actions),
        DEMO_TEST(export_asks_before_overwriting),
        DEMO_TEST(a_schedule_without_the_chosen_cpus_says_so_and_is_not_exported),
        DEMO_TEST(the_shown_command_repeats_the_export),
        DEMO_TEST(lanes_stay_sorted_by_what_is_in_view),
        DEMO_TEST(dense_mode_holds_for_both_halves_of_compare),
        cmocka_unit_test(options_open_the_screen_as_the_keys_would_leave_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
