#include "view/interval_charts.h"

typedef enum {
    SERIES_INSTRS,
    SERIES_LOADS,
    SERIES_STORES,
    SERIES_CALLS,
    SERIES_IDLE,
    SERIES_SWITCHES,
    SERIES_MIGRATIONS,
    SERIES_COUNT
} Series;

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

/* A column shows the highest of the intervals that touch it, so that no spike is lost. */
static void paint_series(Grid *grid, const Display *display, Series series, const Intervals *intervals,
                         const Interval *selected, Area plot) {
    static const char *const NAMES[SERIES_COUNT] = {"instrs", "loads",    "stores", "calls",
                                                    "idle",   "switches", "migr"};
    double *highest = NEW(double, (size_t)plot.width), peak = series == SERIES_IDLE ? 100 : 0;
    int first_selected = 0, last_selected = -1;
    ARRAY_EACH (interval, intervals) {
        if (interval->thread != selected->thread)
            continue;
        const int first = viewport_column(&display->viewport, interval->time.start, plot.width);
        const int last = viewport_column(&display->viewport, interval->time.end - 1, plot.width);
        const double value = value_of(series, interval);
        for (int x = MAX(first, 0); x <= MIN(last, plot.width - 1); x++)
            highest[x] = MAX(highest[x], value);
        peak = MAX(peak, value);
        first_selected = interval == selected ? first : first_selected;
        last_selected = interval == selected ? last : last_selected;
    }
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
    pen_print(&pen, ROLE_TEXT, "%s", NAMES[series]);
    pen.x = plot.x + plot.width;
    pen_print(&pen, ROLE_SOFT, " max %s%s", format_compact(peak).text, series == SERIES_IDLE ? "%" : "");
    free(highest);
}

int paint_interval_charts(Grid *grid, const Display *display, const IntervalRequest *request,
                          const Intervals *intervals, size_t selected, Area plot) {
    const int count = request->kind == INTERVALS_BY_TIME ? SERIES_COUNT : SERIES_IDLE;
    const int lines = CLAMP(plot.height / count, 1, MOST_LINES_PER_CHART);
    int y = plot.y;
    for (int series = 0; intervals->count && series < count && y + lines <= plot.y + plot.height;
         series++, y += lines)
        paint_series(grid, display, (Series)series, intervals, &intervals->at[selected],
                     (Area){plot.x, y, plot.width, lines});
    return y;
}
