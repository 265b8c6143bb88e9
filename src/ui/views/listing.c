/* One function's instructions, each with how often it ran in what is visible. */
#include "ui/views/views.h"

#include "model/timeline/instr_ranges.h"
#include "view/reports/profile.h"

typedef struct {
    const Code *code;
    FunctionId function;
    ThreadId thread;
    Scope scope;
} Question;

static bool answers(const void *key, const void *wanted) {
    const Question *had = key, *asked = wanted;
    return had->function == asked->function && had->thread == asked->thread &&
           range_equal(had->scope.range, asked->scope.range);
}

static void *count(const Timeline *timeline, const void *key, Task *task, Error *error) {
    const Question *question = key;
    InstrRanges ranges = scope_instr_ranges_of(timeline, &question->scope, question->thread);
    Annotation *annotation =
        annotation_new(question->code, question->function, ranges.at, ranges.count, task, error);
    ARRAY_FREE(&ranges);
    return annotation;
}

static void release(void *annotation) {
    annotation_free(annotation);
}

static const MemoKind ANNOTATION = {sizeof(Question), answers, count, release};

void listing_open(App *app, FunctionId function, ThreadId thread) {
    *(Question *)view_state(app, &LISTING_VIEW) = (Question){app->opened->code, function, thread};
    view_slot(app, &LISTING_VIEW)->scroll = 0;
    app->page_view = NULL;
    app_show(app, &LISTING_VIEW);
}

static void fill(App *app, Page *page) {
    const Question *question = view_state(app, &LISTING_VIEW);
    const Annotation *annotation = memo_peek(app, &ANNOTATION, app_loaded(app)->timeline);
    if (annotation && annotation->function == question->function)
        report_annotation(page, app->opened->code, annotation);
}

static void paint(App *app, Area area) {
    Question *question = view_state(app, &LISTING_VIEW);
    question->scope = display_scope(app_display(app));
    memo_get(app, &ANNOTATION, app_loaded(app)->timeline, question);
    paint_report(app, area, fill);
}

const View LISTING_VIEW = {"Listing",
                           .paint = paint,
                           act_by_scrolling,
                           READING_HINTS,
                           .state_bytes = sizeof(Question),
                           .exports_screen = true,
                           .of_one_trace = true};
