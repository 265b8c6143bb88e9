/* The Forecast view: how the program would scale, as it is or after the changes that the user asks about. */
#include <stdlib.h>
#include <string.h>

#include "ui/jobs/analyses.h"
#include "ui/keys/links.h"
#include "ui/views/views.h"
#include "view/reports/causes.h"

enum { MOST_CHANGES = 8 };

typedef enum { CHANGE_LOCK, CHANGE_SPEED, CHANGE_PADDING, CHANGE_KINDS } ChangeKind;
typedef const char *ChangeWords[CHANGE_KINDS][MOST_CHANGES];

typedef struct {
    const Causes *causes;
    Name changes[MOST_CHANGES];
    ChangeKind kinds[MOST_CHANGES];
    size_t count;
} Question;

typedef struct {
    Question questions[SIDES]; /* two traces may not have the same locks */
    ChangeWords words;         /* for forecast_changes() */
    FunctionId asked_about;
    Name variable; /* the same */
} ForecastState;

static ForecastState *state_of(const App *app) {
    return view_state(app, &FORECAST_VIEW);
}

static Question *question_of(const App *app) {
    return &state_of(app)->questions[app_side(app)];
}

static Changes changes_of(const Question *question, ChangeWords words) {
    Words lists[CHANGE_KINDS] = {{words[CHANGE_LOCK]}, {words[CHANGE_SPEED]}, {words[CHANGE_PADDING]}};
    for (size_t i = 0; i < question->count; i++)
        words[question->kinds[i]][lists[question->kinds[i]].count++] = question->changes[i].text;
    return (Changes){lists[CHANGE_LOCK], lists[CHANGE_SPEED], lists[CHANGE_PADDING]};
}

Changes forecast_changes(const App *app) {
    return changes_of(question_of(app), state_of(app)->words);
}

/* A function's new factor replaces its old one. */
static void add_change(App *app, const char *text, ChangeKind kind) {
    Question *question = question_of(app);
    const char *colon = kind == CHANGE_SPEED ? strrchr(text, ':') : NULL;
    const size_t length = colon ? (size_t)(colon - text) + 1 : sizeof(Name);
    size_t place = 0;
    while (place < question->count && strncmp(question->changes[place].text, text, length) != 0)
        place++;
    if (place == MOST_CHANGES) {
        app_warn(app, "That is more than %d changes; R takes them back", MOST_CHANGES);
        return;
    }
    question->changes[place] = name_of(text);
    question->kinds[place] = kind;
    question->count = MAX(question->count, place + 1);
}

void forecast_set_changes(App *app, const Changes *changes) {
    question_of(app)->count = 0;
    ARRAY_EACH (name, &changes->without_locks)
        add_change(app, *name, CHANGE_LOCK);
    ARRAY_EACH (speedup, &changes->faster)
        add_change(app, *speedup, CHANGE_SPEED);
    ARRAY_EACH (name, &changes->padded)
        add_change(app, *name, CHANGE_PADDING);
}

void forecast_ask_about_lock(App *app, const char *name) {
    add_change(app, name, CHANGE_LOCK);
    app_show(app, &FORECAST_VIEW);
}

static void ask_once_timed(App *app) {
    WhatIf tried = {0};
    const Timing *timing = timing_of(opened_causes(app->opened));
    if (!timing) {
        app_warn(app, "There is no forecast in cycles to change");
    } else if (what_if_pad(&tried, timing, state_of(app)->variable.text, &app->message)) {
        add_change(app, state_of(app)->variable.text, CHANGE_PADDING);
        app_show(app, &FORECAST_VIEW);
    }
    what_if_free(&tried);
}

void forecast_ask_about_variable(App *app, const char *name) {
    state_of(app)->variable = name_of(name);
    if (analyses_await(app, BIT(ANALYSIS_TIMING), ask_once_timed))
        ask_once_timed(app);
}

static bool answer_factor(App *app, const char *answer, Error *error) {
    double factor;
    if (!parse_number(answer, &factor) || factor < 1e-3 || factor > 1e9)
        return FAIL_USAGE(error, "'%s' is not a factor", answer);
    char *change =
        memory_format("%s:%s", app->opened->code->functions.at[state_of(app)->asked_about].label, answer);
    add_change(app, change, CHANGE_SPEED);
    free(change);
    app_show(app, &FORECAST_VIEW);
    return true;
}

void forecast_ask_about_function(App *app, FunctionId function) {
    state_of(app)->asked_about = function;
    prompt_open(&app->prompt, answer_factor,
                format_word("What if %.30s were faster by a factor of",
                            app->opened->code->functions.at[function].label)
                    .text,
                "2", "");
}

static bool answers(const void *key, const void *wanted) {
    const Question *had = key, *asked = wanted;
    bool same = had->causes == asked->causes && had->count == asked->count;
    for (size_t i = 0; same && i < had->count; i++)
        same = strcmp(had->changes[i].text, asked->changes[i].text) == 0;
    return same;
}

static void *compute(const Timeline *timeline, const void *key, Task *task, Error *error) {
    (void)timeline;
    const Question *question = key;
    ChangeWords words;
    const Changes changes = changes_of(question, words);
    return forecast_in_full(question->causes, &changes, task, error);
}

static void release(void *forecast) {
    forecast_free(forecast);
}

static const MemoKind FORECAST = {sizeof(Question), answers, compute, release};

static void fill(App *app, Page *page) {
    const Forecast *forecast = memo_peek(app, &FORECAST, app_loaded(app)->timeline);
    if (forecast)
        report_forecast(page, forecast);
}

static void paint(App *app, Area area) {
    Question *question = question_of(app);
    question->causes = causes_require(app, area);
    if (!question->causes || (forecast_changes(app).padded.count && !app->opened->timing))
        return;
    memo_get(app, &FORECAST, app_loaded(app)->timeline, question);
    paint_report(app, area, fill);
}

static void reset(App *app) {
    question_of(app)->count = 0;
}

static const ViewKey KEYS[] = {{"R", "Take back the what-ifs", "as it is", reset}, {0}};
static const Hint HINTS[] = {{ACTION_UP, ACTION_DOWN, "scroll"},
                             HINT(ACTION_PATH, "light the path"),
                             {.what = "export", .opens = &EXPORT_VIEW},
                             HINT(ACTION_BACK, "back"),
                             {0}};

const View FORECAST_VIEW = {"Forecast",
                            "u",
                            "Forecast: how it would scale",
                            paint,
                            act_by_scrolling,
                            HINTS,
                            KEYS,
                            .state_bytes = sizeof(ForecastState),
                            .picture = PICTURE_FORECAST};
