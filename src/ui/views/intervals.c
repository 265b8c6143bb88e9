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
    const Timeline *timeline; /* NULL: nothing has been counted */
    IntervalRequest request;
    Intervals rows;
} Counted;

struct IntervalsState {
    Mode mode;
    uint64_t sizes[MODE_COUNT]; /* 0: to suit the range */
    Counted counted;
};

static IntervalsState *state_of(App *app) {
    return app->intervals = app->intervals ? app->intervals : NEW(IntervalsState, 1);
}

void intervals_forget(App *app) {
    if (!app->intervals)
        return;
    ARRAY_FREE(&app->intervals->counted.rows);
    app->intervals->counted.timeline = NULL;
}

void intervals_free(App *app) {
    intervals_forget(app);
    free(app->intervals);
}

static bool keep_row(void *context, const Interval *interval) {
    Intervals *rows = context;
    ARRAY_PUSH(rows, *interval);
    return rows->count < MOST_ROWS;
}

static bool count(void *payload, Task *task, Error *error) {
    Counted *counted = payload;
    return intervals_stream(counted->timeline, &counted->request, keep_row, &counted->rows, task, error);
}

/* After a failure the request stands with no rows, so that it is not tried again at every frame. */
static void finish_counting(App *app, void *payload, const Error *error) {
    Counted *counted = payload;
    if (error) {
        ARRAY_FREE(&counted->rows);
        app_report(app, error);
    }
    if (error && error->kind == ERROR_CANCELLED)
        return;
    intervals_forget(app);
    state_of(app)->counted = *counted;
}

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

static bool answers(const Counted *counted, const Timeline *timeline, const IntervalRequest *request) {
    return counted->timeline == timeline && counted->request.kind == request->kind &&
           counted->request.size == request->size && counted->request.per_thread == request->per_thread &&
           memcmp(&counted->request.scope.range, &request->scope.range, sizeof(Range)) == 0;
}

static const Counted *current_rows(App *app) {
    static const JobKind COUNT = {count, finish_counting};
    const Counted *counted = &state_of(app)->counted;
    const Timeline *timeline = app_loaded(app)->timeline;
    const IntervalRequest request = wanted_request(app);
    if (!answers(counted, timeline, &request) &&
        !(app->counting.kind == &COUNT && answers(app->counting.payload, timeline, &request))) {
        Counted *fresh = NEW(Counted, 1);
        *fresh = (Counted){timeline, request, {0}};
        job_start(app, &app->counting, &COUNT, fresh);
    }
    return counted->timeline == timeline ? counted : NULL;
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
                  row < first                            ? ROLE_SOFT
                  : row == app->selected[VIEW_INTERVALS] ? ROLE_SELECTED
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
        const size_t selected = MIN((size_t)app->selected[VIEW_INTERVALS], counted->rows.count - 1);
        pen_print(&pen, ROLE_STRONG, "  charts: %s",
                  thread_name(&app->trace->threads.at[counted->rows.at[selected].thread]).text);
    }
}

static void paint(App *app, Area area) {
    Display shown = *app_display(app);
    shown.dense |= (int)shown.rows[ROWS_LANES].ids.count > area.height / 5;
    const int lane_lines = MIN((int)shown.rows[ROWS_LANES].ids.count, MAX(area.height / 5, 1));
    app->charts[0] = paint_bare_lanes(&app->grid, &shown, (Area){area.x, area.y, area.width, 1 + lane_lines});
    const Counted *counted = current_rows(app);
    if (!counted)
        return;
    const int end = area.y + area.height;
    int y = app->charts[0].plot.y + app->charts[0].plot.height;
    paint_caption(app, counted, y++);
    const int chart_lines = (end - y) / 2;
    const size_t selected = (size_t)app->selected[VIEW_INTERVALS];
    y = paint_interval_charts(&app->grid, &shown, &counted->request, &counted->rows,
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
    const size_t selected = (size_t)app->selected[VIEW_INTERVALS];
    if (counted->timeline != app_loaded(app)->timeline || selected >= counted->rows.count)
        return;
    const Interval *interval = &counted->rows.at[selected];
    Display *display = app_display(app);
    app_show(app, interval->thread == NO_THREAD ? VIEW_LANES : VIEW_THREADS);
    if (interval->thread != NO_THREAD)
        display->rows[ROWS_THREADS].cursor_id = interval->thread;
    app->marking = false;
    display->selection = app->listed_selection =
        range_clip(interval->time, timeline_whole(display->timeline));
    cursor_to_time(app, interval->time.start);
}

static bool act(App *app, ActionId action) {
    IntervalsState *state = state_of(app);
    if (action == ACTION_INTERVAL_KIND)
        state->mode = (Mode)((state->mode + 1) % MODE_COUNT);
    else if (action == ACTION_INTERVAL_SIZE)
        prompt_open(&app->prompt, answer_size,
                    state->mode == MODE_TIME ? "Interval:" : "Instructions per interval:", "",
                    state->mode == MODE_TIME ? "500us or 2ms; nothing to suit the range"
                                             : "100K or 2M; nothing to suit the range");
    else if (action == ACTION_OPEN)
        go_to_row(app, &state->counted);
    else
        return act_by_selecting(app, action);
    return true;
}

static const Hint HINTS[] = {HINT(ACTION_INTERVAL_KIND, "kind"),
                             HINT(ACTION_INTERVAL_SIZE, "size"),
                             {ACTION_UP, ACTION_DOWN, "choose"},
                             HINT(ACTION_OPEN, "go there"),
                             {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
                             {ACTION_PAN_LEFT, ACTION_PAN_RIGHT, "pan"},
                             {0}};

const View INTERVALS_VIEW = {"Intervals", paint, act, HINTS, true};
