/* One function's source lines or instructions, each with how often it ran in what is visible. */
#include "ui/views/views.h"

#include "model/timeline/instr_ranges.h"
#include "ui/jobs/misses.h"
#include "view/reports/profile.h"

typedef struct {
    FunctionQuestion question;
    bool shows_assembly, is_placed; /* the second: it has scrolled to the hottest */

} ListingState;

static ListingState *state_of(const App *app) {
    return view_state(app, &LISTING_VIEW);
}

bool function_questions_equal(const void *had, const void *asked) {
    const FunctionQuestion *a = had, *b = asked;
    return a->function == b->function && a->thread == b->thread &&
           range_equal(a->scope.range, b->scope.range);
}

void function_view_open(App *app, const View *view, FunctionId function, ThreadId thread) {
    *(FunctionQuestion *)view_state(app, view) = (FunctionQuestion){app->opened->code, function, thread};
    state_of(app)->is_placed = false;
    view_slot(app, view)->scroll = 0;
    app->page_view = NULL;
    app_show(app, view);
}

static void *count(const Timeline *timeline, const void *key, Task *task, Error *error) {
    const FunctionQuestion *question = key;
    InstrRanges ranges = scope_instr_ranges_of(timeline, &question->scope, question->thread);
    Annotation *annotation =
        annotation_new(question->code, question->function, ranges.at, ranges.count, task, error);
    ARRAY_FREE(&ranges);
    return annotation;
}

static void release(void *annotation) {
    annotation_free(annotation);
}

static const MemoKind ANNOTATION = {sizeof(FunctionQuestion), function_questions_equal, count, release};

static void fill(App *app, Page *page) {
    enum { LINES_ABOVE = 6 };
    ListingState *state = state_of(app);
    const Annotation *annotation = memo_peek(app, &ANNOTATION, app_loaded(app)->timeline);
    if (!annotation || annotation->function != state->question.function)
        return;
    Annotation shown = *annotation;
    const Misses *misses = misses_latest(app, app_display(app));
    ARRAY_OWN(&shown.instructions);
    if (misses && state->question.thread == NO_THREAD &&
        scope_is_whole(app_loaded(app)->timeline, &state->question.scope))
        annotation_add_misses(&shown, &misses->sites);
    annotation = &shown;
    SourceListing source = state->shows_assembly ? (SourceListing){0}
                                                 : source_listing_new(app->opened->code, annotation,
                                                                      app->opened->source.trace.binaries);
    const int hottest = report_listing(page, app->opened->code, annotation, &source);
    source_listing_free(&source);
    ARRAY_FREE(&shown.instructions);
    if (!state->is_placed)
        view_slot(app, &LISTING_VIEW)->scroll = hottest < app->grid.height / 2 ? 0 : hottest - LINES_ABOVE;
    state->is_placed = true;
}

static void paint(App *app, Area area) {
    FunctionQuestion *question = &state_of(app)->question;
    question->scope = display_scope(app_display(app));
    memo_get(app, &ANNOTATION, app_loaded(app)->timeline, question);
    paint_report(app, area, fill);
}

static void toggle_assembly(App *app) {
    state_of(app)->shows_assembly = !state_of(app)->shows_assembly;
    state_of(app)->is_placed = false;
    app->page_view = NULL;
}

static const ViewKey KEYS[] = {{"L", "The other of the two", "source or assembly", toggle_assembly}, {0}};

const View LISTING_VIEW = {"Listing",
                           .paint = paint,
                           act_by_scrolling,
                           READING_HINTS,
                           KEYS,
                           .state_bytes = sizeof(ListingState),
                           .exports_screen = true,
                           .of_one_trace = true};
