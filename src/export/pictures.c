#include "export/pictures.h"

#include "export/layout.h"
#include "export/svg/figure.h"
#include "model/tables/tables.h"
#include "view/phases.h"
#include "view/pictures.h"
#include "view/reports/causes.h"
#include "view/reports/difference.h"
#include "view/reports/memory.h"
#include "view/reports/profile.h"
#include "view/reports/reports.h"
#include "view/table.h"

/* Charts of lanes: the screen's own, on a page tall enough for every row */

typedef void ChartPainter(Page *page, const ExportRequest *request, const PictureLayout *layout);

static bool fill_chart(Page *page, const ExportJob *job, ChartPainter *paint) {
    PictureLayout layout;
    const bool ok = layout_set(&layout, job->request, job->task, job->error);
    if (ok) {
        grid_grow(page, 1);
        paint_title(page, &layout.displays[0], 0, page->width);
        paint(page, job->request, &layout);
    }
    layout_free(&layout);
    return ok;
}

static Area add_lines(Page *page, int lines) {
    const Area area = {0, page->height, page->width, lines};
    grid_grow(page, page->height + lines);
    return area;
}

static int lane_lines(const Display *display) {
    const int lanes = (int)display->rows[ROWS_LANES].ids.count;
    return display->dense ? (lanes + 1) / 2 : lanes;
}

static void add_lanes(Page *page, const ExportRequest *request, const PictureLayout *layout) {
    (void)request;
    paint_lanes(page, layout->displays, add_lines(page, lane_lines(layout->displays) + LANES_EXTRA_LINES));
}

static void add_threads(Page *page, const ExportRequest *request, const PictureLayout *layout) {
    const Area area =
        add_lines(page, (int)layout->displays->rows[ROWS_THREADS].ids.count + THREADS_EXTRA_LINES);
    paint_threads(page, layout->displays, layout->summaries[0]->stats, request->arrangement.thread_order,
                  area);
}

static void add_pair(Page *page, const ExportRequest *request, const PictureLayout *layout) {
    (void)request;
    const Display *const displays[] = {&layout->displays[0], &layout->displays[1]};
    const Summary *const summaries[] = {layout->summaries[0], layout->summaries[1]};
    Chart charts[2];
    const Area area = add_lines(page, compare_lines(page, displays, summaries));
    page->height = paint_compare(page, displays, summaries, area, charts);
    page->cells.count = (size_t)page->width * (size_t)page->height;
}

static void add_code(Page *page, const ExportRequest *request, const PictureLayout *layout) {
    enum { MOST_LEVELS = 60, FUNCTIONS_LISTED = 20 };
    Display lanes = layout->displays[0];
    lanes.followed = NO_THREAD; /* it chooses the flame chart's thread, and dims nothing */
    const Chart chart = paint_bare_lanes(page, &lanes, add_lines(page, 1 + lane_lines(&lanes)));
    paint_flame(page, &layout->displays[0], &chart, (Area){0, page->height + 1, page->width, MOST_LEVELS});
    page_line(page);
    if (request->difference)
        report_changes(page, request->difference, &request->difference->functions, "Difference in profile",
                       FUNCTIONS_LISTED);
    else
        report_profile(page, layout->profile, FUNCTIONS_LISTED);
}

static bool fill_lanes(Page *page, const ExportJob *job) {
    return fill_chart(page, job, add_lanes);
}

static bool fill_threads(Page *page, const ExportJob *job) {
    return fill_chart(page, job, add_threads);
}

static bool fill_compare(Page *page, const ExportJob *job) {
    return fill_chart(page, job, add_pair);
}

static bool fill_code(Page *page, const ExportJob *job) {
    return fill_chart(page, job, add_code);
}

/* Reports */

static Summary *summary_of(const ExportJob *job) {
    const ExportRequest *request = job->request;
    return summary_in_full(request->excerpts[0].timeline, &request->excerpts[0].scope,
                           opened_causes(&request->opened), job->task, job->error);
}

static bool fill_stats(Page *page, const ExportJob *job) {
    enum { FINDINGS_LISTED = 6 };
    Summary *summary = summary_of(job);
    if (summary)
        report_stats(page, summary, FINDINGS_LISTED);
    summary_free(summary);
    return summary != NULL;
}

static bool fill_findings(Page *page, const ExportJob *job) {
    Summary *summary = summary_of(job);
    if (summary)
        report_findings(page, summary);
    summary_free(summary);
    return summary != NULL;
}

static bool fill_trace(Page *page, const ExportJob *job) {
    report_trace(page, request_trace(job->request));
    return true;
}

static bool fill_locks(Page *page, const ExportJob *job) {

    const Excerpt *excerpt = &job->request->excerpts[0];
    report_locks(page, job->request->opened.causes, excerpt->timeline, &excerpt->scope, true);
    return true;
}

static bool fill_memory(Page *page, const ExportJob *job) {
    const Opened *opened = &job->request->opened;
    const Excerpt *excerpt = &job->request->excerpts[0];
    const Misses *kept = opened->trace->bundle_of ? opened->wide_run->misses : NULL;
    Misses *own =
        kept ? NULL
             : misses_of_scope(&(MissRequest){excerpt->timeline, opened_machine(opened), opened->code, true},
                               &excerpt->scope, job->task, job->error);
    if (kept || own)
        report_memory(page, kept ? kept : own, MEMORY_PART_COUNT);
    misses_free(own);
    return kept || own;
}

