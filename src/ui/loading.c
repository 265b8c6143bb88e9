#include "ui/loading.h"

#include "trace/choices.h"
#include "ui/filters.h"
#include "ui/linking.h"
#include "ui/naming.h"
#include "ui/navigation.h"
#include "ui/schedules.h"
#include "ui/views.h"

#include <string.h>

typedef struct {
    const BrowseRequest *request;
    Trace *trace;
    Code *code; /* these two only if a schedule needs them */
    Causes *causes;
    ARRAY(Timeline *) timelines;
    size_t shown;
    bool code_is_cheap;
    Range range;
    Arrangement arrangement;
    Filter filters[ROWS_KIND_COUNT];
} Loading;

static bool add_timeline(Loading *loading, const ScheduleSpec *spec, Task *task, Error *error) {
    if (spec_needs_sync(spec) && !loading->causes &&
        !((why_no_code(loading->trace) ||
           (loading->code = code_load(loading->trace, &loading->request->code, task, error))) &&
          (loading->causes = causes_find(loading->trace, loading->code, task, error))))
        return false;
    ScheduleSpec own = *spec;
    own.sync = loading->causes ? loading->causes->sync : NULL;
    Timeline *timeline = timeline_build(loading->trace, &own, task, error);
    if (timeline)
        ARRAY_PUSH(&loading->timelines, timeline);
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
    loading->code_is_cheap = code_is_cheap(trace, &request->code);

    /* The recorded schedule is always within reach. */
    bool needs_default = request->spec_count == 0 || !why_not_recorded(trace);
    for (size_t i = 0; i < request->spec_count; i++)
        needs_default &= !request->specs[i].source || !request->specs[i].source->in_trace;
    const ScheduleSpec standard = spec_of(NULL);
    if (needs_default && !add_timeline(loading, &standard, task, error))
        return false;
    loading->shown = request->spec_count ? loading->timelines.count : 0;
    for (size_t i = 0; i < request->spec_count; i++)
        if (!add_timeline(loading, &request->specs[i], task, error))
            return false;
    const TimeBase base = time_base_of(loading->timelines.at[loading->shown]);
    return choose_range(request->from, request->to, &base, &loading->range, error);
}

static void greet(App *app) {
    const Trace *trace = app->trace;
    const Schedule *schedule = app_loaded(app)->timeline->schedule;
    if (schedule->warnings.count && !trace->damaged)
        app_warn(app, "%s", schedule->warnings.at[0]);
    else if (trace->warnings.count)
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
        for (size_t i = 0; i < loading->timelines.count; i++)
            timeline_free(loading->timelines.at[i]);
        for (size_t kind = 0; kind < ROWS_KIND_COUNT; kind++)
            filter_free(&loading->filters[kind]);
        ARRAY_FREE(&loading->timelines);
        causes_free(loading->causes);
        code_free(loading->code);
        trace_free(loading->trace);
        app->failure = error->kind == ERROR_CANCELLED ? (Error){0} : *error;
        app->quitting = true;
        return;
    }
    app->trace = loading->trace;
    app->code = loading->code;
    app->causes = loading->causes;
    app->lit = name_of(loading->arrangement.lit ? loading->arrangement.lit : "");
    forecast_set_changes(app, &app->request->changes);
    memcpy(app->filters, loading->filters, sizeof app->filters);
    app->lane_order = loading->arrangement.lane_order;
    app->thread_order = loading->arrangement.thread_order;
    app->colouring = loading->arrangement.colouring;
    app->density = loading->arrangement.dense ? DENSITY_DENSE : DENSITY_TO_FIT;
    app->axis = loading->arrangement.shared_axis ? AXIS_ABSOLUTE : AXIS_WORK;
    for (size_t i = 0; i < loading->timelines.count; i++) {
        ARRAY_PUSH(&app->schedules,
                   loaded_new(app, loading->timelines.at[i],
                              i == loading->shown ? loading->range : timeline_whole(loading->timelines.at[i]),
                              app->request->spec_count > 1));
        display_arrange(&app->schedules.at[i].display, &loading->arrangement, NULL);
    }
    ARRAY_FREE(&loading->timelines);
    app->current = loading->shown;
    app->other = app->request->spec_count > 1 ? app->current + 1 : 0;
    app->current_on_top = app->current <= app->other;
    app->knobs = knobs_of(app_loaded(app)->timeline->schedule);
    cursor_to_activity(app_display(app));
    greet(app);
    if (loading->code_is_cheap)
        naming_need(app);
    app_show(app, view_of_picture(app->request->picture));
}

void loading_start(App *app) {
    static const JobKind LOAD = {load, finish_loading};
    Loading *loading = NEW(Loading, 1);
    loading->request = app->request;
    job_start(app, &app->work, &LOAD, loading);
}
