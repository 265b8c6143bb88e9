#include "ui/jobs/loading.h"

#include "trace/choices.h"
#include "ui/jobs/analyses.h"
#include "ui/keys/filters.h"
#include "ui/keys/links.h"
#include "ui/keys/navigation.h"
#include "ui/keys/notes.h"
#include "ui/keys/schedules.h"
#include "ui/views/views.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Something to show: all that was asked for, or a part of the trace on its default schedule. */
typedef struct {
    Opened sides[SIDES];
    Difference *difference;
    ARRAY(Timeline *) timelines;
    size_t shown;
    bool code_is_cheap;
} LoadResult;

typedef struct {
    const BrowseRequest *request;
    LoadResult whole;
    _Atomic(LoadResult *) part; /* the latest that the screen's thread has not taken */
    const Task *task;
    int wake_descriptor;
} Loading;

static void result_free(LoadResult *result) {
    ARRAY_EACH (timeline, &result->timelines)
        timeline_free(*timeline);
    ARRAY_FREE(&result->timelines);
    difference_free(result->difference);
    opened_free(&result->sides[BEFORE]);
    opened_free(&result->sides[AFTER]);
}

static void drop_part(LoadResult *part) {
    if (part)
        result_free(part);
    free(part);
}

/* On the job's threads */

static bool add_schedule(LoadResult *result, ScheduleSpec spec, Task *task, Error *error) {
    spec = result->difference ? spec_for_both(result->difference, spec) : spec;
    for (Opened *side = result->sides; side < result->sides + SIDES && side->trace; side++) {
        Timeline *timeline = opened_schedule(side, &spec, task, error);
        if (!timeline)
            return false;
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): it holds pointers */
        ARRAY_PUSH(&result->timelines, timeline);
    }
    return true;
}

static void send_part(void *context, Trace *trace) {
    Loading *loading = context;
    LoadResult *part = NEW(LoadResult, 1);
    Task task = {.workers = 1, .parent = loading->task};
    part->sides[BEFORE] = (Opened){loading->request->sources[BEFORE], trace};
    if (add_schedule(part, spec_of(NULL), &task, &(Error){0}))
        part = atomic_exchange(&loading->part, part);
    drop_part(part);
    (void)!write(loading->wake_descriptor, "", 1);
}

static bool load_second(LoadResult *whole, const BrowseRequest *request, Task *task, Error *error) {
    Opened *before = &whole->sides[BEFORE], *after = &whole->sides[AFTER];
    if (!opened_load(after, &request->sources[AFTER], task, error) ||
        !opened_need(before, BIT(ANALYSIS_TIMING), task, error) ||
        !opened_need(after, BIT(ANALYSIS_TIMING), task, error))
        return false;
    whole->difference = difference_new(opened_causes(before), opened_causes(after), after->trace);
    return true;
}

/* The recorded schedule is always within reach, and so are those that a bundle keeps. */
static bool add_schedules(LoadResult *whole, const BrowseRequest *request, Task *task, Error *error) {
    bool needs_default = request->spec_count == 0 || !why_not_recorded(whole->sides[BEFORE].trace);
    for (size_t i = 0; i < request->spec_count; i++)
        needs_default &= !request->specs[i].source || !request->specs[i].source->in_trace;
    if (needs_default && !add_schedule(whole, spec_of(NULL), task, error))
        return false;
    whole->shown = request->spec_count ? whole->timelines.count : 0;
    for (size_t i = 0; i < request->spec_count; i++)
        if (!add_schedule(whole, request->specs[i], task, error))
            return false;
    for (size_t i = 0; !whole->difference && i < whole->sides[BEFORE].kept.count; i++) {
        const char *name = whole->sides[BEFORE].kept.at[i].name;
        bool is_there = false;
        ScheduleSpec spec;
        ARRAY_EACH (timeline, &whole->timelines)
            is_there |= strcmp((*timeline)->schedule->name, name) == 0;
        if (!is_there && !(spec_parse(name, &spec, error) && add_schedule(whole, spec, task, error)))
            return false;
    }
    return true;
}

