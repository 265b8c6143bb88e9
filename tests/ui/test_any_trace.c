/* The screen on traces, sizes and key sequences of every kind. */
#include "screen.h"

#include "support/fake_layouts.h"
#include "support/random.h"

#include <string.h>

static const char *write_and_free(FakeTrace *fake) {
    const char *folder = scratch_folder();
    fake_trace_write(fake, folder);
    fake_trace_free(fake);
    return folder;
}

static const char *write_trace(FakeShape shape) {
    FakeTrace fake = {0};
    fake_random_threads(&fake, shape);
    return write_and_free(&fake);
}

static const char *write_cores(uint32_t seed) {
    FakeTrace fake = {0};
    fake_random_cores(&fake, seed, 4, 5);
    return write_and_free(&fake);
}

static void many_cpus_start_dense_and_scroll(void **state) {
    (void)state;
    Screen *screen = screen_open(write_trace((FakeShape){1, .threads = 600, .cpus = 128, .bursts = 4}), 80,
                                 24, (Theme){COLOURS_8});
    press(screen, "PgUp PgUp PgUp PgUp PgUp");
    assert_shows(screen, " 0/1 ");
    assert_shows(screen, "↑0 ↓");
    press(screen, "D PgDn PgDn PgDn PgDn PgDn PgDn PgDn PgDn PgDn PgDn");
    assert_shows(screen, "cpu127 sequence");
    assert_shows(screen, " ↓0");
    press(screen, "2 PgDn");
    assert_shows(screen, " of 600");
    screen_close(screen);
}

static void unknown_cpus_open_on_a_synthetic_schedule(void **state) {
    (void)state;
    Screen *screen = screen_open(write_trace((FakeShape){2, .threads = 5}), 100, 30, (Theme){0});
    assert_shows(screen, "synthetic cores=4");
    assert_shows(screen, "does not say which CPUs");
    press(screen, "3");
    assert_shows(screen, " B  synthetic cores=8");
    screen_close(screen);
}

static void a_core_is_idle_only_until_its_file_ends(void **state) {
    (void)state;
    FakeTrace fake = {0};
    for (uint64_t core = 0; core < 2; core++) {
        FakeFile *file = fake_core(&fake);
        fake_switch(file, FAKE_FIRST_TID + core);
        fake_sighting(file, 0, core);
        fake_instrs(file, core ? 9000 : 1000);
        fake_ticks(file, MARKER_IDLE, 2000);
    }
    Screen *screen = screen_open(write_and_free(&fake), 100, 30, (Theme){0});
    press(screen, "g 2 u s Enter");
    assert_shows(screen, "cpu0 idle  2.00 µs");
    press(screen, "End");
    assert_shows(screen, "cpu0 is past the end of its file  8.00 µs");
    screen_close(screen);
}

static void damage_is_announced_and_can_be_read(void **state) {
    (void)state;
    const char *folder = write_trace((FakeShape){3, .threads = 3, .cpus = 2});
    char *path = memory_format("%s/bad\033[31m.trace.zip", folder);
    fclose(fopen(path, "w"));
    free(path);
    Screen *screen = screen_open(folder, 120, 30, (Theme){0});
    assert_shows(screen, "Part of the trace was unreadable");
    press(screen, "7");
    assert_shows(screen, "bad?[31m.trace.zip");
    screen_close(screen);
}

static void a_failed_load_ends_with_its_cause(void **state) {
    (void)state;
    Screen *screen = screen_open(scratch_folder(), 80, 24, (Theme){0});
    assert_true(screen->app->quitting);
    assert_contains(screen->app->failure.message, "no drmemtrace trace files");
    screen_close(screen);
}

static void loading_can_be_left_at_once(void **state) {
    (void)state;
    Error error;
    const TracePath path = {DEMO_PATH};
    const BrowseRequest request = {{{{&path, 1}, &path}}, .shown = &(ExportRequest){0}};
    App *app = app_new(&request, (Theme){0}, &error);
    app_input(app, (Input){.key = INPUT_ESCAPE});
    assert_true(app->quitting);
    assert_null(app->opened->trace);
    app_free(app);
}

static Input random_input(Random *random, const Screen *screen) {
    if (random_percent(random, 12))
        return (Input){INPUT_PRESS + (int32_t)random_below(random, 5),
                       (int)random_below(random, (uint64_t)screen->width),
                       (int)random_below(random, (uint64_t)screen->height)};
    if (screen->app->prompt.answer && random_percent(random, 40))
        return (Input){.key = random_percent(random, 60) && screen->app->view != &EXPORT_VIEW ? INPUT_ENTER
                                                                                              : INPUT_ESCAPE};
    Bindings bindings = all_bindings();
    const char *keys = bindings.at[random_below(random, bindings.count)].keys;
    ARRAY_FREE(&bindings);
    const int32_t key = *keys == 'q' ? INPUT_ESCAPE : key_from_name(keys, strcspn(keys, " "));
    return (Input){.key = key == INPUT_ENTER && screen->app->view == &EXPORT_VIEW ? INPUT_ESCAPE : key};
}

static void assert_frame_is_sound(const Screen *screen) {
    const Grid *grid = &screen->app->grid;
    assert_int_equal(grid->cells.count, screen->width * screen->height);
    ARRAY_EACH (cell, &grid->cells)
        if (cell->glyph < ' ' || (grid->theme.ascii && cell->glyph > '~') ||
            (grid->theme.colours != COLOURS_256 &&
             MAX(cell->style.foreground, cell->style.background) >= 8 * (int)grid->theme.colours))
            fail_msg("a cell that this terminal cannot show, in:\n%s", grid_text(grid));
    if (grid->theme.ascii && screen->app->view != &HELP_VIEW && !screen->app->prompt.answer &&
        !*screen->app->message.message)
        assert_lacks(screen, "??");
    assert_true(range_length(visible(screen)) > 0);
}

/* Half of the inputs arrive while jobs are still running. */
static void random_keys_at_random_sizes_leave_a_sound_frame(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 15; seed++) {
        Random random = {seed};
        const FakeShape shape = {seed,
                                 1 + seed * seed / 3,
                                 seed % 4 * 3,
                                 .hand_offs = seed % 2,
                                 .kernel_code = seed % 3 == 0,
                                 .oddities = true};
        const TracePath second = {write_trace((FakeShape){seed, 3, 2})};
        Screen *screen =
            screen_open_as(seed < 12 ? write_trace(shape) : write_cores(seed), 80, 24,
                           (BrowseRequest){.sources[AFTER] = {{&second, seed % 3 == 2}, &second},
                                           .theme = {(ColourDepth)(seed % 3), seed % 2, seed % 4 == 1}});
        for (int step = 0; step < 300; step++) {
            if (random_percent(&random, 4)) {
                screen->width = (int)random_between(&random, 20, 200);
                screen->height = (int)random_between(&random, 5, 60);
            }
            app_input(screen->app, random_input(&random, screen));
            app_frame(screen->app, screen->width, screen->height, step % 2 ? 1000 : 0);
            assert_frame_is_sound(screen);
        }
        screen_close(screen);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_cpus_start_dense_and_scroll),
        cmocka_unit_test(unknown_cpus_open_on_a_synthetic_schedule),
        cmocka_unit_test(a_core_is_idle_only_until_its_file_ends),
        cmocka_unit_test(damage_is_announced_and_can_be_read),
        cmocka_unit_test(a_failed_load_ends_with_its_cause),
        cmocka_unit_test(loading_can_be_left_at_once),
        cmocka_unit_test(random_keys_at_random_sizes_leave_a_sound_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
