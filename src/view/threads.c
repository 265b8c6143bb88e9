/* The Threads picture: a row per thread, and a table beside it. */
#include "view/pictures.h"

#include "code/names/roles.h"
#include "view/legend.h"
#include "view/strip.h"

#include <inttypes.h>

enum { MOST_PITCH = 4, ROOMY_FROM_COLUMNS = 132, LEAST_PLOT_PERCENT = 55, ROLE_PART = 8 };

/* The columns of each figure; 0 for one that is left out. */
typedef struct {
    int of[THREAD_ORDER_COUNT], all;
    bool roomy;
} Widths;

/* Figures are left out from the right until the rest fit, but never the one that the rows are sorted by. */
static Widths fit_figures(ThreadOrder order, bool roomy, int room) {
    Widths widths = {.all = 1, .roomy = roomy};
    for (ThreadOrder column = THREAD_ORDER_INSTRS; column < THREAD_ORDER_COUNT; column++) {
        const TableColumn *figure = thread_order_column(column);
        widths.of[column] = 2 + MAX(figure->width + roomy, roomy ? text_columns(figure->title) : 0);
        widths.all += widths.of[column];
    }
    for (ThreadOrder column = THREAD_ORDER_COUNT - 1; column > THREAD_ORDER_INSTRS && widths.all > room;
         column--) {
        if (column != order) {
            widths.all -= widths.of[column];
            widths.of[column] = 0;
        }
    }
    return widths;
}

static bool same_process(const Thread *a, const Thread *b) {
    return a->workload == b->workload && a->history.facts.pid == b->history.facts.pid;
}

static Word process_name(const Thread *thread) {
    return format_word("pid %" PRIu64, thread->history.facts.pid);
}

/* The process column is only there if there are several. */
static void measure_gutter(const Trace *trace, int *process_columns, int *name_columns) {
    bool several = false;
    *process_columns = *name_columns = 0;
    ARRAY_EACH (thread, &trace->threads) {
        several |= !same_process(thread, trace->threads.at);
        if (thread == ARRAY_LAST(&trace->threads) || thread == trace->threads.at ||
            !same_process(thread, thread + 1)) {
            *process_columns = MAX(*process_columns, text_columns(process_name(thread).text) + 1);
            *name_columns = MAX(*name_columns, text_columns(thread_name(thread).text) + 2);
        }
    }
    *process_columns = several ? *process_columns : 0;
}

static int role_columns(const Trace *trace, const Code *code, int most) {
    int columns = 0;
    for (ThreadId id = 0; (code || trace->has_names) && id < trace->threads.count && columns < most; id++)
        if (trace->has_names ||
            (code->threads[id].role != NO_FUNCTION && code->functions.at[code->threads[id].role].has_name))
            columns = MAX(columns, text_columns(thread_caption(trace, code, id)) + 1);
    return MIN(columns, most);
}

static void paint_figures(Pen *pen, const Display *display, const Stats *stats, ThreadId id,
                          ThreadOrder order, const Widths *widths) {
    const ThreadUsage *usage = &stats->threads[id];
    const bool current = display->has_cursor && id == display->rows[ROWS_THREADS].cursor_id;
    for (ThreadOrder column = THREAD_ORDER_INSTRS; column < THREAD_ORDER_COUNT; column++) {
        const double value = thread_order_value(column, usage);
        const Word word = thread_order_text(column, usage, display_schedule(display)->clock);
        const bool estimate = column == THREAD_ORDER_INSTRS && stats->estimated && value > 0;
        const Role role = value == 0 ? ROLE_FAINT : current || column == order ? ROLE_STRONG : ROLE_TEXT;
        if (widths->of[column])
            pen_right(pen, role, widths->of[column],
                      format_word("%s%s", estimate ? "≈" : "", word.text).text);
    }
}

Chart paint_threads(Grid *grid, const Display *display, const Stats *stats, ThreadOrder order, Area area) {
    const Trace *trace = display_schedule(display)->trace;
    const RowList *rows = &display->rows[ROWS_THREADS];
    int process_columns, name_columns;
    measure_gutter(trace, &process_columns, &name_columns);
    const int left =
        1 + process_columns + name_columns + role_columns(trace, display->code, area.width / ROLE_PART);
    const Widths widths = fit_figures(order, area.width >= ROOMY_FROM_COLUMNS,
                                      area.width - left - area.width * LEAST_PLOT_PERCENT / 100);
    const int columns = MAX(area.width - left - widths.all, 10);
    Chart chart = chart_layout(display, ROWS_THREADS,
                               (Area){area.x + left, area.y + 2, columns, area.height - THREADS_EXTRA_LINES},
                               MOST_PITCH);
    chart.overview_y = area.y;
    paint_overview(grid, display, (Area){chart.plot.x, area.y, columns, 1});
    paint_ruler(grid, display, &chart, area.y + 1);
    Pen pen = pen_at(grid, chart.plot.x + columns, area.y + 1);
    for (ThreadOrder column = THREAD_ORDER_INSTRS; column < THREAD_ORDER_COUNT; column++)
        if (widths.of[column])
            pen_right(&pen, column == order ? ROLE_ACCENT : ROLE_SOFT, widths.of[column],
                      format_word("%s%s", column == order ? "▾" : "",
                                  widths.roomy ? thread_order_column(column)->title
                                               : thread_order_column(column)->brief)
                          .text);

    paint_strips(grid, display, ROWS_THREADS, &chart);
    for (size_t nth = 0; nth < chart.shown; nth++) {
        const size_t place = chart_place(&chart, nth);
        const ThreadId id = rows->ids.at[place];
        const Thread *thread = &trace->threads.at[id];
        pen =
            (Pen){grid, area.x + 1, chart_row_y(&chart, place) + chart_row_height(&chart) - 1, chart.plot.x};
        if (place < rows->pinned)
            grid_put(grid, area.x, pen.y, '*', theme_style(&grid->theme, ROLE_WARNING));
        if (process_columns &&
            (nth == 0 ||
             !same_process(thread, &trace->threads.at[rows->ids.at[chart_place(&chart, nth - 1)]])))
            pen_print(&pen, ROLE_SOFT, "%s", process_name(thread).text);
        pen.x = area.x + 1 + process_columns;
        pen_print(&pen, display->has_cursor && id == rows->cursor_id ? ROLE_ACCENT : ROLE_TEXT, "%s",
                  thread_name(thread).text);
        pen = (Pen){grid, area.x + process_columns + name_columns, pen.y, chart.plot.x - 1};
        if (pen.end - pen.x > 1)
            pen_print(&pen, ROLE_SOFT, "%s", thread_caption(trace, display->code, id));
        pen = pen_at(grid, chart.plot.x + columns, pen.y);
        if (stats)
            paint_figures(&pen, display, stats, id, order, &widths);
    }
    paint_marks(grid, display, ROWS_THREADS, &chart);

    pen = pen_at(grid, area.x + 1, chart_footer_y(&chart, area));
    if (chart.shown < rows->ids.count)
        pen_print(&pen, ROLE_WARNING, "%zu–%zu of %zu  ", chart.first + chart.pinned + 1,
                  chart.first + chart.shown, rows->ids.count);
    pen.x = MAX(pen.x, chart.plot.x);
    paint_legend(&pen, display, ROWS_THREADS);
    if (display_colouring(display) == COLOUR_BY_THREAD && pen_fits(&pen, "colours and numbers are CPUs"))
        pen_print(&pen, ROLE_FAINT, "colours and numbers are CPUs");
    return chart;
}
