#include "ui/jobs/analyses.h"

#include "store/analyses.h"
#include "ui/keys/navigation.h"
#include "ui/keys/search.h"
#include "ui/views/views.h"

typedef struct {
    Opened opened; /* a copy */
    AnalysisId id;
    void *result;
} AnalysisJob;

static bool analyse(void *payload, Task *task, Error *error) {
    AnalysisJob *job = payload;
    job->result = analysis_result(&job->opened, job->id, task, error);
    return job->result != NULL;
}

/* Unless the user has begun to look around. */
static void open_after_start_up(App *app) {
    enum { FROM_PART = 5 };
    Display *display = app_display(app);
    const Schedule *schedule = display_schedule(display);
    const InstrRanges *start_up = &app->opened->code->start_up;
    if (app->has_had_input || !viewport_is_whole(&display->viewport) || app->view->shows_pair ||
        !start_up->count)
        return;
    const Spot first = spot_of_position(schedule, start_up->at->thread, start_up->at->to);
    const Slice *earliest =
        schedule->threads[start_up->at->thread].count ? schedule->threads[start_up->at->thread].at[0] : NULL;
    if (!first.slice || first.time < schedule->length / FROM_PART || earliest->time.start > 0 ||
        scope_use(display->timeline, &(Scope){{0, first.time}}).sums.instrs > 2 * start_up->at->to)
        return;
    viewport_show(&display->viewport, (Range){first.time, schedule->length});
    cursor_to_activity(display);
    app_tell(app, "The loader's start-up, %s, is out of view; 0 shows all",
             clock_duration(schedule->clock, first.time).text);
}

/* One leads to the next, so that each result is on the screen as soon as it is there. */
static void finish_analysing(App *app, void *payload, const Error *error) {
    const AnalysisJob *job = payload;
    void (*const then)(App * app) = app->awaiting;
    if (error) {
        if (job->result)
            ANALYSES[job->id].release(job->result);
        app->code_failure = *error;
        app->awaiting = NULL;
        return;
    }
    app->opened->results[job->id] = job->result;
    app->page_view = NULL;
    causes_need(app);
    if (job->id == ANALYSIS_CODE) {
        open_after_start_up(app);
        search_resume(app);
    }
    if (then && analysis_next(app->opened, app->awaited) == ANALYSIS_COUNT) {
        app->awaiting = NULL;
        then(app);
    }
}

const Causes *causes_need(App *app) {
    static const JobKind ANALYSE = {analyse, finish_analysing};
    if (!app->opened->timing && !app->analysing.kind && !app->loading.kind &&
        app->code_failure.kind == ERROR_NONE) {
        AnalysisJob *job = NEW(AnalysisJob, 1);
        app->opened->wanted = BIT(ANALYSIS_TIMING);
        *job = (AnalysisJob){*app->opened, analysis_next(app->opened, app->opened->wanted)};
        job_start(app, &app->analysing, &ANALYSE, job);
    }
    return opened_causes(app->opened);
}

const Code *code_need(App *app) {
    causes_need(app);
    return app->opened->code;
}

bool analyses_await(App *app, AnalysisSet wanted, void (*then)(App *app)) {
    if (app->code_failure.kind == ERROR_CANCELLED)
        app->code_failure = (Error){0};
    causes_need(app);
    if (analysis_next(app->opened, wanted) == ANALYSIS_COUNT)
        return true;
    app->awaited = wanted;
    if (app->analysing.kind)
        app->awaiting = then;
    else if (app->loading.kind)
        app_warn(app, "That needs the whole trace, which is still being read");
    else
        app_report(app, &app->code_failure);
    return false;
}

static void paint_excuse(App *app, Area area, const char *lasting_reason) {
    Page page = page_new(app->grid.theme, area.width);
    page_line(&page);
    if (lasting_reason || app->code_failure.kind == ERROR_FAILED)
        page_paragraph(&page, ROLE_WARNING, lasting_reason ? lasting_reason : app->code_failure.message);
    else
        page_paragraph(
            &page, ROLE_SOFT,
            app->loading.kind ? "This needs the whole trace, which is still being read."
            : app->analysing.kind
                ? "Reading the trace a second time, for its calls and locks. The result is cached, and the other views work meanwhile."
                : "Reading the code was cancelled. Open this view again to go on.");
    grid_copy(&app->grid, area, &page, 0);
    grid_free(&page);
}

const Code *code_require(App *app, Area area) {
    if (!code_need(app))
        paint_excuse(app, area, why_no_code(app->opened->trace));
    return app->opened->code;
}

const Causes *causes_require(App *app, Area area) {
    if (!causes_need(app))
        paint_excuse(app, area, NULL);
    return opened_causes(app->opened);
}
