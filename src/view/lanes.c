/* The Lanes picture, and the title bar. */
#include "view/pictures.h"

#include "model/timeline/explain.h"
#include "view/legend.h"
#include "view/strip.h"

#include <string.h>

enum { PERCENT_COLUMNS = 6, MOST_PITCH = 6, OVERVIEW_MOST_LINES = 4, TALL_OVERVIEW_FROM_LINES = 22 };

static bool has_nodes(const Schedule *schedule) {
    for (uint32_t i = 1; i < schedule->lane_count; i++)
        if (schedule->lanes[i].node != schedule->lanes[0].node)
            return true;
    return false;
}

/* The figure beside idle: stall for a recorded schedule, wait for one that has it. */
static const char *second_figure(const Timeline *timeline) {
    return timeline->has_stalls ? "stall" : timeline->has_waits ? "wait" : NULL;
}

Area lanes_plot(const Display *display, Area area) {
    const Schedule *schedule = display_schedule(display);
    const int left = schedule->lanes[schedule->lane_count - 1].cpu >= 100 ? 12 : 10,
              right = 2 * PERCENT_COLUMNS + 1;
    return (Area){area.x + left, area.y, MAX(area.width - left - right, 1), area.height};
}

static void paint_use(Pen *pen, const Timeline *timeline, LaneUse use, Role role) {
    const double span = (double)use.span;
    pen_right(pen, role, PERCENT_COLUMNS,
              use.span ? format_percent(percent_of((double)use.idle, span)).text : "–");
    if (second_figure(timeline))
        pen_right(pen, role == ROLE_TEXT ? ROLE_SOFT : role, PERCENT_COLUMNS,
                  use.span ? format_percent(percent_of((double)(use.sums.stall + use.wait), span)).text
                           : "–");
}

/* In dense mode a line speaks for two lanes: it names the cursor's, or else the upper, and sums both. */
static void paint_gutters(Grid *grid, const Display *display, const Chart *chart, Area area) {
    const Schedule *schedule = display_schedule(display);
    const RowList *rows = &display->rows[ROWS_LANES];
    const Range visible = viewport_visible(&display->viewport);
    const bool nodes = has_nodes(schedule);
    for (size_t nth = 0; nth < chart->shown; nth += chart->dense ? 2 : 1) {
        const size_t place = chart_place(chart, nth);
        uint32_t id = rows->ids.at[place];
        LaneUse use = lane_use(display->timeline, id, visible);
        Word name = format_word("cpu%u", schedule->lanes[id].cpu);
        bool one_node = true;
        if (chart->dense && nth + 1 < chart->shown) {
            const uint32_t lower = rows->ids.at[chart_place(chart, nth + 1)];
            use = lane_use_add(use, lane_use(display->timeline, lower, visible));
            name = format_word("%u/%u", schedule->lanes[id].cpu, schedule->lanes[lower].cpu);
            one_node = schedule->lanes[id].node == schedule->lanes[lower].node;
            id = lower == rows->cursor_id ? lower : id;
        }
        const bool current = display->has_cursor && id == rows->cursor_id;
        Pen pen = {grid, area.x + 1, chart_row_y(chart, place) + chart_row_height(chart) - 1, chart->plot.x};
        if (place < rows->pinned)
            grid_put(grid, area.x, pen.y, '*', theme_style(&grid->theme, ROLE_WARNING));
        pen_print(&pen, current ? ROLE_ACCENT : ROLE_TEXT, "%s", name.text);
        const Word node = format_word("n%u ", schedule->lanes[id].node);
        if (nodes && one_node && pen.x + (int)strlen(node.text) < pen.end)
            pen_right(&pen, ROLE_FAINT, pen.end - pen.x, node.text);
        pen = pen_at(grid, chart->plot.x + chart->plot.width, pen.y);
        paint_use(&pen, display->timeline, use, current ? ROLE_STRONG : ROLE_TEXT);
    }
}

