#include "ui/loading.h"

#include "ui/filters.h"
#include "ui/navigation.h"
#include "ui/schedules.h"
#include "view/choices.h"

#include <string.h>

typedef struct {
    const BrowseRequest *request;
    Trace *trace;
    Timeline *timelines[SCHEDULES_MAX];
    size_t count, shown;
    Range range;
    Arrangement arrangement;
    Filter filters[ROWS_KIND_COUNT];
} Loading;

static bool add_timeline(Loading *loading, const ScheduleSpec *spec, Task *task, Error *error) {
    Timeline *timeline = timeline_build(loading->trace, spec, task, error);
    if (timeline)
        loading->timelines[loading->count++] = timeline;
    return timeline != NULL;
}

static bool load(void *payload, Task *task, Error *error) {
    Loading *loading = payload;
    const BrowseRequest *request = loading->request;
    const Trace *trace = loading->trace = trace_load(&request->source, task, error);
    loading->arrangement = request->arrangement;
    if (!trace || !choose_followed(trace, request->follow, &loading->arrangement.followed, error) ||
        !filter_set(&loading->filters[ROWS_LANES], ROWS_LANES, trace, request->cpus, error) ||
        !filter_set(&loading->filters[ROWS_THREADS], ROWS_THREADS, trace, request->threads, error))
        return false;
    /* The recorded schedule is always within reach. */
    bool needs_default = request->spec_count == 0 || !why_not_recorded(trace);
    for (size_t i = 0; i < request->spec_count; i++)
        needs_default &= request->specs[i].kind != SPEC_RECORDED;
    const ScheduleSpec standard = spec_of_kind(SPEC_DEFAULT);
    if (needs_default && !add_timeline(loading, &standard, task, error))
        return false;
    loading->shown = request->spec_count ? loading->count : 0;
    for (size_t i = 0; i < request->spec_count; i++)
        if (!add_timeline(loading, &request->specs[i], task, error))
            return false;
    const Schedule *shown = loading->timelines[loading->shown]->schedule;
    return choose_range(request->from, request->to, trace, shown->clock, shown->length, &loading->range,
                        error);
}

static void greet(App *app) {
    const Trace *trace = app->trace;
    if (trace->warnings.count)
        app_warn(app, "%s; 7 shows %s",
                 trace->damaged ? "Part of the trace was unreadable"
                                : format_plural(trace->warnings.count, "warning").text,
                 trace->damaged               ? "which"
                 : trace->warnings.count == 1 ? "it"
                                              : "them");
    else if (why_not_recorded(trace) && app->request->spec_count == 0)
        app_tell(app, "A synthetic schedule: %s", why_not_recorded(trace));
}

static void finish_loading(App *app, void *payload, const Error *error) {
    Loading *loading = payload;
    if (error) {
        for (size_t i = 0; i < loading->count; i++)
            timeline_free(loading->timelines[i]);
        for (size_t kind = 0; kind < ROWS_KIND_COUNT; kind++)
            filter_free(&loading->filters[kind]);
        trace_free(loading->trace);
        app->failure = error->kind == ERROR_CANCELLED ? (Error){0} : *error;
        app->quitting = true;
        return;
    }
    app->trace = loading->trace;
    memcpy(app->filters, loading->filters, sizeof app->filters);
    app->lane_order = loading->arrangement.lane_order;
    app->thread_order = loading->arrangement.thread_order;
    app->density = loading->arrangement.dense ? DENSITY_DENSE : DENSITY_TO_FIT;
    app->axis = loading->arrangement.shared_axis ? AXIS_ABSOLUTE : AXIS_WORK;
    for (size_t i = 0; i < loading->count; i++) {
        app->schedules[i] =
            loaded_new(app, loading->timelines[i],
                       i == loading->shown ? loading->range : timeline_whole(loading->timelines[i]),
                       app->request->spec_count > 1);
        display_arrange(&app->schedules[i].display, &loading->arrangement, NULL);
    }
    app->schedule_count = loading->count;
    app->current = loading->shown;
    app->other = app->request->spec_count > 1 ? app->current + 1 : 0;
    app->current_on_top = app->current <= app->other;
    app->knobs = knobs_of(app_loaded(app)->timeline->schedule);
    cursor_to_activity(app_display(app));
    greet(app);
    app_show(app, (ViewId)app->request->picture);
}

void loading_start(App *app) {
    static const JobKind LOAD = {load, finish_loading};
    Loading *loading = NEW(Loading, 1);
    loading->request = app->request;
    job_start(app, &app->work, &LOAD, loading);
}
