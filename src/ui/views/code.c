/* The Code view: one thread's flame chart under the lanes, and the profile of what is visible. */
#include "ui/views/views.h"

#include "code/profile/calls.h"
#include "model/timeline/code_on_time.h"
#include "model/timeline/instr_ranges.h"
#include "ui/jobs/analyses.h"
#include "ui/keys/navigation.h"
#include "ui/keys/search.h"
#include "view/flame.h"
#include "view/reports/difference.h"
#include "view/table.h"

#include <stdlib.h>
#include <string.h>

enum { NEIGHBOUR_LINES = 2, ROOMY_FROM_LINES = 30 };

typedef enum { BY_SELF, BY_TOTAL, BY_CALLS, BY_NAME, ORDER_COUNT } Order;
static const char *const ORDER_HEADINGS[ORDER_COUNT] = {"self", "total", "calls", "function"};

typedef struct {
    Order order;
    bool one_thread, own_profile; /* the second counts only with two traces */
    int flame_lines;              /* the most so far, so that the profile does not jump */
    FunctionId selected;          /* in the last frame; or NO_FUNCTION */
} CodeState;

static CodeState *state_of(const App *app) {
    return view_state(app, &CODE_VIEW);
}

/* The profile */

typedef struct {
    const Code *code;
    Scope scope;
    ThreadId thread; /* or NO_THREAD for all that are chosen */
    Order order;
} Question;

typedef struct {
    Question question;
    Profile *profile;
} Answer;

static bool answers(const void *key, const void *wanted) {
    const Question *had = key, *asked = wanted;
    return range_equal(had->scope.range, asked->scope.range) && had->thread == asked->thread &&
           had->order == asked->order;
}

static int compare_rows(const void *left, const void *right, void *context) {
    const FunctionCost *a = left, *b = right;
    const Question *question = context;
    const Function *functions = question->code->functions.at;
    const int order = question->order == BY_TOTAL ? COMPARE(b->cost.total, a->cost.total)
                      : question->order == BY_CALLS
                          ? COMPARE(b->cost.calls, a->cost.calls)
                          : strcmp(functions[a->function].label, functions[b->function].label);
    return order ? order : COMPARE(a->function, b->function);
}

/* Without a task, the estimate. */
static void *count(const Timeline *timeline, const void *key, Task *task, Error *error) {
    Question question = *(const Question *)key;
    InstrRanges ranges = scope_instr_ranges_of(timeline, &question.scope, question.thread);
    Profile *profile = task ? profile_exact(question.code, ranges.at, ranges.count, task, error)
                            : profile_estimate(question.code, ranges.at, ranges.count);
    ARRAY_FREE(&ranges);
    if (!profile)
        return NULL;
    if (question.order != BY_SELF && profile->functions.count)
        qsort_r(profile->functions.at, profile->functions.count, sizeof(FunctionCost), compare_rows,
                &question);
    Answer *answer = NEW(Answer, 1);
    *answer = (Answer){question, profile};
    return answer;
}

static void *estimate(const Timeline *timeline, const void *key, Task *task, Error *error) {
    (void)task;
    return count(timeline, key, NULL, error);
}

static void release(void *result) {
    profile_free(((Answer *)result)->profile);
    free(result);
}

/* The estimate comes at once, and the exact profile when the ends of the range have been read. */
static const Profile *current_profile(App *app, const Question *question) {
    static const MemoKind ESTIMATE = {sizeof(Question), answers, estimate, release},
                          EXACT = {sizeof(Question), answers, count, release};
    const Timeline *timeline = app_loaded(app)->timeline;
    const Answer *rough = memo_get(app, &ESTIMATE, timeline, question);
    const bool is_enough = rough && answers(&rough->question, question) && !rough->profile->estimated_instrs;
    const Answer *exact = is_enough ? NULL : memo_get(app, &EXACT, timeline, question);
    const Answer *best = exact && answers(&exact->question, question) ? exact : rough;
    return best ? best->profile : NULL;
}

