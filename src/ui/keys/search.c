#include "ui/keys/search.h"

#include "model/timeline/code_on_time.h"
#include "trace/choices.h"
#include "ui/jobs/analyses.h"
#include "ui/keys/navigation.h"
#include "ui/views/views.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool has_row(App *app, const Slice *slice) {
    const Scope scope = display_scope(app_display(app));
    return app_rows_kind(app) == ROWS_THREADS
               ? scope_has_thread(&scope, slice->thread)
               : scope_has_cpu(&scope, display_schedule(app_display(app))->lanes[slice->lane].cpu);
}

bool cursor_go_to(App *app, Spot spot) {
    if (!has_row(app, spot.slice)) {
        app_warn(app, "That is %s on cpu%u, which the filter hides; F changes it",
                 thread_name(&app->opened->trace->threads.at[spot.slice->thread]).text,
                 display_schedule(app_display(app))->lanes[spot.slice->lane].cpu);
        return false;
    }
    display_go_to(app_display(app), spot);
    app->hit = spot;
    if (!app->view->has_chart)
        app_show(app, app->pictured);
    return true;
}

static void go_to_slice(App *app, const Slice *slice) {
    cursor_go_to(app, (Spot){slice, slice->time.start, NULL});
}

static Spot cursor_spot(App *app) {
    const Display *display = app_display(app);
    return app->hit.slice && app->hit.slice == display->cursor_slice
               ? app->hit
               : (Spot){display->cursor_slice, display->cursor_time, NULL};
}

/* Along the followed thread if there is one, else along the cursor's row. */
static void step_slice(App *app, int direction) {
    const Display *display = app_display(app);
    const bool following = display->followed != NO_THREAD;
    const RowsKind kind = following ? ROWS_THREADS : app_rows_kind(app);
    const SliceList *list =
        display_slices(display, kind, following ? display->followed : display->rows[kind].cursor_id);
    const Slice *slice =
        display->cursor_slice && (!following || display->cursor_slice->thread == display->followed)
            ? display->cursor_slice
            : NULL;
    size_t place = slices_starting_before(list, display->cursor_time) - (direction < 0);
    if (slice)
        place = (kind == ROWS_LANES ? (size_t)(slice - list->lane_slices)
                                    : slice_place_in_thread(list->schedule, slice)) +
                (size_t)direction;
    if (place < list->count)
        go_to_slice(app, slices_at(list, place));
    else
        app_tell(app, "No %s slice here", direction > 0 ? "later" : "earlier");
}

static void step_migration(App *app, int direction) {
    const Display *display = app_display(app);
    Scope scope = display_scope(display);
    const ThreadId only = display->followed != NO_THREAD       ? display->followed
                          : app_rows_kind(app) == ROWS_THREADS ? display->rows[ROWS_THREADS].cursor_id
                                                               : NO_THREAD;
    bool *chosen = NEW(bool, app->opened->trace->threads.count);
    if (only != NO_THREAD) {
        chosen[only] = true;
        scope.threads = chosen;
    }
    const Slice *slice = next_migration(display->timeline, &scope, cursor_spot(app), direction);
    free(chosen);
    if (slice)
        go_to_slice(app, slice);
    else
        app_tell(app, "No %s migration%s", direction > 0 ? "later" : "earlier",
                 only == NO_THREAD ? "" : " of this thread");
}

static bool go_to_instruction(App *app, const char *answer, Error *error) {
    const size_t length = strcspn(answer, ":");
    const ThreadId id =
        trace_find_thread(app->opened->trace, format_word("%.*s", (int)length, answer).text, error);
    if (id == NO_THREAD)
        return false;
    const Thread *thread = &app->opened->trace->threads.at[id];
    uint64_t instruction;
    if (!parse_count(answer + length + 1, &instruction) || instruction > thread_instrs(thread))
        return FAIL_USAGE(error, "thread %s has instructions 1 to %" PRIu64, thread_name(thread).text,
                          thread_instrs(thread));
    const Spot spot =
        spot_of_position(display_schedule(app_display(app)), id, instruction - (instruction > 0));
    if (!spot.slice)
        return FAIL(error, "thread %s does not run in this schedule", thread_name(thread).text);
    cursor_go_to(app, spot);
    return true;
}

