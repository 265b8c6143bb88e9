/* The Intervals view: charts on the lanes' own columns, and a table whose rows lead there. */
#include "ui/views.h"

#include "base/limits.h"
#include "ui/navigation.h"
#include "view/interval_charts.h"
#include "view/reports/interval_rows.h"

#include <string.h>

enum { MOST_ROWS = 20000, ROWS_WANTED = 50 };

typedef enum { MODE_TIME, MODE_WHOLE_TRACE, MODE_PER_THREAD, MODE_COUNT } Mode;

typedef struct {
    const Timeline *timeline;
    IntervalRequest request;
    Intervals rows;
} Counted;

typedef struct {
    Mode mode;
    uint64_t sizes[MODE_COUNT]; /* 0: to suit the range */
} IntervalsState;

static IntervalsState *state_of(const App *app) {
    return view_state(app, &INTERVALS_VIEW);
}

static bool keep_row(void *context, const Interval *interval) {
    Intervals *rows = context;
    ARRAY_PUSH(rows, *interval);
    return rows->count < MOST_ROWS;
}

static void release(void *result) {
    Counted *counted = result;
    ARRAY_FREE(&counted->rows);
    free(counted);
}

static void *count(const Timeline *timeline, const void *key, Task *task, Error *error) {
    Counted *counted = NEW(Counted, 1);
    *counted = (Counted){timeline, *(const IntervalRequest *)key};
    if (intervals_stream(timeline, &counted->request, keep_row, &counted->rows, task, error))
        return counted;
    release(counted);
    return NULL;
}

static bool answers(const void *key, const void *wanted) {
    const IntervalRequest *had = key, *asked = wanted;
    return had->kind == asked->kind && had->size == asked->size && had->per_thread == asked->per_thread &&
           range_equal(had->scope.range, asked->scope.range);
}

static const MemoKind ROWS = {sizeof(IntervalRequest), answers, count, release};

static IntervalRequest wanted_request(App *app) {
    const IntervalsState *state = state_of(app);
    const Display *display = app_display(app);
    const Scope scope = display_scope(display);
    const double whole = state->mode == MODE_TIME
                             ? (double)range_length(scope.range) / display_schedule(display)->clock.per_us
                             : (double)scope_use(display->timeline, &scope).sums.instrs;
    return (IntervalRequest){
        .kind = state->mode == MODE_TIME ? INTERVALS_BY_TIME : INTERVALS_BY_INSTRS,
        .size =
            state->sizes[state->mode] ? state->sizes[state->mode] : (uint64_t)round_step(whole / ROWS_WANTED),
        .per_thread = state->mode == MODE_PER_THREAD,
        .scope = scope,
    };
}

static void paint_table(App *app, const Counted *counted, Area area) {
    const IntervalRequest *request = &counted->request;
    const Clock clock = counted->timeline->schedule->clock;
    const Area list = {area.x, area.y + 1, area.width, area.height - 1};
    const int first = list_first_row(app, (int)counted->rows.count, list);
    Text line = {0};
    for (int row = first - 1; row < MIN((int)counted->rows.count, first + list.height); row++) {
        line.count = 0;
        interval_row(&line, app->trace, request, clock, row < first ? NULL : &counted->rows.at[row]);
        Pen pen = {&app->grid, 0, list.y + row - first, area.width - 1};
        pen_print(&pen,
                  row < first                                        ? ROLE_SOFT
                  : row == view_slot(app, &INTERVALS_VIEW)->selected ? ROLE_SELECTED
                                                                     : ROLE_TEXT,
                  "%s", line.at);
    }
    ARRAY_FREE(&line);
}

static void paint_caption(App *app, const Counted *counted, int y) {
    const IntervalRequest *request = &counted->request;
    Pen pen = pen_at(&app->grid, 1, y);
    if (request->kind == INTERVALS_BY_TIME)
        pen_print(&pen, ROLE_HEADING, "Every %s", format_duration((double)request->size * NS_PER_US).text);
    else
        pen_print(&pen, ROLE_HEADING, "Every %s %s", format_plural(request->size, "instruction").text,
                  request->per_thread ? "of each thread" : "of the whole trace");
    pen_print(&pen, ROLE_SOFT, "  %s%s", counted->rows.count == MOST_ROWS ? "only the first " : "",
              format_plural(counted->rows.count, "interval").text);
    if (request->per_thread && counted->rows.count) {
        const size_t selected =
            MIN((size_t)view_slot(app, &INTERVALS_VIEW)->selected, counted->rows.count - 1);
        pen_print(&pen, ROLE_STRONG, "  charts: %s",
                  thread_name(&app->trace->threads.at[counted->rows.at[selected].thread]).text);
    }
}

static void paint(App *app, Area area) {
    const Display *display = app_display(app);
    app->charts[0] = paint_lanes_above(app, area);
    const IntervalRequest request = wanted_request(app);
    const Counted *counted = memo_get(app, &ROWS, display->timeline, &request);
    if (!counted)
        return;
    const int end = area.y + area.height;
    int y = app->charts[0].plot.y + app->charts[0].plot.height;
    paint_caption(app, counted, y++);
    const int chart_lines = (end - y) / 2;
    const size_t selected = (size_t)view_slot(app, &INTERVALS_VIEW)->selected;
    y = paint_interval_charts(&app->grid, display, &counted->request, &counted->rows,
                              counted->rows.count ? MIN(selected, counted->rows.count - 1) : 0,
                              (Area){app->charts[0].plot.x, y, app->charts[0].plot.width, chart_lines});
    paint_table(app, counted, (Area){area.x, y, area.width, end - y});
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

static void go_to_row(App *app, const Counted *counted) {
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
                             .has_chart = true,
                             .shows_lanes = true,
                             .lists_places = true};
