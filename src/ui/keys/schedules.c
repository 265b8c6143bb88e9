#include "ui/keys/schedules.h"

#include "base/limits.h"
#include "ui/jobs/analyses.h"
#include "ui/keys/filters.h"
#include "ui/keys/links.h"
#include "ui/keys/navigation.h"
#include "ui/views/views.h"

void loaded_free(Loaded *loaded) {
    display_free(&loaded->display);
    timeline_free(loaded->timeline);
}

Loaded loaded_new(App *app, Timeline *timeline, Range range, bool kept) {
    Loaded loaded = {timeline, display_new(timeline, &(Scope){range}),
                     kept || !timeline->schedule->source->from_knobs};
    loaded.display.has_cursor = true;
    loaded.display.difference = app->difference;
    loaded.display.notes = &app->sides[app_side_of(app, &loaded.display)].notes;
    filters_apply(app, &loaded.display);
    const bool many = (int)loaded.display.rows[ROWS_LANES].ids.count > MAX(app->grid.height - 10, 16);
    loaded.display.dense = app->density == DENSITY_TO_FIT ? many : app->density == DENSITY_DENSE;

    return loaded;
}

Knobs knobs_of(const Schedule *schedule) {
    Knobs knobs = schedule->knobs;
    knobs.value[KNOB_CORES].count = schedule->lane_count;
    return knobs;
}

static void turn_to_side(App *app, int side) {
    if (side == app_side(app))
        return;
    app->opened = &app->sides[side];
    app->query = (Query){0};
    app->view = app->view->of_one_trace ? app->tab : app->view;
}

void schedules_make_current(App *app, size_t index) {
    if (index == app->current)
        return;
    const bool moves_focus = app->view->shows_pair && index == app->other;
    if (!moves_focus)
        display_take_place(&app->schedules.at[index].display, app_display(app), app_rows_kind(app));
    if (!app->view->shows_pair || moves_focus) {
        app->current_on_top = moves_focus ? !app->current_on_top : index < app->current;
        app->other = app->current;
    }
    app->current = index;
    if (app->difference) {
        turn_to_side(app, app_side_of(app, app_display(app)));
        app->other = index ^ 1;
        app->current_on_top = index < app->other;
    }
    app->marking = false;
    links_forget(app);
    app->page_view = NULL;
    app_display(app)->has_cursor = true;
    if (!app->work.kind && app_loaded(app)->timeline->schedule->source->from_knobs)
        app->knobs = app_loaded(app)->timeline->schedule->knobs;
}

/* For each trace that is open. */
typedef struct {
    Opened sides[SIDES]; /* copies, which have all that the schedule needs */
    ScheduleSpec spec;
    Timeline *timelines[SIDES];
    bool for_comparison;
} Scheduling;

static bool reschedule(void *payload, Task *task, Error *error) {
    Scheduling *scheduling = payload;
    for (int side = BEFORE; side < SIDES && scheduling->sides[side].trace; side++)
        if (!(scheduling->timelines[side] =
                  opened_schedule(&scheduling->sides[side], &scheduling->spec, task, error)))
            return false;
    return true;
}

/* The one that is not kept, else a new place. */
static size_t place_for_synthetic(const App *app) {
    size_t place = 0;
    while (place < app->schedules.count && app->schedules.at[place].kept)
        place++;
    return place;
}

static void put_schedule(App *app, size_t place, Timeline *timeline) {
    Loaded loaded = loaded_new(app, timeline, timeline_whole(timeline), false);
    display_take_place(&loaded.display, app_display(app), app_rows_kind(app));
    if (place < app->schedules.count) {
        memos_forget(app, app->schedules.at[place].timeline);
        loaded_free(&app->schedules.at[place]);
        app->schedules.at[place] = loaded;
    } else {
        ARRAY_PUSH(&app->schedules, loaded);
    }
}

