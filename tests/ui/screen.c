#include "screen.h"

#include <stdlib.h>
#include <string.h>

void screen_settle(Screen *screen) {
    do
        app_frame(screen->app, screen->width, screen->height, 1000);
    while (app_is_busy(screen->app) && !screen->app->quitting);
}

Screen *screen_open(const char *path, int width, int height, Theme theme) {
    return screen_open_as(path, width, height, (BrowseRequest){.theme = theme});
}

Screen *screen_open_as(const char *path, int width, int height, BrowseRequest request) {
    static const char *cache_folder; /* so that each trace is analysed once */
    if (!cache_folder) {
        setenv("XDG_STATE_HOME", scratch_folder(), true);
        cache_folder = scratch_folder();
    }
    text_init();
    Screen *screen = NEW(Screen, 1);
    *screen = (Screen){{path, 0}, request, NULL, width, height};
    static const ExportRequest USUAL;
    screen->request.sources[BEFORE] =
        (Source){{&screen->path, 1, .cache_folder = cache_folder}, &screen->path};
    screen->request.shown = request.shown ? request.shown : &USUAL;
    Error error;
    screen->app = app_new(&screen->request, request.theme, &error);
    assert_non_null(screen->app);
    screen_settle(screen);
    return screen;
}

void screen_close(Screen *screen) {
    app_free(screen->app);
    free(screen);
}

static void send(Screen *screen, Input input) {
    app_input(screen->app, input);
    screen_settle(screen);
}

void press(Screen *screen, const char *keys) {
    while (*keys) {
        const size_t length = strcspn(keys, " ");
        const int32_t key = key_from_name(keys, length);
        assert_int_not_equal(key, 0);
        send(screen, (Input){.key = key});
        keys += length + strspn(keys + length, " ");
    }
}

void answer(Screen *screen, const char *text) {
    while (*text)
        app_input(screen->app, (Input){.key = text_next(&text)});
    press(screen, "Enter");
}

void mouse(Screen *screen, SpecialInput what, int x, int y) {
    send(screen, (Input){(int32_t)what, x, y});
}

void assert_shows(const Screen *screen, const char *text) {
    assert_contains(grid_text(&screen->app->grid), text);
}

void assert_lacks(const Screen *screen, const char *text) {
    const char *all = grid_text(&screen->app->grid);
    if (strstr(all, text))
        fail_msg("'%s' should not be in:\n%s", text, all);
}

int open_demo(void **state) {
    *state = screen_open(DEMO_PATH, 120, 36, (Theme){COLOURS_256});
    return 0;
}

int open_indexer(void **state) {
    *state = screen_open(INDEXER_PATH, 120, 36, (Theme){COLOURS_256});
    return 0;
}

int close_demo(void **state) {
    screen_close(*state);
    return 0;
}
