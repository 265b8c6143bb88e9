/* What surrounds every view: the title and tabs above, and hints, messages or progress below. */
#include "ui/views/views.h"

#include <string.h>

#include "export/pictures.h"
#include "ui/jobs/stacks.h"

enum {
    LEAST_WIDTH = 40,
    LEAST_HEIGHT = 10,
    TITLE_LEAST_COLUMNS = 64,
    TAB_LINE_FROM_HEIGHT = 16,
    QUIET_NS = 300000000
};

typedef enum { TABS_ROOMY, TABS_FEWER, TABS_TIGHT, TABS_KEYS_ONLY } TabStyle;

static Word tab_text(const App *app, const View *view, TabStyle style) {
    const bool is_left_out =
        view->is_minor_tab && view != app->view && (style == TABS_FEWER || style == TABS_TIGHT);
    if (!view->has_tab || is_left_out)
        return (Word){""};
    if (style <= TABS_FEWER || view == app->view)
        return format_word(" %s %s ", view->key, view->name);
    return style == TABS_TIGHT ? format_word(" %s %s", view->key, view->name) : format_word(" %s", view->key);
}

static int tabs_width(const App *app, TabStyle style) {
    int width = style > TABS_FEWER;
    for (size_t i = 0; i < VIEW_COUNT; i++)
        width += (int)strlen(tab_text(app, VIEWS[i], style).text);
    return width;
}

/* Beside the title if there is room, else on a line of their own. */
static int tabs_line(const App *app) {
    return app->grid.width < TITLE_LEAST_COLUMNS + tabs_width(app, TABS_ROOMY) &&
           app->grid.height >= TAB_LINE_FROM_HEIGHT;
}

static void paint_header(App *app) {
    const int width = app->grid.width, room = app->tabs_y ? width : width - TITLE_LEAST_COLUMNS;
    TabStyle style = TABS_ROOMY;
    while (style < TABS_KEYS_ONLY && tabs_width(app, style) > room)
        style++;
    Pen pen = pen_at(&app->grid, app->tabs_y ? 0 : width - tabs_width(app, style), app->tabs_y);
    paint_title(&app->grid, app_display(app), 0, app->tabs_y ? width : pen.x - 1);
    const Role quiet = app->tabs_y ? ROLE_SOFT : ROLE_BAR_SOFT,
               current = app->tabs_y ? ROLE_SELECTED : ROLE_BAR_TITLE;
    for (size_t i = 0; i < VIEW_COUNT; i++) {
        app->slots[i].tab_x = pen.x;
        pen_print(&pen, VIEWS[i] == app->view ? current : quiet, "%s", tab_text(app, VIEWS[i], style).text);
        app->slots[i].tab_end = pen.x;
    }
    const Word own = format_word(" %s ", app->view->name);
    if (app->tabs_y && !pen_fits(&pen, own.text))
        pen = pen_at(&app->grid, width - text_columns(own.text), 0);
    if (!app->view->has_tab && pen_fits(&pen, own.text))
        pen_print(&pen, current, "%s", own.text);
}

static Word first_key(ActionId action) {
    static const char *const ARROWS[] = {"←", "→", "↑", "↓"};
    if (action >= ACTION_LEFT && action <= ACTION_DOWN)
        return format_word("%s", ARROWS[action - ACTION_LEFT]);
    return format_word("%.*s", (int)strcspn(ACTIONS[action].keys, " "), ACTIONS[action].keys);
}

static void paint_key(Pen *pen, const char *keys, const char *what) {
    if (!pen_fits(pen, format_word("%s %s", keys, what).text))
        return;
    pen_print(pen, ROLE_ACCENT, "%s", keys);
    pen_print(pen, ROLE_SOFT, " %s", what);
    pen->x += 2;
}

static void paint_hint(Pen *pen, const Hint *hint) {
    if (hint->opens)
        paint_key(pen, hint->opens->key, hint->what);
    else if (hint->second == ACTION_COUNT)
        paint_key(pen, first_key(hint->first).text, hint->what);
    else
        paint_key(pen, format_word("%s/%s", first_key(hint->first).text, first_key(hint->second).text).text,
                  hint->what);
}

static void paint_hints(App *app, int y) {
    static const Hint ALWAYS[] = {{.what = "help", .opens = &HELP_VIEW}, HINT(ACTION_QUIT, "quit")};
    Pen pen = {&app->grid, 1, y, app->grid.width - (int)strlen("  ? help  q quit")};
    for (const ViewKey *own = app->view->keys; own && own->key; own++)
        if (own->hint)
            paint_key(&pen, own->key, own->hint);
    for (const Hint *hint = app->view->hints; hint->what; hint++)
        paint_hint(&pen, hint);
    pen.end = app->grid.width;
    for (size_t i = 0; i < COUNT_OF(ALWAYS); i++)
        paint_hint(&pen, &ALWAYS[i]);
}

static void paint_progress(Pen *pen, const Task *task, int bar_columns) {
    const char *label = task->label;
    pen_print(pen, ROLE_STRONG, "%s  ", label ? label : "Working");
    if (task->total == 0)
        return;
    char amounts[256];
    task_describe(task, amounts, sizeof amounts);
    pen_bar(pen, ROLE_ACCENT, bar_columns, task_fraction(task));
    pen_print(pen, ROLE_TEXT, "  %s", amounts);
}

