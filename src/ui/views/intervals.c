/* The Intervals view: charts on the lanes' own columns, and a table whose rows lead there. */
#include "ui/views/views.h"

#include "base/limits.h"
#include "ui/jobs/analyses.h"
#include "ui/keys/navigation.h"
#include "view/interval_charts.h"
#include "view/phases.h"
#include "view/table.h"

#include <string.h>

typedef enum { MODE_TIME, MODE_WHOLE_TRACE, MODE_PER_THREAD, MODE_COUNT } Mode;

typedef struct {
    Mode mode;
    uint64_t sizes[MODE_COUNT]; /* 0: to suit the range */
} IntervalsState;

static IntervalsState *state_of(const App *app) {
    return view_state(app, &INTERVALS_VIEW);
}

static void release(void *table) {
    interval_table_free(table);
}

static void *count(const Timeline *timeline, const void *key, Task *task, Error *error) {
    return interval_table_new(timeline, key, task, error);
}

static bool answers(const void *key, const void *wanted) {
    const IntervalRequest *had = key, *asked = wanted;
    return had->kind == asked->kind && had->size == asked->size && had->per_thread == asked->per_thread &&
           range_equal(had->scope.range, asked->scope.range);
}

static const MemoKind ROWS = {sizeof(IntervalRequest), answers, count, release};

IntervalRequest intervals_shown(App *app) {
    const IntervalsState *state = state_of(app);
    const Display *display = app_display(app);
    return interval_request_sized(
        display->timeline,
        (IntervalRequest){state->mode == MODE_TIME ? INTERVALS_BY_TIME : INTERVALS_BY_INSTRS,
                          state->sizes[state->mode], state->mode == MODE_PER_THREAD,
                          .scope = display_scope(display)});
}

/* The phases are those of the whole schedule, so that they stay put while the user moves. */
static bool same_size(const void *key, const void *wanted) {
    return ((const RegionRequest *)key)->size == ((const RegionRequest *)wanted)->size;
}

static void *find_phases(const Timeline *timeline, const void *key, Task *task, Error *error) {
    (void)timeline;
    return regions_find(key, task, error);
}

static void release_phases(void *regions) {
    regions_free(regions);
}

static void paint_phase_lines(App *app, Area plot) {
    static const MemoKind PHASES = {sizeof(RegionRequest), same_size, find_phases, release_phases};
    const Display *display = app_display(app);
    const uint64_t chosen = state_of(app)->sizes[MODE_WHOLE_TRACE];
    const RegionRequest wanted =
        opened_regions(app->opened, display->timeline,
                       chosen ? chosen : usual_region_size(display_schedule(display)->instrs));
    const Regions *regions = causes_need(app) ? memo_get(app, &PHASES, display->timeline, &wanted) : NULL;
    if (!regions)
        return;
    paint_phases(&app->grid, regions, &display->viewport, plot);
    pen_print(&(Pen){&app->grid, plot.x + plot.width, plot.y + 1, app->grid.width}, ROLE_SOFT, " of %s",
              format_compact((double)regions->request.size).text);
}

static void paint_rows(App *app, const IntervalTable *counted, Area area) {
    const Area list = {area.x, area.y + 1, area.width, area.height - 1};
    const int first = list_first_row(app, (int)counted->rows.count, list);
    Table table = interval_table_rows(counted, (size_t)first, (size_t)MAX(list.height, 0));
    paint_table(&app->grid, titled_list(list), &table, 0,
                (size_t)(view_slot(app, &INTERVALS_VIEW)->selected - first));
    table_free(&table);
}

static void paint_caption(App *app, const IntervalTable *counted, int y) {
    const IntervalRequest *request = &counted->request;
    Pen pen = pen_at(&app->grid, 1, y);
    pen_print(&pen, ROLE_HEADING, "%s", interval_table_caption(counted).text);
    pen_print(&pen, ROLE_SOFT, "  %s%s",
              counted->rows.count == INTERVAL_TABLE_MOST_ROWS ? "only the first " : "",
              format_plural(counted->rows.count, "interval").text);
    if (request->per_thread && counted->rows.count) {
        const size_t selected =
            MIN((size_t)view_slot(app, &INTERVALS_VIEW)->selected, counted->rows.count - 1);
        pen_print(&pen, ROLE_STRONG, "  charts: %s",
                  thread_name(&app->opened->trace->threads.at[counted->rows.at[selected].thread]).text);
    }
}