static bool answer_go_to(App *app, const char *answer, Error *error) {
    const Schedule *schedule = display_schedule(app_display(app));
    const TimeBase base = time_base_of(app_display(app)->timeline);
    Moment moment;
    Time time;
    if (!*answer || strchr(answer, ':'))
        return !*answer || go_to_instruction(app, answer, error);
    if (!moment_parse(answer, &moment, error) || !moment_resolve(moment, &base, &time, error))
        return false;
    if (time > schedule->length)
        return FAIL_USAGE(error, "that is past the end, at %s",
                          clock_duration(schedule->clock, schedule->length).text);
    viewport_place(&app_display(app)->viewport, time, 0.5);
    cursor_to_time(app, time);
    return true;
}

/* Passes over hits that the filter hides, but not so many that the screen would freeze. */
static Spot next_hit(App *app, Spot from, int direction) {
    enum { MOST_HIDDEN = 1000 };
    Spot hit = search_next(app_display(app)->timeline, &app->query, from, direction);
    for (int hidden = 0; hit.slice && !has_row(app, hit.slice) && hidden < MOST_HIDDEN; hidden++)
        hit = search_next(app_display(app)->timeline, &app->query, hit, direction);
    return hit;
}

typedef struct {
    const Code *code;
    const Timeline *timeline;
    Scope scope;
    FunctionId function;
    CallSpot from, found;
    int direction;
    bool wrapped;
} CallSeeking;

static bool seek_call(void *payload, Task *task, Error *error) {
    CallSeeking *seeking = payload;
    const CallSpot edge = {{.time = seeking->direction > 0 ? -1 : seeking->timeline->schedule->length + 1}};
    for (int attempt = 0; attempt < 2 && !seeking->found.spot.slice; attempt++) {
        seeking->wrapped = attempt > 0;
        if (!next_function_call(seeking->code, seeking->timeline, &seeking->scope, seeking->function,
                                attempt ? edge : seeking->from, seeking->direction, &seeking->found, task,
                                error))
            return false;
    }
    return true;
}

static void finish_seeking_call(App *app, void *payload, const Error *error) {
    const CallSeeking *seeking = payload;
    const char *name = seeking->code->functions.at[seeking->function].label;
    if (error) {
        app_report(app, error);
    } else if (!seeking->found.spot.slice) {
        app_warn(app, "The trace has no call of %s%s; it may have begun inside it", name,
                 seeking->scope.threads ? " in the chosen threads" : "");
    } else if (seeking->timeline == app_loaded(app)->timeline && cursor_go_to(app, seeking->found.spot)) {
        app->hit_position = seeking->found.position;
        app_tell(app, "%s is called in %s%s; n and N find more", name,
                 thread_name(&app->opened->trace->threads.at[seeking->found.spot.slice->thread]).text,
                 seeking->wrapped ? " (wrapped around)" : "");
    }
}

static void step_call(App *app, int direction) {
    static const JobKind SEEK = {seek_call, finish_seeking_call};
    if (app->work.kind)
        return;
    const Display *display = app_display(app);
    const bool from_hit = app->hit.slice && app->hit.slice == display->cursor_slice;
    CallSeeking *seeking = NEW(CallSeeking, 1);
    *seeking = (CallSeeking){app->opened->code,
                             display->timeline,
                             display_scope(display),
                             (FunctionId)app->query.number,
                             from_hit ? (CallSpot){app->hit, app->hit_position}
                                      : (CallSpot){{.time = display->cursor_time}},
                             .direction = direction};
    job_start(app, &app->work, &SEEK, seeking);
}