static bool fill_notes(Page *page, const ExportJob *job) {
    const Excerpt *excerpt = &job->request->excerpts[0];
    report_notes(page, excerpt->timeline, &excerpt->scope, &job->request->opened.notes);
    return true;
}

bool interval_picture_make(IntervalPicture *picture, const ExportJob *job) {
    const Timeline *timeline = job->request->excerpts[0].timeline;
    IntervalRequest request = job->request->intervals;
    const uint64_t size = request.size && request.kind == INTERVALS_BY_INSTRS && !request.per_thread
                              ? request.size
                              : usual_region_size(timeline->schedule->instrs);
    request.scope = job->request->excerpts[0].scope;
    request = interval_request_sized(timeline, request);
    *picture = (IntervalPicture){interval_table_new(timeline, &request, job->task, job->error)};
    const RegionRequest regions = opened_regions(&job->request->opened, timeline, size);
    return picture->table && (picture->regions = regions_find(&regions, job->task, job->error));
}

void interval_picture_free(IntervalPicture *picture) {
    interval_table_free(picture->table);
    regions_free(picture->regions);
}

static void paint_intervals(Page *page, const Excerpt *excerpt, const IntervalPicture *picture) {
    enum { LINES_PER_CHART = 2 };
    const IntervalTable *table = picture->table;
    Display display = display_new(excerpt->timeline, &excerpt->scope);
    const int lanes = (int)display.rows[ROWS_LANES].ids.count,
              chart_lines = LINES_PER_CHART * series_count(&table->request);
    grid_grow(page, lanes + 5 + chart_lines);
    paint_title(page, &display, 0, page->width);
    const Area plot = paint_bare_lanes(page, &display, (Area){0, 1, page->width, 1 + lanes}).plot;
    paint_phases(page, picture->regions, &display.viewport, (Area){plot.x, lanes + 2, plot.width, 2});
    pen_print(&(Pen){page, 1, lanes + 4, page->width}, ROLE_HEADING, "%s",
              interval_table_caption(table).text);
    paint_interval_charts(page, &display, &table->request, &table->rows, 0,
                          (Area){plot.x, lanes + 5, plot.width, chart_lines});
    report_table(page, interval_table_rows(table, 0, table->rows.count), table->rows.count);
    display_free(&display);
}

static bool fill_intervals(Page *page, const ExportJob *job) {
    IntervalPicture picture;
    const bool ok = interval_picture_make(&picture, job);
    if (ok)
        paint_intervals(page, &job->request->excerpts[0], &picture);
    interval_picture_free(&picture);
    return ok;
}

const Forecast *job_forecast(const ExportJob *job, Forecast **made) {
    const ExportRequest *request = job->request;
    *made = request->forecast
                ? NULL
                : forecast_in_full(opened_causes(&request->opened), &request->changes, job->task, job->error);
    return request->forecast ? request->forecast : *made;
}

static bool fill_forecast(Page *page, const ExportJob *job) {
    Forecast *made;
    const Forecast *forecast = job_forecast(job, &made);
    if (forecast)
        (made ? report_forecast : report_sweep)(page, forecast);
    forecast_free(made);
    return forecast != NULL;
}

enum {
    AS_A_CHART = TAKES_EXCERPT | TAKES_ARRANGEMENT | TAKES_FIGURE_STYLE,
    AS_LANES = AS_A_CHART | TAKES_DENSE,
};

const Picture PICTURES[PICTURE_COUNT] = {
    [PICTURE_LANES] = {"lanes", AS_LANES, 0, fill_lanes, draw_lanes_figure},
    [PICTURE_THREADS] = {"threads", AS_A_CHART, 0, fill_threads, draw_lanes_figure, .has_figures = true},
    [PICTURE_COMPARE] = {"compare", AS_LANES | TAKES_TWO_SCHEDULES | TAKES_TWO_TRACES | TAKES_SHARED_AXIS, 0,
                         fill_compare, draw_lanes_figure, .has_figures = true},
    [PICTURE_CODE] = {"code", AS_LANES | TAKES_TWO_TRACES, BIT(ANALYSIS_CODE), fill_code, draw_lanes_figure,
                      .needs_code = true},
    [PICTURE_STATS] = {"stats", TAKES_EXCERPT, BIT(ANALYSIS_TIMING), fill_stats, draw_text_figure},
    [PICTURE_INTERVALS] = {"intervals", TAKES_EXCERPT | TAKES_INTERVALS | TAKES_TITLE | TAKES_HEIGHT,
                           BIT(ANALYSIS_SYNC), fill_intervals, draw_intervals_figure},
    [PICTURE_FINDINGS] = {"findings", TAKES_EXCERPT, BIT(ANALYSIS_TIMING), fill_findings, draw_text_figure},
    [PICTURE_TRACE] = {"trace", 0, 0, fill_trace, draw_text_figure},
    [PICTURE_LOCKS] = {"locks", TAKES_EXCERPT, BIT(ANALYSIS_CAUSES), fill_locks, draw_text_figure},
    [PICTURE_MEMORY] = {"memory", TAKES_EXCERPT, BIT(ANALYSIS_CODE), fill_memory, draw_text_figure},
    [PICTURE_FORECAST] = {"forecast", TAKES_WHAT_IF | TAKES_FIGURE_STYLE, BIT(ANALYSIS_TIMING), fill_forecast,
                          draw_forecast_figure},
    [PICTURE_NOTES] = {"notes", TAKES_EXCERPT, 0, fill_notes, draw_text_figure},
};