static void paint_neighbours(Pen pen, const Profile *profile, const char *label, FunctionCosts costs) {
    pen_print(&pen, ROLE_SOFT, "%-11s", label);
    ARRAY_EACH (cost, &costs) {
        pen_print(&pen, ROLE_TEXT, "%s", profile->code->functions.at[cost->function].label);
        pen_print(&pen, ROLE_SOFT, cost->cost.calls ? " %s ×%s   " : " %s   ",
                  format_percent(percent_of((double)cost->cost.total, (double)profile->instrs)).text,
                  format_compact((double)cost->cost.calls).text);
    }
    if (costs.count == 0)
        pen_print(&pen, ROLE_FAINT, "nothing");
    ARRAY_FREE(&costs);
}

static void paint_profile(App *app, const Profile *profile, Area area) {
    CodeState *state = state_of(app);
    const Area list = {area.x, area.y + 1, area.width, area.height - 2 - NEIGHBOUR_LINES};
    const int count = (int)profile->functions.count, first = list_first_row(app, count, list),
              selected = view_slot(app, &CODE_VIEW)->selected;
    Table table = function_table(profile, (size_t)first, (size_t)MAX(list.height, 0));
    table.sorted = ORDER_HEADINGS[state->order];
    paint_table(&app->grid, titled_list(list), &table, 0, (size_t)(selected - first));
    table_free(&table);
    const int y = list.y + list.height;
    paint_rule(app, (Area){0, y, area.width, 1});
    if (count == 0)
        return;
    state->selected = profile->functions.at[selected].function;
    paint_neighbours(pen_at(&app->grid, 1, y + 1), profile, "called by",
                     profile_callers(profile, &(FunctionIds){&state->selected, 1}));
    paint_neighbours(pen_at(&app->grid, 1, y + 2), profile, "calls",
                     profile_callees(profile, &(FunctionIds){&state->selected, 1}));
}

bool code_shows_difference(const App *app) {
    return app->difference && app->difference->functions.count && !state_of(app)->own_profile;
}

static void paint_difference(App *app, Area area) {
    const ChangeList *changes = &app->difference->functions;
    const Area list = {area.x, area.y + 2, area.width, area.height - 2};
    const int first = list_first_row(app, (int)changes->count, list),
              selected = view_slot(app, &CODE_VIEW)->selected;
    Pen pen = pen_at(&app->grid, 1, area.y);
    pen_print(&pen, ROLE_HEADING, "Difference in profile");
    pen_print(&pen, ROLE_SOFT, "  over the whole of %s (A) and %s (B)", app->sides[BEFORE].trace->name,
              app->sides[AFTER].trace->name);
    pen_print(&pen, ROLE_FAINT, "  X: one trace");
    Table table = change_table(app->difference, changes, (size_t)first, (size_t)MAX(list.height, 0));
    paint_table(&app->grid, titled_list(list), &table, 0, (size_t)(selected - first));
    table_free(&table);
    state_of(app)->selected = NO_FUNCTION;
    const Code *code = app->opened->code;
    for (FunctionId id = 0; id < code->functions.count; id++)
        if (strcmp(code->functions.at[id].name, changes->at[selected].name) == 0)
            state_of(app)->selected = id;
}

static ThreadId profiled_thread(App *app) {
    return state_of(app)->one_thread ? flame_thread(app_display(app)) : NO_THREAD;
}

static void paint_caption(App *app, const Profile *profile, int y) {
    const Display *display = app_display(app);
    const ThreadId thread = profiled_thread(app);
    Pen pen = pen_at(&app->grid, 1, y);
    pen_print(&pen, ROLE_HEADING, "Profile");
    pen_print(&pen, ROLE_SOFT, " of %s, %s%s instrs",
              thread == NO_THREAD ? (display->threads ? "the chosen threads" : "all threads")
                                  : thread_name(&app->opened->trace->threads.at[thread]).text,
              range_length(display->selection) ? "selected " : "",
              format_compact((double)profile->instrs).text);
}