void search_find_function(App *app, FunctionId function) {
    app->query = (Query){QUERY_FUNCTION, function};
    step_call(app, 1);
}

static void step_hit(App *app, int direction) {
    const Timeline *timeline = app_display(app)->timeline;
    if (app->query.kind == QUERY_NONE) {
        app_warn(app, "Nothing to find yet; / starts a search");
        return;
    }
    if (app->query.kind == QUERY_FUNCTION) {
        step_call(app, direction);
        return;
    }
    Spot hit = next_hit(app, cursor_spot(app), direction);
    const bool wrapped = !hit.slice;
    if (wrapped)
        hit = next_hit(app, (Spot){.time = direction > 0 ? -1 : timeline->schedule->length + 1}, direction);
    if (!hit.slice) {
        app_warn(app, "No %s in %s", app->query.name.text,
                 app->filters[app_rows_kind(app)].list ? "the rows that the filter shows" : "this schedule");
        return;
    }
    if (!cursor_go_to(app, hit))
        return;
    const Thread *thread = slice_thread(timeline->schedule, hit.slice);
    const int64_t latency_us =
        hit.event && hit.event->kind == EVENT_CALL ? call_latency_us(thread, hit.event) : -1;
    app_tell(app, "%s%s%s%s; n and N find more", app->query.name.text,
             hit.event ? format_word(" in %s", thread_name(thread).text).text : "",
             latency_us >= 0
                 ? format_word(", recorded as %s", format_duration((double)latency_us * NS_PER_US).text).text
                 : "",
             wrapped ? " (wrapped around)" : "");
}

static bool answer_search(App *app, const char *answer, Error *error) {
    if (!*answer || query_parse(app->opened->trace, app->opened->code, answer, &app->query, error)) {
        step_hit(app, 1);
    } else if (!code_need(app) && app->analysing.kind) {
        free(app->waiting_search);
        app->waiting_search = memory_format("%s", answer);
    } else {
        app_report(app, error);
    }
    return true;
}

void search_resume(App *app) {
    if (app->waiting_search)
        answer_search(app, app->waiting_search, &(Error){0});
}

static void follow(App *app) {
    Display *display = app_display(app);
    const ThreadId wanted = display->cursor_slice || app_rows_kind(app) == ROWS_THREADS
                                ? display->rows[ROWS_THREADS].cursor_id
                                : NO_THREAD;
    if (wanted == NO_THREAD && display->followed == NO_THREAD) {
        app_warn(app, "Put the cursor on a slice to follow its thread");
        return;
    }
    display->followed = wanted == display->followed ? NO_THREAD : wanted;
    if (display->followed != NO_THREAD)
        app_tell(app, "Following %s: , and . step through its slices, Esc stops",
                 thread_name(&app->opened->trace->threads.at[wanted]).text);
}

bool search_act(App *app, ActionId action) {
    switch (action) {
    case ACTION_PREVIOUS_SLICE: step_slice(app, -1); break;
    case ACTION_NEXT_SLICE: step_slice(app, 1); break;
    case ACTION_PREVIOUS_MIGRATION: step_migration(app, -1); break;
    case ACTION_NEXT_MIGRATION: step_migration(app, 1); break;
    case ACTION_GO_TO:
        prompt_open(&app->prompt, answer_go_to, "Go to:", "", "1.5ms, 40%, a timestamp, or tid:instruction");
        break;
    case ACTION_SEARCH:
        prompt_open(&app->prompt, answer_search, "Find:", "",
                    "a function, a lock, a tid or label, futex, SIGALRM");
        break;
    case ACTION_NEXT_HIT: step_hit(app, 1); break;
    case ACTION_PREVIOUS_HIT: step_hit(app, -1); break;
    case ACTION_FOLLOW: follow(app); break;

    default: return false;
    }
    return true;
}