static bool load(void *payload, Task *task, Error *error) {
    Loading *loading = payload;
    const BrowseRequest *request = loading->request;
    LoadResult *whole = &loading->whole;
    const bool has_second = request->sources[AFTER].trace.path_count > 0;
    Source source = request->sources[BEFORE];
    source.trace.show_partial = has_second ? NULL : send_part;
    source.trace.context = loading;
    loading->task = task;
    if (!opened_load(&whole->sides[BEFORE], &source, task, error) ||
        (has_second && !load_second(whole, request, task, error)))
        return false;
    whole->code_is_cheap =
        !whole->sides[BEFORE].causes && code_is_cheap(whole->sides[BEFORE].trace, source.trace.cache_folder);
    return add_schedules(whole, request, task, error);
}

/* On the screen's thread */

/* What the user has done with a part, in terms that hold for the next. */
typedef struct {
    Range zoomed; /* empty if all was visible */
    Time cursor_time;
    uint32_t cursor_cpu;
    bool rescheduled;
    char *lists[ROWS_KIND_COUNT];
} Place;

static Place leave_part(App *app) {
    const Display *display = app_display(app);
    const Schedule *schedule = display_schedule(display);
    const Range visible = viewport_visible(&display->viewport);
    Place place = {
        range_length(visible) < schedule->length && !app->current ? visible : (Range){0},
        display->cursor_time, schedule->lanes[display->rows[ROWS_LANES].cursor_id].cpu,
        app->current || app->work.kind ||
            (schedule->source->from_knobs && schedule->lane_count != default_core_count(schedule->trace))};
    for (size_t kind = 0; kind < ROWS_KIND_COUNT; kind++) {
        place.lists[kind] = app->filters[kind].list;
        app->filters[kind].list = NULL;
    }
    return place;
}

static void take_place(App *app, const Place *place) {
    Display *display = app_display(app);
    if (range_length(place->zoomed))
        viewport_show(&display->viewport, place->zoomed);
    for (uint32_t lane = 0; lane < display_schedule(display)->lane_count; lane++)
        if (display_schedule(display)->lanes[lane].cpu == place->cursor_cpu)
            display->rows[ROWS_LANES].cursor_id = lane;
    cursor_to_time(app, place->cursor_time);
}

static void take_settings(App *app) {
    const Arrangement *arrangement = &app->request->shown->arrangement;
    app->lit = name_of(arrangement->lit ? arrangement->lit : "");
    app->lane_order = arrangement->lane_order;
    app->thread_order = arrangement->thread_order;
    app->colouring = arrangement->colouring;
    app->density = arrangement->dense ? DENSITY_DENSE : DENSITY_TO_FIT;
    app->axis =
        arrangement->shared_axis || app->request->sources[AFTER].trace.path_count ? AXIS_ABSOLUTE : AXIS_WORK;
    forecast_set_changes(app, &app->request->shown->changes);
}

/* What the command line names in the trace. A part may not have it yet, which is no failure. */
static bool take_choices(App *app, const Place *place, Arrangement *arrangement, Error *error) {
    const BrowseRequest *request = app->request;
    const Trace *trace = app->opened->trace;
    const char *const lists[ROWS_KIND_COUNT] = {request->shown->cpus, request->shown->threads};
    bool *pins[ROWS_KIND_COUNT] = {0};
    bool ok = choose_followed(trace, request->follow, &arrangement->followed, error) &&
              choose_pins(trace, request->shown->pins, pins, error);
    for (RowsKind kind = 0; kind < ROWS_KIND_COUNT; kind++) {
        filter_take(app, &app->pins[kind], kind, pins[kind]);
        ok = ok && filter_set(app, &app->filters[kind], kind, lists[kind], error);
        if (place->lists[kind])
            filter_set(app, &app->filters[kind], kind, place->lists[kind], &(Error){0});
    }
    return ok || trace->partial;
}

