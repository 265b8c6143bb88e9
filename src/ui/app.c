#include "ui/app.h"

#include "ui/jobs/loading.h"
#include "ui/jobs/stacks.h"
#include "ui/keys/filters.h"
#include "ui/keys/links.h"
#include "ui/keys/navigation.h"
#include "ui/keys/notes.h"
#include "ui/keys/schedules.h"
#include "ui/keys/search.h"
#include "ui/views/views.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

App *app_new(const BrowseRequest *request, Theme theme, Error *error) {
    App *app = NEW(App, 1);
    if (pipe2(app->wake_pipe, O_CLOEXEC | O_NONBLOCK) != 0) {
        error_set(error, ERROR_FAILED, "cannot make a pipe: %s", strerror(errno));
        free(app);
        return NULL;
    }
    app->request = request;
    app->opened = &app->sides[BEFORE];
    app->grid.theme = theme;
    app->slots = NEW(ViewSlot, VIEW_COUNT);
    app->view = app->tab = app->pictured = VIEWS[0];
    loading_start(app);
    return app;
}

void app_drop_traces(App *app) {
    job_cancel(app, &app->work);
    job_cancel(app, &app->analysing);
    memos_forget(app, NULL);
    links_forget(app);
    views_release(app);
    ARRAY_EACH (loaded, &app->schedules)
        loaded_free(loaded);
    ARRAY_FREE(&app->schedules);
    for (size_t kind = 0; kind < ROWS_KIND_COUNT; kind++) {
        filter_free(&app->filters[kind]);
        filter_free(&app->pins[kind]);
    }
    difference_free(app->difference);
    for (int side = BEFORE; side < SIDES; side++)
        opened_free(&app->sides[side]);
    app->difference = NULL;
    app->query = (Query){0};
    app->marking = app->dragging = false;
}

void app_free(App *app) {
    if (!app)
        return;
    job_cancel(app, &app->loading);
    app_drop_traces(app);
    view_slots_free(app);
    ARRAY_FREE(&app->memos);
    free(app->waiting_search);
    prompt_close(&app->prompt);
    ARRAY_FREE(&app->trail);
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

void app_show(App *app, const View *view) {
    if (view->prepare && !view->prepare(app))
        return;
    Range *selection = &app_display(app)->selection;
    if (view->lists_places && range_equal(*selection, app->listed_selection))
        *selection = (Range){0};
    if (app->code_failure.kind == ERROR_CANCELLED)
        app->code_failure = (Error){0};
    if (view != app->view)
        memos_cancel(app);
    /* A flame chart stays with the thread whose row the cursor is on, even where that is blocked. */
    const bool keeps_thread =
        view->shows_stacks && app_rows_kind(app) == ROWS_THREADS && app_display(app)->has_cursor;
    app->view = view;
    app->tab = view->has_tab ? view : app->tab;
    app->pictured = view->is_picture ? view : app->pictured;
    if (!keeps_thread)
        cursor_settle(app);
}

bool app_back_stops_reading(App *app) {
    const Display *display = app_display(app);
    const bool has_other_use = app->view != app->tab || app->trail.count || app->marking ||
                               range_length(display->selection) || display->followed != NO_THREAD ||
                               *app->lit.text;
    return app->analysing.kind && (app->awaiting || !has_other_use);
}

/* Undoes one thing, the most recent kind first. */
static void go_back(App *app) {
    Display *display = app_display(app);
    if (app->work.kind) {
        job_cancel(app, &app->work);
        app_tell(app, "Cancelled");
    } else if (app_back_stops_reading(app)) {
        job_cancel(app, &app->analysing);
        app_tell(app, "Stopped reading the code; the files that were done stay cached");
    } else if (app->view != app->tab) {
        app_show(app, app->tab);
    } else if (!app->view->has_chart) {
        app_show(app, app->pictured);
    } else if (app->trail.count) {
        links_go_back(app);
    } else if (app->marking || range_length(display->selection)) {
        app->marking = false;
        display->selection = (Range){0};
    } else if (display->followed != NO_THREAD) {
        display->followed = NO_THREAD;
    } else if (*app->lit.text) {
        app->lit = (Name){0};
    } else {
        app_show(app, app->view->is_picture ? VIEWS[0] : app->pictured);
    }
}

static void act(App *app, ActionId action) {
    const View *view = app->view;
    if ((view->act && view->act(app, action)) || navigation_act(app, action) || search_act(app, action) ||
        schedules_act(app, action) || filters_act(app, action) || colouring_act(app, action) ||
        links_act(app, action) || notes_act(app, action))
        return;
    switch (action) {
    case ACTION_OPEN: records_open(app); break;
    case ACTION_BACK: go_back(app); break;
    case ACTION_QUIT: app->quitting = true; break;
    default: break;
    }
}

static void point(App *app, Input input) {
    const bool on_list = input.y >= app->list.y && input.y < app->list.y + app->list.height;
    if (input.key == INPUT_PRESS && input.y == app->tabs_y) {
        for (size_t i = 0; i < VIEW_COUNT; i++)
            if (input.x >= app->slots[i].tab_x && input.x < app->slots[i].tab_end)
                app_show(app, VIEWS[i]);
    } else if (app->view->has_chart && (!on_list || app->dragging)) {
        navigation_point(app, input);
    } else if (input.key == INPUT_WHEEL_UP || input.key == INPUT_WHEEL_DOWN) {
        for (int line = 0; line < 3; line++)
            act(app, input.key == INPUT_WHEEL_UP ? ACTION_UP : ACTION_DOWN);
    } else if (input.key == INPUT_PRESS && on_list) {
        ViewSlot *slot = view_slot(app, app->view);
        slot->selected = slot->scroll + input.y - app->list.y;
    }
}

void app_input(App *app, Input input) {
    app->has_had_input = true;
    const ActionId action = action_for_key(input.key);
    if (!app->opened->trace) {
        app->quitting |= action == ACTION_QUIT || action == ACTION_BACK;
        return;
    }
    if (input.key != INPUT_RELEASE)
        app->message = (Error){0};
    if (app->prompt.answer)
        prompt_input(app, &app->prompt, input);
    else if (input.key >= INPUT_PRESS)
        point(app, input);
    else if (!views_take_key(app, input.key) && action != ACTION_COUNT)
        act(app, action);
    selection_follow_cursor(app);
}

void app_paste(App *app, const char *text) {
    if (app->prompt.answer)
        prompt_paste(&app->prompt, text);
    else if (app->opened->trace)
        app_warn(app,
                 "Pasted text is not taken for keys; it can go into a note, a search or another question");
}

static void collect_jobs(App *app) {
    char bytes[64];
    while (read(app->wake_pipe[0], bytes, sizeof bytes) > 0)
        continue;
    loading_collect(app);
    job_collect(app, &app->work);
    job_collect(app, &app->analysing);
    memos_collect(app);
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
