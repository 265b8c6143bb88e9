/* A view is one file that defines a View, and a row of VIEWS in views.c. It owns its keys and its state. No
 * other code asks which view is up: it asks for the trait that matters. */
#pragma once

#include "model/stats/intervals.h"
#include "ui/app.h"

typedef struct {
    ActionId first, second; /* shown as "w/s"; `second` is ACTION_COUNT if there is only one */
    const char *what;       /* NULL ends a list */
    const View *opens;      /* if set, the key is the one that opens this view */
} Hint;

#define HINT(action, what)                                                                                   \
    { action, ACTION_COUNT, what }

/* A key that only one view has. */
typedef struct {
    const char *key, *help, *hint; /* a NULL key ends a list; `hint` may be NULL */
    void (*press)(App *app);
} ViewKey;

struct View {
    const char *name;
    const char *key, *help; /* that opens it; NULL if only other views lead to it */
    void (*paint)(App *app, Area area);
    /* Gets each action first, and returns whether it dealt with it. May be NULL. */
    bool (*act)(App *app, ActionId action);
    const Hint *hints;   /* the most useful first */
    const ViewKey *keys; /* may be NULL */
    /* False if the view cannot be shown yet. May be NULL. */
    bool (*prepare)(App *app);

    size_t state_bytes;           /* its state starts zeroed, and lasts as long as the app */
    void (*release)(void *state); /* what the state owns; may be NULL */

    bool has_tab;        /* otherwise it opens over another view, which Esc returns to */
    bool is_minor_tab;   /* it is left out where room is short */
    bool has_chart;      /* the mouse and the cursor keys work on time */
    bool is_picture;     /* a chart that lists lead back to */
    bool exports_screen; /* it has no picture of its own, so its cells are exported as they are */
    PictureKind picture; /* that exports it otherwise */
    bool shows_stacks;   /* of all that is visible */
    bool shows_lanes;    /* whichever picture came before */
    bool shows_pair;     /* the current schedule and the other */
    bool keeps_axis;     /* time may go on past the schedule's end */
    bool of_one_trace;   /* it is left when the other of two traces takes its turn */
    bool lists_places;   /* its rows select ranges, which are then not what it should be about */
};

extern const View LANES_VIEW, THREADS_VIEW, COMPARE_VIEW, STATS_VIEW, INTERVALS_VIEW, FINDINGS_VIEW,
    TRACE_VIEW, HELP_VIEW, KNOBS_VIEW, EXPORT_VIEW, RECORDS_VIEW, CODE_VIEW, LISTING_VIEW, CALLS_VIEW,
    LOCKS_VIEW, MEMORY_VIEW, FORECAST_VIEW, NOTES_VIEW;
extern const View *const VIEWS[];
extern const size_t VIEW_COUNT;

ViewSlot *view_slot(const App *app, const View *view);
void *view_state(const App *app, const View *view);
/* Those that own anything start afresh, and are left if they are up. */
void views_release(App *app);
void view_slots_free(App *app);
const View *view_of_picture(PictureKind picture);

/* Every key: the actions, those that open views, and the views' own. For the help and the check of the
 * manual. */
typedef ARRAY(ActionInfo) Bindings;
Bindings all_bindings(void);

/* Opens the key's view, or presses the current view's own key. False if it is neither. */
bool views_take_key(App *app, int32_t key);

/* chrome.c: the whole screen around the view. */
void paint_screen(App *app);

/* All that a reader of the current view has to know; or with `all`, of any view of the current schedule. */
Messages view_caveats(App *app, bool all);

/* widgets.c */

/* The line above the panel, which names the followed thread and the filters. */
void paint_rule(App *app, Area line);
/* Paints the cursor's panel at the bottom, and returns what is left of the area. */
Area paint_panel(App *app, RowsKind kind, Area area);
/* The lanes in the top quarter of the area, for a view that puts more on their columns. */
Chart paint_lanes_above(App *app, Area area);
int lanes_above_lines(App *app, Area area);

extern const Hint READING_HINTS[];

/* Paints `app->page`, scrolled, after `fill` has made it anew if it was out of date. */
void paint_report(App *app, Area area, void (*fill)(App *app, Page *page));
/* Paints a page from the view's scroll position, which it keeps within bounds. */
void paint_scrolled(App *app, const Page *page, Area area);
/* Keeps the view's selected row among `count`, and in sight. Returns the first row to paint. */
int list_first_row(App *app, int count, Area area);
/* Where a table goes whose rows are the list: with the line above for its titles, and clear of the scroll
 * bar. */
static inline Area titled_list(Area list) {
    return (Area){list.x + 1, list.y - 1, list.width - 2, list.height + 1};
}
/* How far an action moves through a list; 0 if it does not. */
int list_step(const App *app, ActionId action);
bool act_by_scrolling(App *app, ActionId action);
bool act_by_selecting(App *app, ActionId action);

/* records.c: reads the records at the cursor, and then shows them. */
void records_open(App *app);

/* listing.c and calls.c: each shows one function, in one thread or with NO_THREAD in all. */
typedef struct {
    const Code *code;
    FunctionId function;
    ThreadId thread;
    Scope scope;
} FunctionQuestion;

void function_view_open(App *app, const View *view, FunctionId function, ThreadId thread);
bool function_questions_equal(const void *had, const void *asked);

/* intervals.c: what the view lists. */
IntervalRequest intervals_shown(App *app);
/* code.c: whether the view lists the difference of two traces in place of a profile. */
bool code_shows_difference(const App *app);
/* forecast.c: the changes that the view asks about. Those that it gives hold until it is next told any. */
void forecast_set_changes(App *app, const Changes *changes);
Changes forecast_changes(const App *app);
void forecast_ask_about_lock(App *app, const char *name);
void forecast_ask_about_function(App *app, FunctionId function);
void forecast_ask_about_variable(App *app, const char *name);
/* memory.c: opens the view on that part. */
void memory_show(App *app, MemoryPart part);