static void paint(App *app, Area area) {
    const Display *display = app_display(app);
    const int end = area.y + area.height;
    app->charts[0] = paint_lanes_above(app, area);
    int y = app->charts[0].plot.y + app->charts[0].plot.height;
    state_of(app)->selected = NO_FUNCTION;
    if (!code_require(app, (Area){0, y, area.width, end - y}))
        return;
    const int flame_end =
        paint_flame(&app->grid, display, &app->charts[0], (Area){0, y, area.width, (end - y) * 2 / 5 + 1});
    state_of(app)->flame_lines = CLAMP(state_of(app)->flame_lines, flame_end - y, (end - y) * 2 / 5 + 1);
    y += state_of(app)->flame_lines + (area.height > ROOMY_FROM_LINES);
    if (code_shows_difference(app)) {
        paint_difference(app, (Area){0, y, area.width, end - y});
        return;
    }
    const Profile *profile = current_profile(app, &(Question){app->opened->code, display_scope(display),
                                                              profiled_thread(app), state_of(app)->order});
    if (!profile || end - y < NEIGHBOUR_LINES + 4)
        return;
    paint_caption(app, profile, y);
    paint_profile(app, profile, (Area){0, y + 1, area.width, end - y - 1});
}

/* Keys */

static void step_thread(App *app, int direction) {
    Display *display = app_display(app);
    RowList *rows = &display->rows[ROWS_THREADS];
    rows->cursor_id = flame_thread(display);
    rows->cursor_id =
        rows->ids.at[(rows_cursor_place(rows) + rows->ids.count + (size_t)direction) % rows->ids.count];
    display->followed = rows->cursor_id;
    cursor_to_time(app, display->cursor_time);
}

static void next_thread(App *app) {
    step_thread(app, 1);
}

static void previous_thread(App *app) {
    step_thread(app, -1);
}

static void toggle_threads(App *app) {
    state_of(app)->one_thread = !state_of(app)->one_thread;
    state_of(app)->own_profile = true;
}

static void toggle_difference(App *app) {
    state_of(app)->own_profile = !state_of(app)->own_profile;
    view_slot(app, &CODE_VIEW)->selected = 0;
    if (!app->difference)
        app_tell(app, "There is a difference only between two traces; open the second with --against");
}

static void open_selected(App *app, const View *view) {
    if (app->opened->code && state_of(app)->selected != NO_FUNCTION)
        function_view_open(app, view, state_of(app)->selected, profiled_thread(app));
}

static void list_function(App *app) {
    open_selected(app, &LISTING_VIEW);
}

static void show_calls(App *app) {
    open_selected(app, &CALLS_VIEW);
}

static bool act(App *app, ActionId action) {
    CodeState *state = state_of(app);
    if (action == ACTION_SORT) {
        state->own_profile = true;
        state->order = (Order)((state->order + 1) % ORDER_COUNT);
        view_slot(app, &CODE_VIEW)->selected = 0;
    } else if (action != ACTION_OPEN && action != ACTION_WHAT_IF) {
        return act_by_selecting(app, action);
    } else if (app->opened->code && state->selected != NO_FUNCTION) {
        (action == ACTION_OPEN ? search_find_function : forecast_ask_about_function)(app, state->selected);
    }
    return true;
}

static const ViewKey KEYS[] = {{"L", "Source or assembly", "source", list_function},
                               {"I", "Whole name, callers, callees", "callers", show_calls},
                               {"t", "Next thread's stacks", "thread", next_thread},
                               {"T", "Previous thread's stacks", NULL, previous_thread},
                               {"A", "Profile all threads or one", "all or one", toggle_threads},

                               {"X", "The difference, or one trace", NULL, toggle_difference},
                               {0}};

static const Hint HINTS[] = {HINT(ACTION_OPEN, "next call"),
                             {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
                             HINT(ACTION_WHAT_IF, "if faster?"),
                             HINT(ACTION_SORT, "sort"),
                             {ACTION_PAN_LEFT, ACTION_PAN_RIGHT, "pan"},
                             HINT(ACTION_MARK, "select"),
                             HINT(ACTION_SEARCH, "find"),
                             {0}};

const View CODE_VIEW = {"Code",
                        "8",
                        "Code: flame chart, profile",
                        paint,
                        act,
                        HINTS,
                        KEYS,
                        .state_bytes = sizeof(CodeState),
                        .has_tab = true,
                        .has_chart = true,
                        .is_picture = true,
                        .picture = PICTURE_CODE,
                        .shows_stacks = true,
                        .shows_lanes = true};
