/* The Lanes and Threads views: one picture each, over the cursor's panel. */
#include "ui/views.h"

#include "ui/counting.h"

static void paint_lanes_view(App *app, Area area) {
    Display *display = app_display(app);
    display_order_lanes(display, app->lane_order);
    app->charts[0] = paint_lanes(&app->grid, display, paint_panel(app, ROWS_LANES, area));
    display->rows[ROWS_LANES].first = app->charts[0].first;
}

static void paint_threads_view(App *app, Area area) {
    Display *display = app_display(app);
    const Analysis *analysis = counting_analysis(app, display, false);
    app->charts[0] = paint_threads(&app->grid, display, analysis ? analysis->stats : NULL, app->thread_order,
                                   paint_panel(app, ROWS_THREADS, area));
    display->rows[ROWS_THREADS].first = app->charts[0].first;
}

static const Hint LANES_HINTS[] = {
    {.what = "findings", .opens = &FINDINGS_VIEW},
    {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
    {ACTION_PAN_LEFT, ACTION_PAN_RIGHT, "pan"},
    {ACTION_FEWER_CORES, ACTION_MORE_CORES, "cores"},
    HINT(ACTION_PATH, "path"),
    {ACTION_PREVIOUS_SLICE, ACTION_NEXT_SLICE, "slice"},
    HINT(ACTION_WAKER, "waker"),
    {.what = "code", .opens = &CODE_VIEW},
    HINT(ACTION_COLOUR, "by function"),
    HINT(ACTION_GO_TO, "go to"),
    HINT(ACTION_MARK, "select"),
    HINT(ACTION_FOLLOW, "follow"),
    {.what = "export", .opens = &EXPORT_VIEW},
    HINT(ACTION_OPEN, "records"),
    HINT(ACTION_COLLAPSE, "collapse gaps"),
    {ACTION_PREVIOUS_MIGRATION, ACTION_NEXT_MIGRATION, "migration"},
    {0},
};

static const Hint THREADS_HINTS[] = {
    HINT(ACTION_SORT, "sort"),
    HINT(ACTION_FILTER, "filter"),
    {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
    {ACTION_PREVIOUS_SLICE, ACTION_NEXT_SLICE, "slice"},
    HINT(ACTION_WAKER, "waker"),
    HINT(ACTION_SEARCH, "find"),
    HINT(ACTION_OPEN, "records"),
    {ACTION_FEWER_CORES, ACTION_MORE_CORES, "cores"},
    {0},
};

const View LANES_VIEW = {"Lanes",
                         "1",
                         "Lanes: a row per CPU",
                         paint_lanes_view,
                         .hints = LANES_HINTS,
                         .has_tab = true,
                         .has_chart = true,
                         .is_picture = true,
                         .picture = PICTURE_LANES};
const View THREADS_VIEW = {"Threads",
                           "2",
                           "Threads: a row per thread",
                           paint_threads_view,
                           .hints = THREADS_HINTS,
                           .has_tab = true,
                           .has_chart = true,
                           .is_picture = true,
                           .picture = PICTURE_THREADS};
