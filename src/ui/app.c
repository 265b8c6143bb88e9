#include "ui/app.h"

#include "ui/filters.h"
#include "ui/loading.h"
#include "ui/navigation.h"
#include "ui/schedules.h"
#include "ui/seeking.h"
#include "ui/views.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

const View *const VIEWS[VIEW_COUNT] = {&LANES_VIEW,     &THREADS_VIEW,  &COMPARE_VIEW, &STATS_VIEW,
                                       &INTERVALS_VIEW, &FINDINGS_VIEW, &TRACE_VIEW,   &HELP_VIEW,
                                       &KNOBS_VIEW,     &EXPORT_VIEW,   &RECORDS_VIEW};

App *app_new(const BrowseRequest *request, Theme theme, Error *error) {
    App *app = NEW(App, 1);
    if (pipe2(app->wake_pipe, O_CLOEXEC | O_NONBLOCK) != 0) {
        error_set(error, ERROR_FAILED, "cannot make a pipe: %s", strerror(errno));
        free(app);
        return NULL;
    }
    app->request = request;
    app->grid.theme = theme;
    app->page_view = VIEW_COUNT;
    loading_start(app);
    return app;
}

void app_free(App *app) {
    if (!app)
        return;
    job_cancel(app, &app->work);
    job_cancel(app, &app->counting);
    intervals_free(app);
    records_free(app);
    for (size_t i = 0; i < app->schedule_count; i++)
        loaded_free(&app->schedules[i]);
    for (size_t kind = 0; kind < ROWS_KIND_COUNT; kind++)
        filter_free(&app->filters[kind]);
    trace_free(app->trace);
    ARRAY_FREE(&app->export_report);
    free(app->export_path);
    grid_free(&app->grid);
    grid_free(&app->page);
    close(app->wake_pipe[0]);
    close(app->wake_pipe[1]);
    free(app);
}

void app_report(App *app, const Error *error) {
    if (error->kind != ERROR_CANCELLED)
        app->message = *error;
}

void app_show(App *app, ViewId view) {
    if (view == VIEW_COMPARE && !schedules_prepare_comparison(app))
        return;
    Range *selection = &app_display(app)->selection;
    if ((view == VIEW_FINDINGS || view == VIEW_INTERVALS) &&
        memcmp(selection, &app->listed_selection, sizeof *selection) == 0)
        *selection = (Range){0};
    if (view != app->view)
        job_cancel(app, &app->counting);
    app->view = view;
    app->tab = (int)view < TAB_COUNT ? view : app->tab;
    app->pictured = view <= VIEW_COMPARE ? view : app->pictured;
    if (view != VIEW_RECORDS)
        cursor_settle(app);
}

/* Undoes one thing, the most recent kind first. */
static void go_back(App *app) {
    Display *display = app_display(app);
    if (app->work.kind) {
        job_cancel(app, &app->work);
        app_tell(app, "Cancelled");
    } else if (app->view != app->tab) {
        app_show(app, app->tab);
    } else if (!VIEWS[app->view]->has_chart) {
        app_show(app, app->pictured);
    } else if (app->marking || range_length(display->selection)) {
        app->marking = false;
        display->selection = (Range){0};
    } else if (display->followed != NO_THREAD) {
        display->followed = NO_THREAD;
    } else {
        app_show(app, app->view == VIEW_INTERVALS ? app->pictured : VIEW_LANES);
    }
}

static void act(App *app, ActionId action) {
    const View *view = VIEWS[app->view];
    if ((view->act && view->act(app, action)) || navigation_act(app, action) || seeking_act(app, action) ||
        schedules_act(app, action) || filters_act(app, action))
        return;
    switch (action) {
    case ACTION_OPEN: records_open(app); break;
    case ACTION_KNOBS: app_show(app, app->view == VIEW_KNOBS ? app->tab : VIEW_KNOBS); break;
    case ACTION_EXPORT: app_show(app, app->view == VIEW_EXPORT ? app->tab : VIEW_EXPORT); break;
    case ACTION_HELP: app_show(app, app->view == VIEW_HELP ? app->tab : VIEW_HELP); break;
    case ACTION_AXIS: app_tell(app, "That key is for the Compare view, on 3"); break;
    case ACTION_INTERVAL_KIND:
    case ACTION_INTERVAL_SIZE: app_tell(app, "That key is for the Intervals view, on 5"); break;
    case ACTION_BACK: go_back(app); break;
    case ACTION_QUIT: app->quitting = true; break;
    default:
        if (action >= ACTION_VIEW_LANES && action <= ACTION_VIEW_TRACE)
            app_show(app, (ViewId)(action - ACTION_VIEW_LANES));
    }
}

static void point(App *app, Input input) {
    const bool on_list = input.y >= app->list.y && input.y < app->list.y + app->list.height;
    if (input.key == INPUT_PRESS && input.y == 0) {
        for (int tab = 0; tab < TAB_COUNT; tab++)
            if (input.x >= app->tab_edges[tab] && input.x < app->tab_edges[tab + 1])
                app_show(app, (ViewId)tab);
    } else if (VIEWS[app->view]->has_chart && (!on_list || app->dragging)) {
        navigation_point(app, input);
    } else if (input.key == INPUT_WHEEL_UP || input.key == INPUT_WHEEL_DOWN) {
        for (int line = 0; line < 3; line++)
            act(app, input.key == INPUT_WHEEL_UP ? ACTION_UP : ACTION_DOWN);
    } else if (input.key == INPUT_PRESS && on_list) {
        app->selected[app->view] = app->scroll[app->view] + input.y - app->list.y;
    }
}

void app_input(App *app, Input input) {
    const ActionId action = action_for_key(input.key);
    if (!app->trace) {
        app->quitting |= action == ACTION_QUIT || action == ACTION_BACK;
        return;
    }
    if (input.key != INPUT_RELEASE)
        app->message = (Error){0};
    if (app->prompt.answer)
        prompt_input(app, &app->prompt, input);
    else if (input.key >= INPUT_PRESS)
        point(app, input);
    else if (action != ACTION_COUNT)
        act(app, action);
    selection_follow_cursor(app);
}

static bool collect_jobs(App *app) {
    char bytes[64];
    while (read(app->wake_pipe[0], bytes, sizeof bytes) > 0)
        continue;
    const bool worked = job_collect(app, &app->work);
    return job_collect(app, &app->counting) || worked;
}

void app_frame(App *app, int width, int height, int patience_ms) {
    const int64_t deadline_ns = monotonic_ns() + (int64_t)patience_ms * 1000000;
    collect_jobs(app);
    do {
        grid_reset(&app->grid, width, height);
        paint_screen(app);
        const int64_t left_ms = (deadline_ns - monotonic_ns()) / 1000000;
        if (!app_is_busy(app) || left_ms <= 0 ||
            poll(&(struct pollfd){app->wake_pipe[0], POLLIN, 0}, 1, (int)left_ms) <= 0)
            return;
        collect_jobs(app);
    } while (!app->quitting);
}
