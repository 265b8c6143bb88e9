#include "ui/keys/filters.h"

#include "base/limits.h"
#include "trace/choices.h"
#include "ui/jobs/summaries.h"
#include "ui/keys/navigation.h"
#include "ui/views/views.h"

#include <string.h>

void filter_free(Filter *filter) {
    free(filter->chosen[BEFORE]);
    free(filter->chosen[AFTER]);
    free(filter->list);
    *filter = (Filter){0};
}

static size_t flag_count(const App *app, RowsKind kind, int side) {
    return kind == ROWS_LANES ? LIMIT_CPUS : app->sides[side].trace->threads.count;
}

void filter_take(const App *app, Filter *filter, RowsKind kind, bool *chosen) {
    const int side = app_side(app);
    filter_free(filter);
    filter->chosen[side] = chosen;
    if (chosen && app->difference)
        filter->chosen[!side] = kind == ROWS_LANES ? memcpy(NEW(bool, LIMIT_CPUS), chosen, LIMIT_CPUS)
                                                   : partners_of(app->difference, side, chosen);
}

bool filter_set(const App *app, Filter *filter, RowsKind kind, const char *list, Error *error) {
    bool *chosen = NULL;
    if (list && *list &&
        !(chosen = kind == ROWS_LANES ? choose_cpus(list, error)
                                      : choose_threads(app->opened->trace, list, error)))
        return false;
    filter_take(app, filter, kind, chosen);
    filter->list = chosen ? memory_format("%s", list) : NULL;
    return true;
}

void filter_list_rows(const App *app, const Filter *filter, RowsKind kind, int side, Text *list) {
    for (size_t i = 0; filter->chosen[side] && i < flag_count(app, kind, side); i++)
        if (filter->chosen[side][i])
            text_append(list, "%s%s", list->count ? "," : "",
                        kind == ROWS_LANES ? format_word("cpu%zu", i).text
                                           : app->sides[side].trace->threads.at[i].label);
}

void filters_apply(const App *app, Display *display) {
    const int side = app_side_of(app, display);
    const Summary *summary = summary_latest(app, display);
    display->cpus = app->filters[ROWS_LANES].chosen[side];
    display->threads = app->filters[ROWS_THREADS].chosen[side];
    for (size_t kind = 0; kind < ROWS_KIND_COUNT; kind++)
        display->pins[kind] = app->pins[kind].chosen[side];
    display_order_lanes(display, app->lane_order);
    display_order_threads(display, summary ? app->thread_order : THREAD_ORDER_PROCESS,
                          summary ? summary->stats : NULL);
}

static bool answer_filter(App *app, const char *answer, Error *error) {
    const RowsKind kind = app_rows_kind(app);
    if (app->work.kind)
        return FAIL(error, "Still busy; try again in a moment");
    memos_forget(app, NULL);
    if (!filter_set(app, &app->filters[kind], kind, answer, error))
        return false;
    ARRAY_EACH (loaded, &app->schedules)
        filters_apply(app, &loaded->display);
    cursor_find_slice(app);
    return true;
}

static void sort_next_way(App *app) {
    Loaded *loaded = app_loaded(app);
    if (app_rows_kind(app) == ROWS_LANES) {
        app->lane_order = (LaneOrder)((app->lane_order + 1) % LANE_ORDER_COUNT);
        for (size_t i = 0; i < app->schedules.count; i++)
            display_order_lanes(&app->schedules.at[i].display, app->lane_order);
        app_tell(app, "Sorted by %s", lane_order_name(app->lane_order));
        return;
    }
    app->thread_order = (ThreadOrder)((app->thread_order + 1) % THREAD_ORDER_COUNT);
    ARRAY_EACH (each, &app->schedules) {
        const Summary *summary = summary_latest(app, &each->display);
        if (summary)
            display_order_threads(&each->display, app->thread_order, summary->stats);
    }
    RowList *rows = &loaded->display.rows[ROWS_THREADS];
    rows->cursor_id = rows->ids.at[0];
    cursor_find_slice(app);
    app_tell(app, "Sorted by %s",
             app->thread_order ? thread_order_column(app->thread_order)->title : "process");
}

static void toggle_pin(App *app) {
    const RowsKind kind = app_rows_kind(app);
    const RowList *rows = &app_display(app)->rows[kind];
    if (!app->view->has_chart || rows->ids.count == 0 || app->work.kind) {
        app_warn(app,
                 app->work.kind ? "Still busy; try again in a moment" : "Put the cursor on a row to pin it");
        return;
    }
    const uint32_t id = rows->ids.at[rows_cursor_place(rows)];
    const uint32_t row = kind == ROWS_LANES ? display_schedule(app_display(app))->lanes[id].cpu : id;
    const size_t count = flag_count(app, kind, app_side(app));
    const bool *pinned = app->pins[kind].chosen[app_side(app)];
    bool *pins = pinned ? memcpy(NEW(bool, count), pinned, count) : NEW(bool, count);
    pins[row] = !pins[row];
    filter_take(app, &app->pins[kind], kind, pins);
    ARRAY_EACH (loaded, &app->schedules)
        filters_apply(app, &loaded->display);
    app_tell(
        app, pins[row] ? "Pinned %s to the top" : "%s is no longer pinned",
        (kind == ROWS_LANES ? format_word("cpu%u", row) : thread_name(&app->opened->trace->threads.at[id]))
            .text);
}

static void toggle_density(App *app) {
    app->density = app_display(app)->dense ? DENSITY_SPARSE : DENSITY_DENSE;
    for (size_t i = 0; i < app->schedules.count; i++)
        app->schedules.at[i].display.dense = app->density == DENSITY_DENSE;
}

bool filters_act(App *app, ActionId action) {
    const RowsKind kind = app_rows_kind(app);
    const char *list = app->filters[kind].list;
    switch (action) {
    case ACTION_SORT: sort_next_way(app); break;
    case ACTION_FILTER:
        prompt_open(&app->prompt, answer_filter,
                    kind == ROWS_LANES ? "Show CPUs:" : "Show threads:", list ? list : "",
                    kind == ROWS_LANES ? "0-3,8; nothing for all" : "145,B,150-160,pid=140; nothing for all");
        break;
    case ACTION_PIN: toggle_pin(app); break;
    case ACTION_DENSE: toggle_density(app); break;
    default: return false;
    }
    return true;
}
