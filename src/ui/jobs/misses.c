#include "ui/jobs/misses.h"

#include "ui/jobs/analyses.h"

typedef struct {
    const Machine *machine;
    const Code *code;
    Scope scope;
} Question;

static bool answers(const void *key, const void *wanted) {
    return range_equal(((const Question *)key)->scope.range, ((const Question *)wanted)->scope.range);
}

static void *simulate(const Timeline *timeline, const void *key, Task *task, Error *error) {
    const Question *question = key;
    return misses_of_scope(&(MissRequest){timeline, question->machine, question->code, true},
                           &question->scope, task, error);
}

static void release(void *misses) {
    misses_free(misses);
}

static const MemoKind WHOLE = {sizeof(Question), answers, simulate, release},
                      PART = {sizeof(Question), answers, simulate, release};

const char *why_no_misses(const App *app) {
    const Trace *trace = app->opened->trace;
    return why_no_references(trace) ? why_no_references(trace)
           : trace->bundle_of       ? "a bundle has no records to simulate caches with"
                                    : NULL;
}

static const Misses *misses_of(App *app, const MemoKind *kind, const Display *display, Scope scope) {
    const Opened *opened = &app->sides[app_side_of(app, display)];
    code_need(app);
    return opened->code && !opened->trace->bundle_of && !why_no_references(opened->trace)
               ? memo_get(app, kind, display->timeline,
                          &(Question){opened_machine(opened), opened->code, scope})
               : NULL;
}

const Misses *misses_for_lanes(App *app, const Display *display) {
    return misses_of(app, &WHOLE, display, (Scope){timeline_whole(display->timeline)});
}

const Misses *misses_latest(const App *app, const Display *display) {
    return memo_peek(app, &WHOLE, display->timeline);
}

const Misses *misses_for_tables(App *app) {
    const Display *display = app_display(app);
    const Scope scope = {range_length(display->selection) ? display->selection
                                                          : timeline_whole(display->timeline),
                         display->cpus, display->threads};
    if (app->opened->trace->bundle_of)
        return app->opened->wide_run->misses;
    return scope_is_whole(display->timeline, &scope) ? misses_for_lanes(app, display)
                                                     : misses_of(app, &PART, display, scope);
}
