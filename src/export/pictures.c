#include "export/pictures.h"

#include "view/reports/causes.h"
#include "view/reports/reports.h"

const char *const PICTURE_WORDS[PICTURE_COUNT + 1] = {
    [PICTURE_LANES] = "lanes", [PICTURE_THREADS] = "threads", [PICTURE_COMPARE] = "compare",
    [PICTURE_CODE] = "code",   [PICTURE_STATS] = "stats",     [PICTURE_FINDINGS] = "findings",
    [PICTURE_TRACE] = "trace", [PICTURE_LOCKS] = "locks",     [PICTURE_FORECAST] = "forecast"};

static bool fill_analysis(Page *page, const ExportJob *job) {
    enum { FINDINGS_IN_STATS = 6 };
    const ExportRequest *request = job->request;
    Analysis *analysis = analysis_in_full(request->excerpts[0].timeline, &request->excerpts[0].scope,
                                          request->causes, job->task, job->error);
    if (analysis && request->picture == PICTURE_STATS)
        report_stats(page, analysis, FINDINGS_IN_STATS);
    else if (analysis)
        report_findings(page, analysis);
    analysis_free(analysis);
    return analysis != NULL;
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
    [PICTURE_STATS] = {fill_analysis, .needs_causes = true},
    [PICTURE_FINDINGS] = {fill_analysis, .needs_causes = true},
    [PICTURE_TRACE] = {fill_trace},
    [PICTURE_LOCKS] = {fill_locks, .needs_causes = true},
    [PICTURE_FORECAST] = {fill_forecast, .needs_causes = true},
};
