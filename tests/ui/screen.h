/* Replays keys into the program and reads its grid, with no terminal and no sleeps. */
#pragma once

#include "support/check.h"

#include "support/grid_text.h"
#include "ui/views/views.h"

typedef struct {
    TracePath path;
    BrowseRequest request;
    App *app;
    int width, height;
} Screen;

/* Each step returns when every job has finished and the frame is painted. */
Screen *screen_open(const char *path, int width, int height, Theme theme);
/* As with options. The path gives the request its source. */
Screen *screen_open_as(const char *path, int width, int height, BrowseRequest request);
void screen_close(Screen *screen);
void screen_settle(Screen *screen);

/* Keys with spaces between, as in the action table: "w w Enter". */
void press(Screen *screen, const char *keys);
/* Types the text and then Enter. */
void answer(Screen *screen, const char *text);
void mouse(Screen *screen, SpecialInput what, int x, int y);

void assert_shows(const Screen *screen, const char *text);
void assert_lacks(const Screen *screen, const char *text);

static inline Display *display_of(const Screen *screen) {
    return app_display(screen->app);
}

static inline Range visible(const Screen *screen) {
    return viewport_visible(&display_of(screen)->viewport);
}

/* A test on the demo at 120x36, with the Screen as its state. */
int open_demo(void **state);
int close_demo(void **state);
#define DEMO_TEST(name) cmocka_unit_test_setup_teardown(name, open_demo, close_demo)

/* The same on demo:indexer. */
int open_indexer(void **state);
#define INDEXER_TEST(name) cmocka_unit_test_setup_teardown(name, open_indexer, close_demo)
