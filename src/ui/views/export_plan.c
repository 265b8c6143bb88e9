#include "ui/views/export_plan.h"

#include "ui/jobs/analyses.h"
#include "ui/keys/filters.h"
#include "ui/views/views.h"
#include "view/flame.h"

typedef struct {
    App *app;
    const View *view;
    const Display *displays[2];
    int side; /* of the first */
    ExportRequest *request;
    ExportPlan *plan;
} Planner;

/* NULL for none, or an empty one. */
static const char *own_copy(const Planner *planner, const char *text) {
    if (!text || !*text)
        return NULL;
    ARRAY_PUSH(&planner->plan->words, memory_format("%s", text));
    return *ARRAY_LAST(&planner->plan->words);
}

/* A bundle takes those that are kept, and the one on the screen. */
static void plan_kept(const Planner *planner) {
    const App *app = planner->app;
    ARRAY_EACH (loaded, &app->schedules) {
        const Schedule *schedule = loaded->timeline->schedule;
        if (app_side_of(app, &loaded->display) == planner->side && !schedule->source->in_trace &&
            (loaded->kept || &loaded->display == planner->displays[0]))
            ARRAY_PUSH(&planner->request->kept, memory_format("%s", schedule->name));
    }
}

/* With two traces, the threads may have been named in the other. */
static void plan_scopes(const Planner *planner) {
    ExportRequest *request = planner->request;
    const Filter *filters = planner->app->filters;
    for (size_t i = 0; i < MIN(request->excerpt_count, COUNT_OF(request->excerpts)); i++) {
        const Display *display = planner->displays[i];
        const Range shown =
            request->picture == PICTURE_MEMORY ? display->selection : display_scope(display).range;
        /* On a shared axis, the shorter schedule may be over before the range begins. */
        const Range range = range_length(shown) ? shown : timeline_whole(display->timeline);
        request->excerpts[i].scope =
            (Scope){range_as_written(display->timeline, range), display->cpus, display->threads};
    }
    Text labels = {0};
    if (planner->app->difference)
        filter_list_rows(planner->app, &filters[ROWS_THREADS], ROWS_THREADS, planner->side, &labels);
    request->cpus = own_copy(planner, filters[ROWS_LANES].list);
    request->threads = own_copy(
        planner, filters[ROWS_THREADS].list && labels.count ? labels.at : filters[ROWS_THREADS].list);
    ARRAY_FREE(&labels);
}

static void plan_arrangement(const Planner *planner) {
    const App *app = planner->app;
    const Display *display = planner->displays[0];
    ExportRequest *request = planner->request;
    const bool threads = request->picture == PICTURE_THREADS;
    const bool shared_axis = request_takes(request) & TAKES_SHARED_AXIS && app->axis == AXIS_ABSOLUTE;
    const ThreadId followed = request->picture == PICTURE_CODE ? flame_thread(display) : display->followed;
    request->arrangement = (Arrangement){
        .lane_order = threads ? LANE_ORDER_NUMBER : app->lane_order,
        .thread_order = threads ? app->thread_order : THREAD_ORDER_PROCESS,
        .followed = followed == NO_THREAD ? NULL : &display_schedule(display)->trace->threads.at[followed],
        .lit = own_copy(planner, app->lit.text),
        .colouring = app->colouring,
        .dense = request_takes(request) & TAKES_DENSE && display->dense &&
                 (request->excerpt_count == 1 || planner->displays[1]->dense),
        .collapse_gaps = display->viewport.gaps && !shared_axis,
        .marks_spinning = display_has_spins(display) ||
                          (request->excerpt_count == 2 && display_has_spins(planner->displays[1])),
        .shared_axis = shared_axis,
    };
    Text pins = {0};
    for (RowsKind kind = 0; kind < ROWS_KIND_COUNT; kind++) {
        request->arrangement.pins[kind] = app->pins[kind].chosen[planner->side];
        filter_list_rows(app, &app->pins[kind], kind, planner->side, &pins);
    }
    request->pins = own_copy(planner, text_string(&pins));
    ARRAY_FREE(&pins);
}

