#include "view/interval_charts.h"

const char *const SERIES_NAMES[SERIES_COUNT] = {"instrs", "loads",    "stores", "calls",
                                                "idle",   "switches", "migr"};

IntervalRequest interval_request_sized(const Timeline *timeline, IntervalRequest request) {
    enum { ROWS_WANTED = 50 };
    const double whole = request.kind == INTERVALS_BY_TIME
                             ? (double)range_length(request.scope.range) / timeline->schedule->clock.per_us
                             : (double)scope_use(timeline, &request.scope).sums.instrs;
    request.size = request.size ? request.size : (uint64_t)round_step(whole / ROWS_WANTED);
    request.estimate = timeline->schedule->trace->bundle_of != NULL;
    return request;
}

static bool keep_row(void *context, const Interval *interval) {
    Intervals *rows = context;
    ARRAY_PUSH(rows, *interval);
    return rows->count < INTERVAL_TABLE_MOST_ROWS;
}

IntervalTable *interval_table_new(const Timeline *timeline, const IntervalRequest *request, Task *task,
                                  Error *error) {
    IntervalTable *table = NEW(IntervalTable, 1);
    *table = (IntervalTable){timeline, *request};
    if (intervals_stream(timeline, request, keep_row, &table->rows, task, error))
        return table;
    interval_table_free(table);
    return NULL;
}

void interval_table_free(IntervalTable *table) {
    if (table)
        ARRAY_FREE(&table->rows);
    free(table);
}

Word interval_table_caption(const IntervalTable *table) {
    const IntervalRequest *request = &table->request;
    return request->kind == INTERVALS_BY_TIME
               ? format_word("Every %s", format_duration((double)request->size * NS_PER_US).text)
               : format_word("Every %s of %s", format_plural(request->size, "instruction").text,
                             request->per_thread ? "each thread" : "the whole trace");
}

enum { MOST_LINES_PER_CHART = 4 };

static double value_of(Series series, const Interval *interval) {
    const LaneUse *use = &interval->use;
    const double values[SERIES_COUNT] = {(double)interval->counts.instrs,
                                         (double)interval->counts.loads,
                                         (double)interval->counts.stores,
                                         (double)interval->syscalls,
                                         percent_of((double)use->idle, (double)use->span),
                                         use->sums.switches,
                                         use->sums.arrivals};
    return values[series];
}

double series_columns(const Intervals *intervals, ThreadId thread, Series series, const Viewport *viewport,
                      int columns, double *highest) {
    double peak = series == SERIES_IDLE ? 100 : 0;
    ARRAY_EACH (interval, intervals) {
        if (interval->thread != thread)
            continue;
        const int first = viewport_column(viewport, interval->time.start, columns),
                  last = viewport_column(viewport, interval->time.end - 1, columns);
        const double value = value_of(series, interval);
        for (int x = MAX(first, 0); x <= MIN(last, columns - 1); x++)
            highest[x] = MAX(highest[x], value);
        peak = MAX(peak, value);
    }
    return peak;
}

static void paint_series(Grid *grid, const Display *display, Series series, const Intervals *intervals,
                         const Interval *selected, Area plot) {
    double *highest = NEW(double, (size_t)plot.width);
    const double peak =
        series_columns(intervals, selected->thread, series, &display->viewport, plot.width, highest);
    const int first_selected = viewport_column(&display->viewport, selected->time.start, plot.width),
              last_selected = display->has_cursor
                                  ? viewport_column(&display->viewport, selected->time.end - 1, plot.width)
                                  : -1;
    for (int x = 0; x < plot.width; x++) {
        const Style ink = theme_ink(&grid->theme, series);
        for (int level = 0; level < plot.height; level++) {
            /* The top eighth stays clear, to part one chart from the next. */
            const double share = peak > 0 ? highest[x] / peak * (1 - 0.125 / plot.height) : 0;
            grid_put(grid, plot.x + x, plot.y + plot.height - 1 - level,
                     theme_bar(&grid->theme, bar_eighths(share, plot.height, level)),
                     x >= first_selected && x <= last_selected ? theme_highlight(&grid->theme, ink) : ink);
        }
    }
    Pen pen = pen_at(grid, 1, plot.y + plot.height - 1);
    pen_print(&pen, ROLE_TEXT, "%s", SERIES_NAMES[series]);
    pen.x = plot.x + plot.width;
    pen_print(&pen, ROLE_SOFT, " max %s%s", format_compact(peak).text, series == SERIES_IDLE ? "%" : "");
    free(highest);
}

int paint_interval_charts(Grid *grid, const Display *display, const IntervalRequest *request,
                          const Intervals *intervals, size_t selected, Area plot) {
    const int count = series_count(request);
    const int lines = CLAMP(plot.height / count, 1, MOST_LINES_PER_CHART);
    int y = plot.y;
    for (int series = 0; intervals->count && series < count && y + lines <= plot.y + plot.height;
         series++, y += lines)
        paint_series(grid, display, (Series)series, intervals, &intervals->at[selected],
                     (Area){plot.x, y, plot.width, lines});
    return y;
}

Table interval_table_rows(const IntervalTable *counted, size_t first, size_t most) {
    const Schedule *schedule = counted->timeline->schedule;
    Table table = interval_table(&counted->request, schedule->clock);
    for (size_t i = first; i < counted->rows.count && i - first < most; i++) {
        const IntervalRow row =
            interval_row(schedule->trace, &counted->request, schedule->clock, &counted->rows.at[i]);
        table_add(&table, &row);
    }
    return table;
}