Chart paint_bare_lanes(Grid *grid, const Display *display, Area area) {
    const Chart chart = chart_layout(
        display, ROWS_LANES, lanes_plot(display, (Area){area.x, area.y + 1, area.width, area.height - 1}),
        MOST_PITCH);
    paint_ruler(grid, display, &chart, area.y);
    Pen pen = pen_at(grid, chart.plot.x + chart.plot.width, area.y);
    pen_right(&pen, ROLE_SOFT, PERCENT_COLUMNS, "idle");
    if (second_figure(display->timeline))
        pen_right(&pen, ROLE_SOFT, PERCENT_COLUMNS, second_figure(display->timeline));
    if (chart.shown < display->rows[ROWS_LANES].ids.count) {
        pen = (Pen){grid, area.x + 1, area.y, chart.plot.x};
        pen_print(&pen, ROLE_WARNING, "↑%zu ↓%zu", chart.first,
                  display->rows[ROWS_LANES].ids.count - chart.first - chart.shown);
    }
    paint_strips(grid, display, ROWS_LANES, &chart);
    paint_gutters(grid, display, &chart, area);
    paint_marks(grid, display, ROWS_LANES, &chart);
    return chart;
}

Chart paint_lanes(Grid *grid, const Display *display, Area area) {
    /* The lanes choose their pitch first, and the overview grows into what they leave. */
    const int lane_lines =
        area.height - LANES_EXTRA_LINES - (area.height >= TALL_OVERVIEW_FROM_LINES ? 2 : 0);
    const Chart trial = chart_layout(display, ROWS_LANES, (Area){.height = lane_lines}, MOST_PITCH);
    const int spare_lines = area.height - LANES_EXTRA_LINES - trial.plot.height - (trial.pitch > 1);
    const int overview_lines =
        trial.shown < display->rows[ROWS_LANES].ids.count
            ? 1
            : CLAMP(1 + spare_lines, 1, MIN(area.height / 10 + 1, OVERVIEW_MOST_LINES));
    Chart chart = paint_bare_lanes(grid, display,
                                   (Area){area.x, area.y + overview_lines, area.width,
                                          overview_lines > 1 ? 1 + trial.plot.height : area.height - 2});
    chart.overview_y = area.y;
    paint_overview(grid, display, (Area){chart.plot.x, area.y, chart.plot.width, overview_lines});
    const Range visible = viewport_visible(&display->viewport);
    Pen pen = pen_at(grid, chart.plot.x + chart.plot.width + 1, area.y + overview_lines - 1);
    pen_right(&pen, ROLE_FAINT, 2 * PERCENT_COLUMNS - 1,
              clock_duration(display_schedule(display)->clock, range_length(visible)).text);

    const int y = chart_footer_y(&chart, area);
    pen = pen_at(grid, area.x + 1, y);
    pen_print(&pen, ROLE_STRONG, "all");
    pen = (Pen){grid, chart.plot.x, y, chart.plot.x + chart.plot.width};
    paint_legend(&pen, display, ROWS_LANES);
    pen = pen_at(grid, chart.plot.x + chart.plot.width, y);
    paint_use(&pen, display->timeline, scope_use(display->timeline, &(Scope){visible, display->cpus, NULL}),
              ROLE_STRONG);
    return chart;
}

void paint_title(Grid *grid, const Display *display, int y, int end) {
    const Schedule *schedule = display_schedule(display);
    const Trace *trace = schedule->trace;
    grid_fill(grid, (Area){0, y, grid->width, 1}, ' ', ROLE_BAR);
    Pen pen = {grid, 0, y, MIN(end, MAX(end / 3, 12))};
    pen_print(&pen, ROLE_BAR_TITLE, " %s ", trace->name);
    pen.end = end;
    Text kind = {0};
    text_append(&kind, "%s", trace->partial ? "PARTIAL, still reading: " : "");
    explain_schedule(schedule, &kind);
    pen_print(&pen, ROLE_BAR, " %s", kind.at);
    ARRAY_FREE(&kind);
    const size_t warnings = trace->warnings.count + schedule->warnings.count;
    const Word facts[] = {
        warnings
            ? format_word("%s%s", trace->damaged ? "DAMAGED: " : "", format_plural(warnings, "warning").text)
            : format_word("%s", ""),
        schedule->source->from_knobs ? format_word("%s", "") : format_plural(schedule->lane_count, "CPU"),
        display->threads
            ? format_word("%zu of %zu threads", display->rows[ROWS_THREADS].ids.count, trace->threads.count)
            : format_plural(trace->threads.count, "thread"),
        format_word("%s instrs", format_compact((double)trace->total.instrs).text),
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (*facts[i].text && pen_fits(&pen, format_word("  %s", facts[i].text).text))
            pen_print(&pen, i == 0 ? ROLE_BAR : ROLE_BAR_SOFT, "  %s", facts[i].text);
}
