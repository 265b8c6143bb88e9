#include "ui/views/export_plan.h"

#include "ui/jobs/analyses.h"
#include "ui/keys/filters.h"
#include "ui/views/views.h"
#include "view/flame.h"

#include <inttypes.h>

typedef struct {
    App *app;
    const View *view;
    const Display *displays[2];
    int side; /* of the first */
    ExportRequest *request;
    Text *command;
    ExportPlan *plan;
} Planner;

static const char *own_copy(const Planner *planner, const char *text) {
    ARRAY_PUSH(&planner->plan->words, memory_format("%s", text));
    return *ARRAY_LAST(&planner->plan->words);
}

static void plan_opening(const Planner *planner) {
    const BrowseRequest *opened = planner->app->request;
    Text *opening = &planner->plan->opening, *later = &planner->plan->later_opening;
    for (int side = planner->side; side <= (planner->request->difference ? AFTER : planner->side); side++) {
        for (const TracePath *each = opened->named_paths[side];
             each < opened->named_paths[side] + opened->sources[side].path_count; each++) {
            text_append(opening, "%s",
                        side != planner->side ? " --against"
                        : each->workload      ? " --workload"
                                              : "");
            text_append_argument(opening, each->path);
            if (side != planner->side)
                text_append_argument(later, each->path);
        }
    }
    for (size_t i = 0; i < opened->code.binaries.count; i++) {
        text_append_option(opening, "--binaries", opened->code.binaries.at[i]);
        text_append_option(later, "--binaries", opened->code.binaries.at[i]);
    }
    planner->request->later_opening = later->at;
    text_append(planner->command, "corelanes export%s", opening->at);
    planner->request->opening = opening->at;
}

/* A bundle takes those that are kept, and the one on the screen. */
static void plan_kept(const Planner *planner) {
    const App *app = planner->app;
    ARRAY_EACH (loaded, &app->schedules) {
        const Schedule *schedule = loaded->timeline->schedule;
        if (app_side_of(app, &loaded->display) == planner->side && !schedule->source->in_trace &&
            (loaded->kept || &loaded->display == planner->displays[0])) {
            ARRAY_PUSH(&planner->plan->kept, own_copy(planner, schedule->name));
            text_append_option(planner->command, "--schedule", schedule->name);
        }
    }
    planner->request->excerpts[0].scope = (Scope){timeline_whole(planner->displays[0]->timeline)};
    planner->request->kept = planner->plan->kept.at;
    planner->request->kept_count = planner->plan->kept.count;
    planner->request->bundled = &app->sides[planner->side].kept;
}

/* The request is read back from the command's own words, so that the two cannot differ. */
static void plan_ranges(const Planner *planner) {
    ExportRequest *request = planner->request;
    Text from = {0}, to = {0};
    bool whole = true;
    for (size_t i = 0; i < MIN(request->excerpt_count, COUNT_OF(request->excerpts)); i++) {
        const Display *display = planner->displays[i];
        const Schedule *schedule = display_schedule(display);
        const Range shown = display_scope(display).range;
        /* On a shared axis, the shorter schedule may be over before the range begins. */
        const Range range = range_length(shown) ? shown : timeline_whole(display->timeline);
        const Word start = format_word("%.15gns", clock_ns(schedule->clock, (double)range.start));
        const Word end = format_word("%.15gns", clock_ns(schedule->clock, (double)range.end));
        text_append(&from, "%s%s", i ? "," : "", start.text);
        text_append(&to, "%s%s", i ? "," : "", end.text);
        whole &= range_length(range) == schedule->length;
        if (i == 0 || !request->difference)
            text_append_option(planner->command, "--schedule", schedule->name);

        Scope *scope = &request->excerpts[i].scope;
        *scope = (Scope){range, display->cpus, display->threads};
        Moment moments[2];
        Error ignored;
        const TimeBase base = time_base_of(display->timeline);
        if (moment_parse(start.text, &moments[0], &ignored) && moment_parse(end.text, &moments[1], &ignored))
            choose_range(moments[0], moments[1], &base, &scope->range, &ignored);
    }
    if (!whole) {
        text_append_option(planner->command, "--from", from.at);
        text_append_option(planner->command, "--to", to.at);
    }
    ARRAY_FREE(&from);
    ARRAY_FREE(&to);
}

