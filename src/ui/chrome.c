/* What surrounds every view: the title and tabs above, and hints, messages or progress below. */
#include "ui/views.h"

#include <string.h>

enum { LEAST_WIDTH = 40, LEAST_HEIGHT = 10, ALL_TABS_FROM_COLUMNS = 132, MORE_TABS_FROM_COLUMNS = 106 };

static Word tab_text(const App *app, int tab) {
    const int width = app->grid.width, named = width >= ALL_TABS_FROM_COLUMNS    ? TAB_COUNT
                                               : width >= MORE_TABS_FROM_COLUMNS ? 4
                                                                                 : 0;
    if (tab < named || tab == (int)app->tab)
        return format_word(" %d %s ", tab + 1, VIEWS[tab]->name);
    return format_word(tab + 1 == TAB_COUNT || tab + 1 == (int)app->tab ? " %d " : " %d", tab + 1);
}

static void paint_header(App *app) {
    int x = app->grid.width;
    for (int tab = 0; tab < TAB_COUNT; tab++)
        x -= (int)strlen(tab_text(app, tab).text);
    paint_title(&app->grid, app_display(app), 0, x - 1);
    Pen pen = pen_at(&app->grid, x, 0);
    for (int tab = 0; tab < TAB_COUNT; tab++) {
        app->tab_edges[tab] = pen.x;
        pen_print(&pen, tab == (int)app->tab ? ROLE_BAR_TITLE : ROLE_BAR_SOFT, "%s", tab_text(app, tab).text);
    }
    app->tab_edges[TAB_COUNT] = pen.x;
}

static Word first_key(ActionId action) {
    static const char *const ARROWS[] = {"←", "→", "↑", "↓"};
    if (action >= ACTION_LEFT && action <= ACTION_DOWN)
        return format_word("%s", ARROWS[action - ACTION_LEFT]);
    return format_word("%.*s", (int)strcspn(ACTIONS[action].keys, " "), ACTIONS[action].keys);
}

static void paint_hint(Pen *pen, const Hint *hint) {
    const Word keys = hint->second == ACTION_COUNT
                          ? first_key(hint->first)
                          : format_word("%s/%s", first_key(hint->first).text, first_key(hint->second).text);
    if (!pen_fits(pen, format_word("%s %s", keys.text, hint->what).text))
        return;
    pen_print(pen, ROLE_ACCENT, "%s", keys.text);
    pen_print(pen, ROLE_SOFT, " %s", hint->what);
    pen->x += 2;
}

static void paint_hints(App *app, int y) {
    static const Hint ALWAYS[] = {HINT(ACTION_HELP, "help"), HINT(ACTION_QUIT, "quit")};
    Pen pen = {&app->grid, 1, y, app->grid.width - (int)strlen("  ? help  q quit")};
    for (const Hint *hint = VIEWS[app->view]->hints; hint->what; hint++)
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
    pen_print(&pen, ROLE_TEXT, " %s", app->request->source.paths[0].path);
    pen = pen_at(grid, x, y + 2);
    paint_progress(&pen, &app->work.task, CLAMP(grid->width - 70, 8, 30));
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
        grid_copy(&app->grid, (Area){0, y + 1 - page.height, app->grid.width, page.height}, &page, 0);
        grid_free(&page);
    } else if (app->counting.kind) {
        paint_progress(&pen, &app->counting.task, 12);
    } else {
        paint_hints(app, y);
    }
}

void paint_screen(App *app) {
    Grid *grid = &app->grid;
    if (grid->width < LEAST_WIDTH || grid->height < LEAST_HEIGHT) {
        Pen pen = pen_at(grid, 0, 0);
        pen_print(&pen, ROLE_WARNING, "Needs %dx%d; q quits", LEAST_WIDTH, LEAST_HEIGHT);
    } else if (!app->trace) {
        paint_loading(app);
    } else {
        app->list = (Area){0};
        if (app->view != VIEW_COMPARE && app->view != VIEW_EXPORT) /* Compare may have stretched the axis */
            viewport_set_extent(&app_display(app)->viewport, app_loaded(app)->timeline->schedule->length);
        VIEWS[app->view]->paint(app, (Area){0, 1, grid->width, grid->height - 2});
        paint_header(app);
        paint_bottom_line(app, grid->height - 1);
    }
}
