/* The Lanes and Threads views: one picture each, over the cursor's panel. */
#include "ui/views/views.h"

#include "ui/jobs/summaries.h"

/* What matters about the trace, and the key that says more. Its lines are kept free before it is known, so
 * that the lanes do not move. Returns what is left of the area. */
static Area paint_headline(App *app, Area area) {
    enum { ONE_LINE_FROM_COLUMNS = 170, ROOMY_LINES = 20 };
    const Display *display = app_display(app);
    const int lanes = (int)display->rows[ROWS_LANES].ids.count;
    const int spare = area.height - LANES_EXTRA_LINES - 1 - (display->dense ? (lanes + 1) / 2 : lanes);
    const int lines =
        MIN(area.width < ONE_LINE_FROM_COLUMNS ? 2 : 1, area.height >= ROOMY_LINES ? 2 : MAX(spare, 0));
    const Causes *causes = opened_causes(app->opened);
    Page page = page_new(app->grid.theme, area.width);
    Text text = {0};
    if (causes)
        describe_headline(causes, &text);
    text_append(&text, "%s",
                causes ? " Press 6 for more."
                : app->loading.kind || app->analysing.kind
                    ? ""
                    : "Press 6 to read the code, and see what limits this program.");
    page_paragraph(&page, causes ? ROLE_STRONG : ROLE_SOFT, text_string(&text));
    area.height -= lines;
    const int shown = MIN(page.height, lines);
    if (page.height <= lines)
        grid_copy(&app->grid, (Area){area.x, area.y + area.height + lines - shown, area.width, shown}, &page,
                  0);
    else if (lines)
        pen_print(&(Pen){&app->grid, 1, area.y + area.height + lines - 1, area.width}, ROLE_STRONG, "%s",
                  text.at);
    grid_free(&page);
    ARRAY_FREE(&text);
    return area;
}

static void paint_lanes_view(App *app, Area area) {
    Display *display = app_display(app);
    display_order_lanes(display, app->lane_order);
    app->charts[0] =
        paint_lanes(&app->grid, display, paint_headline(app, paint_panel(app, ROWS_LANES, area)));
    display->rows[ROWS_LANES].first = app->charts[0].first;
}

static void paint_threads_view(App *app, Area area) {
    Display *display = app_display(app);
    const Summary *summary = summary_for(app, display, false);
    app->charts[0] = paint_threads(&app->grid, display, summary ? summary->stats : NULL, app->thread_order,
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