static void finish_rescheduling(App *app, void *payload, const Error *error) {
    const Scheduling *scheduling = payload;
    const size_t place = place_for_synthetic(app);
    if (error) {
        timeline_free(scheduling->timelines[BEFORE]);
        timeline_free(scheduling->timelines[AFTER]);
        app->knobs = knobs_of(
            app->schedules.at[place < app->schedules.count ? place : app->current].timeline->schedule);
        app_report(app, error);
        return;
    }
    for (size_t side = BEFORE; side < SIDES && scheduling->timelines[side]; side++)
        put_schedule(app, place + side, scheduling->timelines[side]);
    links_forget(app);
    app->marking = false;
    app->page_view = NULL;
    if (scheduling->for_comparison) {
        app->other = place;
        app->current_on_top = true;
        app_show(app, &COMPARE_VIEW);
    } else if (app->view->shows_pair && !app->difference && place != app->current && place != app->other &&
               app->current_on_top) {
        app->other = place; /* the lower half is the one that changes */
    } else {
        schedules_make_current(app, place + (size_t)app_side(app));
    }
}

static void resume_rescheduling(App *app) {
    schedules_change_knobs(app, &app->knobs);
}

static void start_rescheduling(App *app, Knobs knobs, bool for_comparison) {
    static const JobKind RESCHEDULE = {reschedule, finish_rescheduling};
    if (app->work.kind && app->work.kind != &RESCHEDULE) {
        app_warn(app, "Still busy; Esc cancels");
        return;
    }
    if (knobs.value[KNOB_CAUSAL].flag && !causes_await(app, resume_rescheduling)) {
        app->knobs = knobs;
        return;
    }
    Scheduling *scheduling = NEW(Scheduling, 1);
    *scheduling = (Scheduling){{app->sides[BEFORE], app->sides[AFTER]},
                               {&SYNTHETIC_SOURCE, knobs},
                               .for_comparison = for_comparison};
    job_start(app, &app->work, &RESCHEDULE, scheduling);
    app->knobs = knobs;
}

void schedules_change_knobs(App *app, const Knobs *knobs) {
    start_rescheduling(app, *knobs, false);
}

bool schedules_prepare_comparison(App *app) {
    if (app->schedules.count > 1) {
        app->other = app->other == app->current ? (app->current + 1) % app->schedules.count : app->other;
        return true;
    }
    Knobs knobs = app->knobs;
    if (app_loaded(app)->timeline->schedule->source->from_knobs)
        knobs.value[KNOB_CORES].count = MIN(2 * knobs.value[KNOB_CORES].count, LIMIT_CPUS);
    app_loaded(app)->kept = true;
    start_rescheduling(app, knobs, true);
    return false;
}

static void change_cores(App *app, int change) {
    Knobs knobs = app->knobs;
    knobs.value[KNOB_CORES].count += (uint64_t)change;
    if (knobs.value[KNOB_CORES].count < 1 || knobs.value[KNOB_CORES].count > LIMIT_CPUS)
        app_warn(app, "There can be 1 to %d cores", LIMIT_CPUS);
    else
        schedules_change_knobs(app, &knobs);
}

static void next_schedule(App *app) {
    size_t next = (app->current + 1) % app->schedules.count;
    if (app->view->shows_pair && app->difference && app->schedules.count > 2)
        next = (app->current + SIDES) % app->schedules.count;
    else if (app->view->shows_pair && next == app->other && app->schedules.count > 2)
        next = (next + 1) % app->schedules.count;
    schedules_make_current(app, next);
    cursor_settle(app);
    if (app->schedules.count == 1)
        app_tell(app, "There is one schedule so far; ( ) or o makes another");
    else
        app_tell(app, "Schedule %zu of %zu: %s%s", next + 1, app->schedules.count,
                 !app->difference          ? ""
                 : app_side(app) == BEFORE ? "A, "
                                           : "B, ",
                 app_loaded(app)->timeline->schedule->name);
}

/* At most one schedule is not kept: the one that the next change would replace. */
static void keep_schedule(App *app) {
    const size_t place = place_for_synthetic(app);
    if (place >= app->schedules.count) {
        app_tell(app, "Every schedule is kept; the next change of knobs makes another");
        return;
    }
    app->schedules.at[place].kept = app->schedules.at[place + (app->difference != NULL)].kept = true;
    app_tell(app, "Kept %s; the next change of knobs makes another schedule",
             app->schedules.at[place].timeline->schedule->name);
}

bool schedules_act(App *app, ActionId action) {
    switch (action) {
    case ACTION_FEWER_CORES: change_cores(app, -1); break;
    case ACTION_MORE_CORES: change_cores(app, 1); break;
    case ACTION_NEXT_SCHEDULE: next_schedule(app); break;
    case ACTION_KEEP_SCHEDULE: keep_schedule(app); break;
    default: return false;
    }
    return true;
}
