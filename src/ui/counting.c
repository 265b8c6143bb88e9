#include "ui/counting.h"

#include "ui/naming.h"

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
    return question->causes ? analysis_in_full(timeline, &question->scope, question->causes, task, error)
                            : analysis_new(timeline, &question->scope, question->in_depth, task, error);
}

static void release(void *analysis) {
    analysis_free(analysis);
}

static void order_threads(App *app, const Timeline *timeline, const void *result) {
    const Analysis *analysis = result;
    ARRAY_EACH (loaded, &app->schedules)
        if (loaded->timeline == timeline)
            display_order_threads(&loaded->display, app->thread_order, analysis->stats);
}

static const MemoKind ANALYSIS = {sizeof(Question), answers, count, release, order_threads};

const Analysis *counting_analysis(App *app, const Display *display, bool in_depth) {
    const Analysis *latest =
        memo_get(app, &ANALYSIS, display->timeline,
                 &(Question){display_scope(display), in_depth, in_depth ? causes_need(app) : NULL});
    return latest && latest->in_depth >= in_depth ? latest : NULL;
}

const Analysis *counting_latest(const App *app, const Display *display) {
    return memo_peek(app, &ANALYSIS, display->timeline);
}
