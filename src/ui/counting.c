#include "ui/counting.h"

#include "ui/views.h"

#include <string.h>

typedef struct {
    Loaded *loaded;
    const Timeline *timeline;
    Scope scope;
    bool in_depth;
    Analysis *analysis;
} Counting;

static bool count(void *payload, Task *task, Error *error) {
    Counting *counting = payload;
    counting->analysis = analysis_new(counting->timeline, &counting->scope, counting->in_depth, task, error);
    return counting->analysis != NULL;
}

static void finish_counting(App *app, void *payload, const Error *error) {
    const Counting *counting = payload;
    analysis_free(error ? counting->analysis : counting->loaded->analysis);
    if (error)
        return;
    counting->loaded->analysis = counting->analysis;
    display_order_threads(&counting->loaded->display, app->thread_order, counting->analysis->stats);
    app->page_view = VIEW_COUNT;
}

const Analysis *counting_analysis(App *app, Loaded *loaded, bool in_depth) {
    static const JobKind COUNT = {count, finish_counting};
    const Scope scope = display_scope(&loaded->display);
    const Analysis *latest =
        loaded->analysis && (loaded->analysis->in_depth || !in_depth) ? loaded->analysis : NULL;
    if (latest && memcmp(&latest->scope.range, &scope.range, sizeof scope.range) == 0)
        return latest;
    /* A count for the other half of Compare is left to finish, so that the two do not cancel each other. */
    const Counting *running = app->counting.kind == &COUNT ? app->counting.payload : NULL;
    const bool wait = running && (running->loaded != loaded ? app->view == VIEW_COMPARE
                                                            : running->in_depth >= in_depth &&
                                                                  memcmp(&running->scope.range, &scope.range,
                                                                         sizeof scope.range) == 0);
    if (!wait) {
        Counting *counting = NEW(Counting, 1);
        *counting = (Counting){loaded, loaded->timeline, scope, in_depth, NULL};
        job_start(app, &app->counting, &COUNT, counting);
    }
    return latest;
}

void counting_forget(App *app) {
    job_cancel(app, &app->counting);
    intervals_forget(app);
    for (size_t i = 0; i < app->schedule_count; i++) {
        analysis_free(app->schedules[i].analysis);
        app->schedules[i].analysis = NULL;
    }
    app->page_view = VIEW_COUNT;
}
