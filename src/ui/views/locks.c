/* The Locks view: a table of the locks in what is visible, and the chosen one's holds and waits on the lanes.
 */
#include <stdlib.h>

#include "ui/jobs/analyses.h"
#include "ui/keys/links.h"
#include "ui/views/views.h"
#include "view/legend.h"
#include "view/reports/causes.h"
#include "view/table.h"

enum { DETAIL_LINES = 2 };

typedef struct {
    size_t order; /* which of the columns with figures it is sorted by, counted round and round */
    bool apart;   /* the locks of a family */
    Name name;    /* of the row that was selected in the last frame; or empty */
} LocksState;

static LocksState *state_of(const App *app) {
    return view_state(app, &LOCKS_VIEW);
}

typedef struct {
    const Causes *causes;
    Scope scope;
    size_t order;
    bool apart;
} Question;

static bool answers(const void *key, const void *wanted) {
    const Question *had = key, *asked = wanted;
    return range_equal(had->scope.range, asked->scope.range) && had->order == asked->order &&
           had->apart == asked->apart;
}

static void *count(const Timeline *timeline, const void *key, Task *task, Error *error) {
    (void)error;
    const Question *question = key;
    task_begin(task, "Counting locks", 0, false);
    Table *table = NEW(Table, 1);
    *table = lock_table(question->causes, timeline, &question->scope, LOCK_SITES_SHOWN, !question->apart);
    table_hide(table, "holders");
    table_sort(table, question->order);
    return table;
}

static void release(void *table) {
    table_free(table);
    free(table);
}

static void paint_locks(App *app, const Table *table, Area area) {
    LocksState *state = state_of(app);
    const Area list = {area.x, area.y + 1, area.width, area.height - 2 - DETAIL_LINES};
    const int count = (int)table_count(table), first = list_first_row(app, count, list),
              selected = view_slot(app, &LOCKS_VIEW)->selected;
    paint_table(&app->grid, titled_list(list), table, (size_t)first, (size_t)selected);
    paint_rule(app, (Area){0, list.y + list.height, area.width, 1});

    Page page = page_new(app->grid.theme, area.width);
    if (count) {
        const LockRow *row = table_row(table, (size_t)selected);
        state->name = name_of(row->name);
        report_lock_sites(&page, row);
    } else {
        page_paragraph(&page, ROLE_SOFT,
                       app->opened->causes->sync->no_forecast ? app->opened->causes->sync->no_forecast
                                                              : "No lock is used here.");
    }
    grid_copy(&app->grid, (Area){0, list.y + list.height + 1, area.width, DETAIL_LINES}, &page, 0);
    grid_free(&page);
}

static void paint(App *app, Area area) {
    static const MemoKind USAGES = {sizeof(Question), answers, count, release};
    LocksState *state = state_of(app);
    Display *display = app_display(app);
    const int top = area.y + lanes_above_lines(app, area) + 1;
    const Area rest = {0, top, area.width, area.y + area.height - top};
    const Table *table =
        causes_require(app, rest)
            ? memo_get(app, &USAGES, display->timeline,
                       &(Question){app->opened->causes, display_scope(display), state->order, state->apart})
            : NULL;
    state->name = name_of("");
    if (table && rest.height > DETAIL_LINES + 2)
        paint_locks(app, table, rest);

    links_light(app, display, &state->name);
    app->charts[0] = paint_lanes_above(app, area);
    Pen pen = pen_at(&app->grid, app->charts[0].plot.x, top - 1);
    if (display->lighting)
        paint_legend(&pen, display, ROWS_LANES);
}

static bool act(App *app, ActionId action) {
    LocksState *state = state_of(app);
    if (action == ACTION_SORT) {
        state->order++;
        view_slot(app, &LOCKS_VIEW)->selected = 0;
    } else if (action != ACTION_OPEN && action != ACTION_WHAT_IF) {
        return act_by_selecting(app, action);
    } else if (*state->name.text && action == ACTION_WHAT_IF) {
        forecast_ask_about_lock(app, state->name.text);
    } else if (*state->name.text) {
        app->lit = state->name;
        app_show(app, &THREADS_VIEW);
        app_tell(app, "Marked who holds %s and who waits for it; Esc clears that", state->name.text);
    }
    return true;
}

static void toggle_families(App *app) {
    state_of(app)->apart = !state_of(app)->apart;
    view_slot(app, &LOCKS_VIEW)->selected = 0;
    app_tell(app, "The locks of one array or function are shown %s",
             state_of(app)->apart ? "apart" : "together");
}

static const ViewKey KEYS[] = {{"A", "Like locks apart or together", "apart", toggle_families}, {0}};

static const Hint HINTS[] = {{ACTION_UP, ACTION_DOWN, "choose"},
                             HINT(ACTION_OPEN, "mark"),
                             HINT(ACTION_WHAT_IF, "without it?"),
                             HINT(ACTION_SORT, "sort"),
                             {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
                             {ACTION_PAN_LEFT, ACTION_PAN_RIGHT, "pan"},
                             {0}};

const View LOCKS_VIEW = {"Locks",
                         "9",
                         "Locks: who holds, who waits",
                         paint,
                         act,
                         HINTS,
                         KEYS,
                         .state_bytes = sizeof(LocksState),
                         .has_tab = true,
                         .has_chart = true,
                         .picture = PICTURE_LOCKS,
                         .shows_lanes = true};
