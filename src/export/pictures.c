#include "export/pictures.h"

#include "view/phases.h"
#include "view/pictures.h"
#include "view/reports/causes.h"
#include "view/reports/interval_rows.h"
#include "view/reports/reports.h"

const char *const PICTURE_WORDS[PICTURE_COUNT + 1] = {
    [PICTURE_LANES] = "lanes", [PICTURE_THREADS] = "threads",   [PICTURE_COMPARE] = "compare",
    [PICTURE_CODE] = "code",   [PICTURE_STATS] = "stats",       [PICTURE_INTERVALS] = "intervals",
    [PICTURE_NOTES] = "notes", [PICTURE_FINDINGS] = "findings", [PICTURE_TRACE] = "trace",
    [PICTURE_LOCKS] = "locks", [PICTURE_FORECAST] = "forecast"};

static bool fill_summary(Page *page, const ExportJob *job) {
    enum { FINDINGS_IN_STATS = 6 };
    const ExportRequest *request = job->request;
    Summary *summary = summary_in_full(request->excerpts[0].timeline, &request->excerpts[0].scope,
                                       request->causes, job->task, job->error);
    if (summary && request->picture == PICTURE_STATS)
        report_stats(page, summary, FINDINGS_IN_STATS);
    else if (summary)
        report_findings(page, summary);
    summary_free(summary);
    return summary != NULL;
}

static bool fill_trace(Page *page, const ExportJob *job) {
    report_trace(page, request_trace(job->request), true);
    return true;
}

static bool fill_locks(Page *page, const ExportJob *job) {
    enum { LOCKS_LISTED = 30 };
    const Excerpt *excerpt = &job->request->excerpts[0];
    report_locks(page, job->request->causes, excerpt->timeline, &excerpt->scope, LOCKS_LISTED);
    return true;
}

static bool fill_notes(Page *page, const ExportJob *job) {
    report_notes(page, job->request->excerpts[0].timeline->schedule,
                 job->request->notes ? job->request->notes : &(Notes){0});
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
    return picture->table &&
           (picture->regions = regions_find(timeline, &(Scope){timeline_whole(timeline)}, job->request->code,
                                            USUAL_REGIONS, size, job->task, job->error));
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
    Text line = {0};
    for (size_t i = 0; i <= table->rows.count; i++) {
        Pen pen = page_line(page);
        line.count = 0;
        interval_row(&line, excerpt->timeline->schedule->trace, &table->request,
                     excerpt->timeline->schedule->clock, i ? &table->rows.at[i - 1] : NULL);
        pen_print(&pen, i ? ROLE_TEXT : ROLE_SOFT, "%s", line.at);
    }
    ARRAY_FREE(&line);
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
    *made = request->forecast ? NULL
                              : forecast_in_full(request->causes, &request->changes, job->task, job->error);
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

const Picture PICTURES[PICTURE_COUNT] = {
    [PICTURE_CODE] = {.needs_code = true},
    [PICTURE_STATS] = {fill_summary, .needs_causes = true},
    [PICTURE_FINDINGS] = {fill_summary, .needs_causes = true},
    [PICTURE_INTERVALS] = {fill_intervals, .needs_causes = true},
    [PICTURE_TRACE] = {fill_trace},
    [PICTURE_NOTES] = {fill_notes},
    [PICTURE_LOCKS] = {fill_locks, .needs_causes = true},
    [PICTURE_FORECAST] = {fill_forecast, .needs_causes = true},
};