static void paint(App *app, Area area) {
    const Display *display = app_display(app);
    app->charts[0] = paint_lanes_above(app, area);
    const IntervalRequest request = intervals_shown(app);
    const IntervalTable *counted = memo_get(app, &ROWS, display->timeline, &request);
    if (!counted)
        return;
    const int end = area.y + area.height;
    int y = app->charts[0].plot.y + app->charts[0].plot.height;
    paint_phase_lines(app, (Area){app->charts[0].plot.x, y, app->charts[0].plot.width, 2});
    y += 2;
    paint_caption(app, counted, y++);
    const int chart_lines = (end - y) / 2;
    const size_t selected = (size_t)view_slot(app, &INTERVALS_VIEW)->selected;
    y = paint_interval_charts(&app->grid, display, &counted->request, &counted->rows,
                              counted->rows.count ? MIN(selected, counted->rows.count - 1) : 0,
                              (Area){app->charts[0].plot.x, y, app->charts[0].plot.width, chart_lines});
    paint_rows(app, counted, (Area){area.x, y, area.width, end - y});
}

static bool answer_size(App *app, const char *answer, Error *error) {
    IntervalsState *state = state_of(app);
    uint64_t size = 0;
    double ns;
    if (state->mode == MODE_TIME && parse_duration(answer, &ns) && ns >= NS_PER_US &&
        ns < (double)LIMIT_EXACT_NUMBER)
        size = (uint64_t)(ns / NS_PER_US);
    else if (*answer && (!parse_count(answer, &size) || size == 0 || size >= LIMIT_EXACT_NUMBER / NS_PER_US))
        return FAIL_USAGE(error, "'%s' is not a size of at least 1", answer);
    state->sizes[state->mode] = size;
    return true;
}

static void go_to_row(App *app, const IntervalTable *counted) {
    const size_t selected = (size_t)view_slot(app, &INTERVALS_VIEW)->selected;
    if (!counted || selected >= counted->rows.count)
        return;
    const Interval *interval = &counted->rows.at[selected];
    Display *display = app_display(app);
    app_show(app, interval->thread == NO_THREAD ? &LANES_VIEW : &THREADS_VIEW);
    if (interval->thread != NO_THREAD)
        display->rows[ROWS_THREADS].cursor_id = interval->thread;
    app->marking = false;
    display->selection = app->listed_selection =
        range_clip(interval->time, timeline_whole(display->timeline));
    cursor_to_time(app, interval->time.start);
}

static void change_kind(App *app) {
    state_of(app)->mode = (Mode)((state_of(app)->mode + 1) % MODE_COUNT);
}

static void ask_size(App *app) {
    if (state_of(app)->mode == MODE_TIME)
        prompt_open(&app->prompt, answer_size, "Interval:", "", "500us or 2ms; nothing to suit the range");
    else
        prompt_open(&app->prompt, answer_size, "Instructions per interval:", "",
                    "100K or 2M; nothing to suit the range");
}

static bool act(App *app, ActionId action) {
    if (action != ACTION_OPEN)
        return act_by_selecting(app, action);
    go_to_row(app, memo_peek(app, &ROWS, app_loaded(app)->timeline));
    return true;
}

static const ViewKey KEYS[] = {{"i", "Change the kind of interval", "kind", change_kind},
                               {"I", "Set the interval's size", "size", ask_size},
                               {0}};

static const Hint HINTS[] = {{ACTION_UP, ACTION_DOWN, "choose"},
                             HINT(ACTION_OPEN, "go there"),
                             {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
                             {ACTION_PAN_LEFT, ACTION_PAN_RIGHT, "pan"},
                             {0}};

const View INTERVALS_VIEW = {"Intervals",
                             "5",
                             "Intervals: charts and table",
                             paint,
                             act,
                             HINTS,
                             KEYS,
                             .state_bytes = sizeof(IntervalsState),
                             .has_tab = true,
                             .is_minor_tab = true,
                             .has_chart = true,
                             .picture = PICTURE_INTERVALS,
                             .shows_lanes = true,
                             .lists_places = true};