static void take_schedules(App *app, LoadResult *result, const Arrangement *arrangement, Range range) {
    const bool keeps = app->request->spec_count > 1 || app->opened->kept.count;
    for (size_t i = 0; i < result->timelines.count; i++) {
        Timeline *timeline = result->timelines.at[i];
        ARRAY_PUSH(&app->schedules,
                   loaded_new(app, timeline, i == result->shown ? range : timeline_whole(timeline), keeps));
        display_arrange(&app->schedules.at[i].display, arrangement, NULL);
        filters_apply(app, &app->schedules.at[i].display);
    }
    ARRAY_FREE(&result->timelines);
    app->current = result->shown;
    app->other =
        app->difference || (app->request->spec_count > 1 && app->schedules.count > 1) ? app->current + 1 : 0;
    app->current_on_top = app->current <= app->other;
    app->knobs = knobs_of(app_loaded(app)->timeline->schedule);
    cursor_to_activity(app_display(app));
}

static bool take_result(App *app, LoadResult *result, Error *error) {
    const bool is_first = !app->opened->trace;
    const Place place = is_first ? (Place){0} : leave_part(app);
    const Knobs knobs = app->knobs;
    app_drop_traces(app);
    memcpy(app->sides, result->sides, sizeof app->sides);
    app->difference = result->difference;
    if (is_first)
        take_settings(app);
    Arrangement arrangement = app->request->shown->arrangement;
    const Timeline *shown = result->timelines.at[result->shown];
    const TimeBase base = time_base_of(shown);
    Range range = timeline_whole(shown);
    const bool ok = take_choices(app, &place, &arrangement, error) &&
                    (app->opened->trace->partial ||
                     choose_range(app->request->from, app->request->to, &base, &range, error));
    take_schedules(app, result, &arrangement, ok ? range : timeline_whole(shown));
    if (!is_first && app->current == 0 && range_equal(range, timeline_whole(shown)))
        take_place(app, &place);
    if (place.rescheduled && !app->view->shows_pair)
        schedules_change_knobs(app, &knobs);
    const View *view = is_first ? view_of_picture(app->request->shown->picture) : app->view;
    if (app->pictured->shows_pair) /* it may have to wait for a second schedule */
        app->view = app->tab = app->pictured = VIEWS[0];
    app_show(app, view);
    free(place.lists[ROWS_LANES]);
    free(place.lists[ROWS_THREADS]);
    return ok;
}

static void greet(App *app) {
    const Trace *trace = app->opened->trace;
    const Schedule *schedule = app_loaded(app)->timeline->schedule;
    if (schedule->warnings.count && !trace->damaged)
        app_warn(app, "%s", schedule->warnings.at[0]);
    else if (trace->damaged)
        app_warn(app, "Part of the trace was unreadable; 7 shows which");
    else if (trace->warnings.count)
        app_warn(app, "%s; 7 shows %s", format_plural(trace->warnings.count, "warning").text,
                 trace->warnings.count == 1 ? "it" : "them");
    else if (app->difference && app->sides[AFTER].trace->warnings.count)
        app_warn(app, "B: %s", app->sides[AFTER].trace->warnings.at[0].message);
    else if (why_not_recorded(trace) && app->request->spec_count == 0)
        app_tell(app, "A synthetic schedule: %s", why_not_recorded(trace));
}

static void finish_loading(App *app, void *payload, const Error *error) {
    Loading *loading = payload;
    drop_part(atomic_exchange(&loading->part, NULL));
    if (error) {
        result_free(&loading->whole);
        app->failure = error->kind == ERROR_CANCELLED ? (Error){0} : *error;
    }
    if (error || !take_result(app, &loading->whole, &app->failure)) {
        app->quitting = true;
        return;
    }
    notes_refresh(app);
    greet(app);
    if (loading->whole.code_is_cheap)
        code_need(app);
}

void loading_start(App *app) {
    static const JobKind LOAD = {load, finish_loading};
    Loading *loading = NEW(Loading, 1);
    loading->request = app->request;
    loading->wake_descriptor = app->wake_pipe[1];
    job_start(app, &app->loading, &LOAD, loading);
}

/* A part waits while the user is in the middle of something. */
void loading_collect(App *app) {
    if (job_collect(app, &app->loading) || !app->loading.kind || app->prompt.answer || app->work.kind ||
        app->marking || app->dragging || (app->opened->trace && !app->view->has_tab))
        return;
    LoadResult *part = atomic_exchange(&((Loading *)app->loading.payload)->part, NULL);
    if (part)
        take_result(app, part, &(Error){0});
    free(part);
}
