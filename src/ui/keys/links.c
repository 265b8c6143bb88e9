#include "ui/keys/links.h"

#include <stdio.h>
#include <string.h>

#include "model/causes/order.h"
#include "ui/jobs/analyses.h"
#include "ui/keys/navigation.h"
#include "ui/keys/search.h"
#include "ui/views/views.h"

/* Links */

static bool is_at_link(App *app) {
    const Display *display = app_display(app);
    const Spot cause = app->trail.count ? link_cause(display_schedule(display), &app->link) : (Spot){0};
    return cause.slice && app->hit.slice == cause.slice && app->hit.time == cause.time &&
           display->cursor_slice == cause.slice;
}

/* From the far end of one link, the one before it. Else the wait that was just found, or that ends the
 * cursor's slice or fills its gap; and failing that, what let the thread run here. */
static bool link_at_cursor(App *app, Link *link) {
    const Display *display = app_display(app);
    const Sync *sync = app->opened->causes->sync;
    const RowsKind kind = app_rows_kind(app);
    if (is_at_link(app))
        return link_before(display->timeline, sync, app->link.from,
                           app->link.from_position - (app->link.from_position > 0), link);
    const Slice *slice = display->cursor_slice;
    const Event *found = slice && app->hit.slice == slice ? app->hit.event : NULL;
    if (found && found->kind == EVENT_CALL && found->flags & CALL_FUTEX_WAIT &&
        !display_schedule(display)->sync)
        return link_before(display->timeline, sync, slice->thread, found->instrs, link) &&
               link->to_position == found->instrs;
    if (slice)
        return link_after_slice(display->timeline, sync, slice, link) ||
               link_before(display->timeline, sync, slice->thread,
                           slice_position_at(display_schedule(display), slice, display->cursor_time), link);
    const Gap gap = display->rows[kind].ids.count ? display_gap_at_cursor(display, kind) : (Gap){0};
    return gap.before ? link_after_slice(display->timeline, sync, gap.before, link)
                      : gap.after && link_before(display->timeline, sync, gap.after->thread, 0, link);
}

static void follow_link(App *app) {
    if (!causes_await(app, follow_link))
        return;
    const Display *display = app_display(app);
    const CursorPlace here = {display->viewport,
                              display->cursor_time,
                              display->cursor_slice,
                              {display->rows[ROWS_LANES].cursor_id, display->rows[ROWS_THREADS].cursor_id}};
    Link link;
    const Spot cause = link_at_cursor(app, &link) ? link_cause(display_schedule(display), &link) : (Spot){0};
    if (!cause.slice) {
        if (is_at_link(app))
            app_tell(app, "This thread waited for no other before here; Esc goes back");
        else
            app_warn(app, "No traced thread ended a wait here%s%s",
                     app->opened->causes->sync->no_forecast ? ": " : "; a sleep or a timeout has no link",
                     app->opened->causes->sync->no_forecast ? app->opened->causes->sync->no_forecast : "");
        return;
    }
    if (!cursor_go_to(app, cause))
        return;
    ARRAY_PUSH(&app->trail, here);
    app->link = link;
    Text text = {0};
    describe_link(app->opened->causes->sync, &link, &text);
    app_tell(app, "%s here. W goes on, Esc back", text.at);
    ARRAY_FREE(&text);
}

void links_go_back(App *app) {
    Display *display = app_display(app);
    const CursorPlace *there = &app->trail.at[--app->trail.count];
    display->viewport = there->viewport;
    display->cursor_time = there->cursor_time;
    display->cursor_slice = there->cursor_slice;
    for (size_t kind = 0; kind < ROWS_KIND_COUNT; kind++)
        display->rows[kind].cursor_id = there->cursor_ids[kind];
    app->hit = (Spot){0};
}

void links_forget(App *app) {
    app->trail.count = 0;
    app->violation = NULL;
    app->hit = (Spot){0};
}

/* Violations */