static void paint_loading(App *app) {
    Grid *grid = &app->grid;
    const int x = MAX((grid->width - 100) / 2, 1), y = MAX(grid->height / 2 - 3, 0);
    Pen pen = pen_at(grid, x, y);
    pen_print(&pen, ROLE_BAR_TITLE, " corelanes ");
    pen_print(&pen, ROLE_TEXT, " %s", app->request->sources[BEFORE].named->path);
    pen = pen_at(grid, x, y + 2);
    paint_progress(&pen, &app->loading.task, CLAMP(grid->width - 70, 8, 30));
    pen = pen_at(grid, x, y + 4);
    paint_hint(&pen, &(Hint){ACTION_BACK, ACTION_QUIT, "cancel"});
}

static void paint_bottom_line(App *app, int y) {
    Pen pen = pen_at(&app->grid, 1, y);
    if (app->prompt.answer) {
        prompt_paint(&app->prompt, &app->grid, y);
    } else if (app->work.kind) {
        paint_hint(&pen, &(Hint)HINT(ACTION_BACK, "cancels"));
        paint_progress(&pen, &app->work.task, 12);
    } else if (*app->message.message) {
        /* A long message grows upward. */
        Page page = page_new(app->grid.theme, app->grid.width);
        page_paragraph(&page, app->message.kind == ERROR_NONE ? ROLE_STRONG : ROLE_WARNING,
                       app->message.message);
        const int lines = MIN(page.height, y);
        grid_copy(&app->grid, (Area){0, y + 1 - lines, app->grid.width, lines}, &page, 0);
        grid_free(&page);
    } else if (app->loading.kind) {
        paint_hint(&pen, &(Hint)HINT(ACTION_QUIT, "quits"));
        paint_progress(&pen, &app->loading.task, 12);
    } else if (app->analysing.kind) {
        if (app_back_stops_reading(app))
            paint_hint(&pen, &(Hint)HINT(ACTION_BACK, "cancels"));
        paint_progress(&pen, &app->analysing.task, 12);
    } else if (memos_task(app) && monotonic_ns() - memos_task(app)->label_start_ns > QUIET_NS) {
        paint_progress(&pen, memos_task(app), 12);
    } else {
        paint_hints(app, y);
    }
}

Messages view_caveats(App *app, bool all) {
    const Schedule *schedule = app_loaded(app)->timeline->schedule;
    const AnalysisSet shown = app->view->exports_screen ? 0 : PICTURES[app->view->picture].uses;
    const AnalysisSet used = all || app->difference || *app->lit.text
                                 ? BIT(ANALYSIS_COUNT) - 1
                                 : shown | (app->colouring != COLOUR_BY_THREAD ? BIT(ANALYSIS_CODE) : 0) |
                                       (schedule->sync ? BIT(ANALYSIS_SYNC) : 0);
    Messages caveats = {0};
    if (all)
        schedule_caveats(schedule, &caveats);
    else
        messages_add_all(&caveats, &schedule->warnings); /* the title has the rest */
    if (app_display(app)->misses)
        misses_caveats(app_display(app)->misses, &caveats);
    for (int side = BEFORE; side < SIDES && app->sides[side].trace; side++)
        if (all)
            opened_caveats(&app->sides[side], used, &caveats);
        else
            analyses_caveats(&app->sides[side], used, &caveats);
    if (app->difference)
        messages_add_all(&caveats, &app->difference->caveats);
    return caveats;
}

/* On the area's last line. Returns what is left of it. */
static Area paint_caveats(App *app, Area area) {
    enum { FROM_HEIGHT = 12 };
    Messages caveats = view_caveats(app, false);
    if (caveats.count && area.height >= FROM_HEIGHT && !app->view->exports_screen &&
        app->view != &TRACE_VIEW) {
        const Word more = caveats.count > 1 ? format_word("  7: all %zu warnings ", caveats.count)
                                            : format_word("  7: in full ");
        Pen pen = pen_at(&app->grid, 1, area.y + --area.height);
        const bool is_whole = caveats.count == 1 && pen_fits(&pen, caveats.at[0]);
        pen.end -= is_whole ? 0 : text_columns(more.text);
        pen_print(&pen, ROLE_WARNING, "%s", caveats.at[0]);
        pen = pen_at(&app->grid, pen.end, pen.y);
        pen_print(&pen, ROLE_SOFT, "%s", more.text);
    }
    messages_free(&caveats);
    return area;
}

void paint_screen(App *app) {
    Grid *grid = &app->grid;
    if (grid->width < LEAST_WIDTH || grid->height < LEAST_HEIGHT) {
        Pen pen = pen_at(grid, 0, 0);
        pen_print(&pen, ROLE_WARNING, "Needs %dx%d; q quits", LEAST_WIDTH, LEAST_HEIGHT);
    } else if (!app->opened->trace) {
        paint_loading(app);
    } else {
        app->list = (Area){0};
        if (!app->view->keeps_axis)
            viewport_set_extent(&app_display(app)->viewport, app_loaded(app)->timeline->schedule->length);
        app->tabs_y = tabs_line(app);
        stacks_update(app);
        app->view->paint(
            app, paint_caveats(app, (Area){0, 1 + app->tabs_y, grid->width, grid->height - 2 - app->tabs_y}));
        paint_header(app);
        paint_bottom_line(app, grid->height - 1);
    }
}