static void plan_changes(const Planner *planner) {
    const Changes changes = forecast_changes(planner->app);
    ARRAY_EACH (name, &changes.without_locks)
        ARRAY_PUSH(&planner->request->changes.without_locks, own_copy(planner, *name));
    ARRAY_EACH (speedup, &changes.faster)
        ARRAY_PUSH(&planner->request->changes.faster, own_copy(planner, *speedup));
    ARRAY_EACH (name, &changes.padded)
        ARRAY_PUSH(&planner->request->changes.padded, own_copy(planner, *name));
}

static Opened copy_of(const Opened *opened) {
    Opened copy = *opened;
    copy.notes = notes_copy(&opened->notes);
    return copy;
}

/* The difference in profile goes with the first trace's flame chart. */
static void choose_displays(Planner *planner) {
    const App *app = planner->app;
    ExportRequest *request = planner->request;
    const Settings takes = request->format->takes;
    const bool follows_view = takes & TAKES_VIEW;
    const bool comparing = (follows_view ? planner->view : app->pictured)->shows_pair &&
                           !request->format->fills_folder &&
                           takes & (app->difference ? TAKES_TWO_TRACES : TAKES_TWO_SCHEDULES);
    const bool differs =
        app->difference &&
        (comparing || (follows_view && planner->view->picture == PICTURE_CODE && code_shows_difference(app)));
    const bool own_first = !(comparing || differs) || app->current_on_top;
    planner->displays[!own_first] = &app->schedules.at[app->current].display;
    planner->displays[own_first] = &app->schedules.at[app->other].display;
    planner->side = app_side_of(app, planner->displays[0]);

    request->opened = copy_of(&app->sides[planner->side]);
    request->against = copy_of(&app->sides[!planner->side]);
    request->difference = differs ? app->difference : NULL;
    request->picture = follows_view ? planner->view->picture : comparing ? PICTURE_COMPARE : PICTURE_LANES;
    request->excerpt_count = comparing ? 2 : 1;
    for (size_t i = 0; i < request->excerpt_count; i++)
        request->excerpts[i] =
            (Excerpt){planner->displays[i]->timeline, {timeline_whole(planner->displays[i]->timeline)}};
}

void export_plan(ExportPlan *plan, App *app, const View *view, const Grid *screen, const ExportFormat *format,
                 const char *path) {
    *plan = (ExportPlan){{format, path,
                          .theme = {COLOURS_256, format->in_cells ? app->grid.theme.light : format->for_paper,
                                    app->grid.theme.ascii}}};
    ExportRequest *request = &plan->request;
    Planner planner = {app, view, .request = request, .plan = plan};
    choose_displays(&planner);
    request->width = format->in_cells ? app->grid.width : 0;
    if (format->takes & TAKES_VIEW && view->exports_screen) {
        plan->screen = *screen;
        ARRAY_OWN(&plan->screen.cells);
        request->screen = &plan->screen;
        return;
    }

    const Settings takes = request_takes(request);
    if (format->keeps_all)
        plan_kept(&planner);
    else if (takes & TAKES_SCOPE)
        plan_scopes(&planner);
    if (takes & TAKES_ARRANGEMENT)
        plan_arrangement(&planner);
    if (takes & TAKES_INTERVALS)
        request->intervals = intervals_shown(app);
    if (takes & TAKES_WHAT_IF)
        plan_changes(&planner);
    if (request_uses(request))
        causes_need(app);
    request_command(request, &plan->command);
}

void export_plan_free(ExportPlan *plan) {
    ExportRequest *request = &plan->request;
    ARRAY_FREE(&request->changes.without_locks);
    ARRAY_FREE(&request->changes.faster);
    ARRAY_FREE(&request->changes.padded);
    messages_free(&request->kept);
    notes_free(&request->opened.notes);
    notes_free(&request->against.notes);
    ARRAY_FREE(&plan->command);
    messages_free(&plan->words);
    grid_free(&plan->screen);
}