/* With two traces, the threads may have been named in the other. */
static void plan_filters(const Planner *planner) {
    const Filter *cpus = &planner->app->filters[ROWS_LANES], *threads = &planner->app->filters[ROWS_THREADS];
    Text *choices = &planner->plan->choices, labels = {0};
    if (planner->app->difference)
        filter_list_rows(planner->app, threads, ROWS_THREADS, planner->side, &labels);
    if (cpus->list)
        text_append_option(choices, "--cpus", cpus->list);
    if (threads->list)
        text_append_option(choices, "--threads", labels.count ? labels.at : threads->list);
    text_append(planner->command, "%s", text_string(choices));
    planner->request->choices = choices->at;
    ARRAY_FREE(&labels);
}

static void plan_marks(const Planner *planner) {
    const App *app = planner->app;
    Arrangement *arrangement = &planner->request->arrangement;
    Text pins = {0};
    for (RowsKind kind = 0; kind < ROWS_KIND_COUNT; kind++) {
        arrangement->pins[kind] = app->pins[kind].chosen[planner->side];
        filter_list_rows(app, &app->pins[kind], kind, planner->side, &pins);
    }
    if (pins.count)
        text_append_option(planner->command, "--pin", pins.at);
    if (*app->lit.text) {
        arrangement->lit = own_copy(planner, app->lit.text);
        text_append_option(planner->command, "--mark", arrangement->lit);
    }
    ARRAY_FREE(&pins);
}

static void plan_arrangement(const Planner *planner) {
    const App *app = planner->app;
    const Display *display = planner->displays[0];
    ExportRequest *request = planner->request;
    Text *command = planner->command;
    const bool threads = request->picture == PICTURE_THREADS;
    const bool shared_axis = request->picture == PICTURE_COMPARE && app->axis == AXIS_ABSOLUTE;
    const ThreadId followed = request->picture == PICTURE_CODE ? flame_thread(display) : display->followed;
    const Arrangement arrangement = request->arrangement = (Arrangement){
        .lane_order = threads ? LANE_ORDER_NUMBER : app->lane_order,
        .thread_order = threads ? app->thread_order : THREAD_ORDER_PROCESS,
        .followed = followed == NO_THREAD ? NULL : &display_schedule(display)->trace->threads.at[followed],
        .colouring = app->colouring,
        .dense = display->dense && (request->excerpt_count == 1 || planner->displays[1]->dense) && !threads &&
                 request->format->in_cells,
        .collapse_gaps = display->viewport.gaps && !shared_axis,
        .shared_axis = shared_axis,
    };
    if (arrangement.lane_order != LANE_ORDER_NUMBER)
        text_append_option(command, "--sort", LANE_ORDER_WORDS[arrangement.lane_order]);
    if (arrangement.thread_order != THREAD_ORDER_PROCESS)
        text_append_option(command, "--sort", THREAD_ORDER_WORDS[arrangement.thread_order]);
    if (arrangement.colouring != COLOUR_BY_THREAD)
        text_append_option(command, "--color-by", COLOURING_WORDS[arrangement.colouring]);
    if (arrangement.followed) /* a tid may recur */
        text_append_option(command, "--follow", arrangement.followed->label);
    text_append(command, "%s%s%s", arrangement.dense ? " --dense" : "",
                arrangement.collapse_gaps ? " --collapse-gaps" : "",
                arrangement.shared_axis ? " --shared-axis" : "");
    plan_marks(planner);
}

static void plan_changes(const Planner *planner) {
    const Changes changes = forecast_changes(planner->app);
    ARRAY_EACH (name, &changes.without_locks) {
        ARRAY_PUSH(&planner->request->changes.without_locks, own_copy(planner, *name));
        text_append_option(planner->command, "--without-lock", *name);
    }
    ARRAY_EACH (speedup, &changes.faster) {
        ARRAY_PUSH(&planner->request->changes.faster, own_copy(planner, *speedup));
        text_append_option(planner->command, "--faster", *speedup);
    }
}

