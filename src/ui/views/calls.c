/* One function's whole name, the inverted tree of its callers, and its callees, in what is visible. */
#include "ui/views/views.h"

#include "model/timeline/instr_ranges.h"
#include "view/reports/profile.h"

static void *count(const Timeline *timeline, const void *key, Task *task, Error *error) {
    const FunctionQuestion *question = key;
    InstrRanges ranges = scope_instr_ranges_of(timeline, &question->scope, question->thread);
    Profile *profile = profile_exact(question->code, ranges.at, ranges.count, task, error);
    ARRAY_FREE(&ranges);
    return profile;
}

static void release(void *profile) {
    profile_free(profile);
}

static const MemoKind PROFILE = {sizeof(FunctionQuestion), function_questions_equal, count, release};

static void fill(App *app, Page *page) {
    FunctionQuestion *question = view_state(app, &CALLS_VIEW);
    const Profile *profile = memo_peek(app, &PROFILE, app_loaded(app)->timeline);
    if (profile)
        report_calls_of(page, profile, &(FunctionIds){&question->function, 1});
}

static void paint(App *app, Area area) {
    FunctionQuestion *question = view_state(app, &CALLS_VIEW);
    question->scope = display_scope(app_display(app));
    memo_get(app, &PROFILE, app_loaded(app)->timeline, question);
    paint_report(app, area, fill);
}

const View CALLS_VIEW = {"Calls",
                         .paint = paint,
                         act_by_scrolling,
                         READING_HINTS,
                         .state_bytes = sizeof(FunctionQuestion),
                         .exports_screen = true,
                         .of_one_trace = true};
