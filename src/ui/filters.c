#include "ui/filters.h"

#include "trace/choices.h"
#include "ui/counting.h"
#include "ui/navigation.h"

void filter_free(Filter *filter) {
    free(filter->chosen);
    free(filter->list);
    *filter = (Filter){0};
}

bool filter_set(Filter *filter, RowsKind kind, const Trace *trace, const char *list, Error *error) {
    bool *chosen = NULL;
    if (list && *list &&
        !(chosen = kind == ROWS_LANES ? choose_cpus(list, error) : choose_threads(trace, list, error)))
        return false;
    filter_free(filter);
    *filter = (Filter){chosen, chosen ? memory_format("%s", list) : NULL};
    return true;
}

static bool answer_filter(App *app, const char *answer, Error *error) {
    const RowsKind kind = app_rows_kind(app);
    if (app->work.kind)
        return FAIL(error, "Still busy; try again in a moment");
    memos_forget(app, NULL);
    if (!filter_set(&app->filters[kind], kind, app->trace, answer, error))
        return false;
    for (size_t i = 0; i < app->schedules.count; i++) {
        Display *display = &app->schedules.at[i].display;
        display->cpus = app->filters[ROWS_LANES].chosen;
        display->threads = app->filters[ROWS_THREADS].chosen;
        display_order_lanes(display, app->lane_order);
        display_order_threads(display, THREAD_ORDER_PROCESS, NULL);
    }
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
        const Analysis *analysis = counting_latest(app, &each->display);
        if (analysis)
            display_order_threads(&each->display, app->thread_order, analysis->stats);
    }
    RowList *rows = &loaded->display.rows[ROWS_THREADS];
    rows->cursor_id = rows->ids.at[0];
    cursor_find_slice(app);
    app_tell(app, "Sorted by %s", thread_order_name(app->thread_order));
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
    case ACTION_DENSE: toggle_density(app); break;
    default: return false;
    }
    return true;
}