static void plan_picture(const Planner *planner) {
    const App *app = planner->app;
    ExportRequest *request = planner->request;
    request->picture = planner->view->picture;
    if (request->picture != PICTURE_LANES && request->picture != PICTURE_COMPARE)
        text_append_option(planner->command, "--view", PICTURE_WORDS[request->picture]);
    if (planner->view->is_picture)
        plan_arrangement(planner);
    if (request->picture == PICTURE_INTERVALS) {
        const IntervalRequest shown = request->intervals = intervals_shown(planner->app);
        text_append(planner->command, " --%s %" PRIu64 "%s",
                    shown.kind == INTERVALS_BY_TIME ? "microseconds" : "instr-count", shown.size,
                    shown.per_thread ? " --per-thread" : "");
    }
    if (!request->format->in_cells)
        return;
    request->width = app->grid.width;
    request->theme.light = app->grid.theme.light;
    text_append(planner->command, " --width %d%s%s", request->width, request->theme.ascii ? " --ascii" : "",
                request->theme.light ? " --theme light" : "");
}

/* The difference in profile goes with the first trace's flame chart. */
static void choose_displays(Planner *planner) {
    const App *app = planner->app;
    const ExportFormat *format = planner->request->format;
    const bool draws = format->is_picture || format->for_paper;
    const bool comparing = (format->is_picture ? planner->view : app->pictured)->shows_pair &&
                           (draws || !(app->difference || format->cuts || format->fills_folder ||
                                       format->needs_code || format->keeps_all));
    const bool differs =
        app->difference && (comparing || (format->is_picture && planner->view->picture == PICTURE_CODE &&
                                          code_shows_difference(app)));
    const bool own_first = !(comparing || differs) || app->current_on_top;
    planner->displays[!own_first] = &app->schedules.at[app->current].display;
    planner->displays[own_first] = &app->schedules.at[app->other].display;
    planner->side = app_side_of(app, planner->displays[0]);
    planner->request->difference = differs ? app->difference : NULL;
    planner->request->excerpt_count = comparing ? 2 : 1;
    planner->request->picture = comparing ? PICTURE_COMPARE : PICTURE_LANES;
    for (size_t i = 0; i < planner->request->excerpt_count; i++)
        planner->request->excerpts[i].timeline = planner->displays[i]->timeline;
}

void export_plan(ExportPlan *plan, App *app, const View *view, const Grid *screen, const ExportFormat *format,
                 const char *path) {
    *plan = (ExportPlan){
        {format, .theme = {COLOURS_256, format->for_paper, app->grid.theme.ascii}, .path = path}};
    ExportRequest *request = &plan->request;
    Planner planner = {app, view, .request = request, .command = &plan->command, .plan = plan};
    choose_displays(&planner);
    plan_opening(&planner);
    if (format->keeps_all) {
        plan_kept(&planner);
    } else {
        plan_ranges(&planner);
        plan_filters(&planner);
    }
    if (format->is_picture)
        plan_picture(&planner);
    if (format->is_picture ? request->picture == PICTURE_FORECAST : format->for_paper)
        plan_changes(&planner);
    text_append_option(&plan->command, "--format", format->name);
    text_append_option(&plan->command, "--output", path);
    if (format->is_picture && view->exports_screen) {
        plan->screen = *screen;
        ARRAY_OWN(&plan->screen.cells);
        request->screen = &plan->screen;
        plan->command.count = 0;
    }
    if (export_wants_code(request) || export_wants_causes(request))
        causes_need(app);
    request->code = export_wants_code(request) ? app->sides[planner.side].code : NULL;
    request->causes = export_wants_causes(request) ? app->sides[planner.side].causes : NULL;
    ARRAY_EACH (note, &app->notes[planner.side])
        notes_put(&plan->notes, *note);
    ARRAY_EACH (note, &app->notes[AFTER])
        notes_put(&plan->later_notes, *note);
    request->notes = &plan->notes;
    request->later_notes = &plan->later_notes;
}

void export_plan_free(ExportPlan *plan) {
    ARRAY_FREE(&plan->request.changes.without_locks);
    ARRAY_FREE(&plan->request.changes.faster);
    ARRAY_FREE(&plan->command);
    ARRAY_FREE(&plan->opening);
    ARRAY_FREE(&plan->choices);
    ARRAY_FREE(&plan->kept);
    messages_free(&plan->words);
    notes_free(&plan->notes);
    notes_free(&plan->later_notes);
    ARRAY_FREE(&plan->later_opening);
    grid_free(&plan->screen);
}