static void step_violation(App *app, int direction) {
    const Display *display = app_display(app);
    const Schedule *schedule = display_schedule(display);
    const Sync *sync = app->opened->causes->sync;
    const Scope scope = {timeline_whole(display->timeline), display->cpus, display->threads};
    if (!can_check_order(schedule, sync)) {
        app_tell(app, "%s",
                 schedule->clock.ticks
                     ? "This trace does not show the order to check against"
                     : "The recorded schedule is the order itself; ) makes a synthetic one to check");
        return;
    }
    const bool from_last =
        app->violation && app->hit.slice && link_effect(schedule, app->violation).time == app->hit.time;
    const Link *link = next_violation(schedule, sync, &scope, display->cursor_time,
                                      from_last ? app->violation : NULL, direction);
    const bool wraps = !link;
    link =
        link ? link
             : next_violation(schedule, sync, &scope, direction > 0 ? -1 : schedule->length, NULL, direction);
    if (!link) {
        app_tell(app, "This schedule runs no link backwards");
    } else if (cursor_go_to(app, link_effect(schedule, link))) {
        const Spot cause = link_cause(schedule, link);
        Text text = {0};
        app->violation = link;
        describe_link(sync, link, &text);
        app_warn(app, "Out of order%s: %s, but here that comes %s%s", wraps ? " (wrapped around)" : "",
                 text.at,
                 cause.slice ? clock_duration(schedule->clock, cause.time + 1 - app->hit.time).text : "never",
                 cause.slice ? " later" : "");
        ARRAY_FREE(&text);
    }
}

static void next_violation_key(App *app) {
    if (causes_await(app, next_violation_key))
        step_violation(app, 1);
}

static void previous_violation_key(App *app) {
    if (causes_await(app, previous_violation_key))
        step_violation(app, -1);
}

/* Lighting */

Name name_of(const char *text) {
    Name name;
    snprintf(name.text, sizeof name.text, "%s", text);
    return name;
}

typedef struct {
    const Causes *causes;
    Name name;
} Question;

static bool answers(const void *key, const void *wanted) {
    return strcmp(((const Question *)key)->name.text, ((const Question *)wanted)->name.text) == 0;
}

static void *compute(const Timeline *timeline, const void *key, Task *task, Error *error) {
    const Question *question = key;
    task_begin(task, "Marking", 0, false);
    return lighting_new(timeline, question->causes, question->name.text, error);
}

static void release(void *lighting) {
    lighting_free(lighting);
}

/* A view may show another than the user's, so each has its own memo. */
void links_light(App *app, Display *display, const Name *name) {
    static const MemoKind USERS = {sizeof(Question), answers, compute, release},
                          VIEWS_OWN = {sizeof(Question), answers, compute, release};
    const bool is_shown = display == app_display(app) ||
                          (app->view->shows_pair && display == &app->schedules.at[app->other].display);
    display->lighting = *name->text && is_shown && causes_need(app)
                            ? memo_get(app, name == &app->lit ? &USERS : &VIEWS_OWN, display->timeline,
                                       &(Question){app->sides[app_side_of(app, display)].causes, *name})
                            : NULL;
}

static void toggle_path(App *app) {
    if (!causes_await(app, toggle_path))
        return;
    const Causes *causes = app->opened->causes;
    if (causes->sync->no_forecast) {
        app_warn(app, "There is no critical path: %s", causes->sync->no_forecast);
        return;
    }
    app->lit = name_of(strcmp(app->lit.text, PATH_WORD) == 0 ? "" : PATH_WORD);
    if (!app->view->has_chart)
        app_show(app, &LANES_VIEW);
    if (*app->lit.text)
        app_tell(app, "The critical path: %s of %s instructions. u says what it is made of",
                 format_compact((double)causes->path->span).text,
                 format_compact((double)causes->path->work).text);
}

bool links_act(App *app, ActionId action) {
    switch (action) {
    case ACTION_WAKER: follow_link(app); break;
    case ACTION_PATH: toggle_path(app); break;
    case ACTION_NEXT_VIOLATION: next_violation_key(app); break;
    case ACTION_PREVIOUS_VIOLATION: previous_violation_key(app); break;
    case ACTION_WHAT_IF:
        app_tell(app, "U asks about the lock chosen in Locks (9), or the function chosen in Code (8)");
        break;
    default: return false;
    }
    return true;
}
