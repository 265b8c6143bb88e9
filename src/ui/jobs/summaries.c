#include "ui/jobs/summaries.h"

#include "ui/jobs/analyses.h"

typedef struct {
    Scope scope;
    bool in_depth;
    const Causes *causes; /* with these it is explained and named */
} Question;

static bool answers(const void *key, const void *wanted) {
    const Question *had = key, *asked = wanted;
    return range_equal(had->scope.range, asked->scope.range) && had->in_depth >= asked->in_depth &&
           (had->causes == asked->causes || !asked->in_depth);
}

static void *count(const Timeline *timeline, const void *key, Task *task, Error *error) {
    const Question *question = key;
    return question->causes ? summary_in_full(timeline, &question->scope, question->causes, task, error)
                            : summary_new(timeline, &question->scope, question->in_depth, task, error);
}

static void release(void *summary) {
    summary_free(summary);
}

static void order_threads(App *app, const Timeline *timeline, const void *result) {
    const Summary *summary = result;
    ARRAY_EACH (loaded, &app->schedules)
        if (loaded->timeline == timeline)
            display_order_threads(&loaded->display, app->thread_order, summary->stats);
}

static const MemoKind SUMMARY = {sizeof(Question), answers, count, release, order_threads};

const Summary *summary_for(App *app, const Display *display, bool in_depth) {
    const Summary *latest =
        memo_get(app, &SUMMARY, display->timeline,
                 &(Question){display_scope(display), in_depth, in_depth ? causes_need(app) : NULL});
    return latest && latest->in_depth >= in_depth ? latest : NULL;
}

const Summary *summary_latest(const App *app, const Display *display) {
    return memo_peek(app, &SUMMARY, display->timeline);
}
