/* Parts that several views share. */
#include "ui/views/views.h"

#include "view/panel.h"

enum { FAR_ROWS = 1 << 28, SELECTION_PANEL_LINES = 6 };

void paint_rule(App *app, Area line) {
    grid_fill(&app->grid, (Area){line.x + 1, line.y, line.width - 2, 1}, L'─', ROLE_FAINT);
    Pen pen = pen_at(&app->grid, line.x + 3, line.y);
    const Display *display = app_display(app);
    if (display->followed != NO_THREAD)
        pen_print(&pen, ROLE_WARNING, " following %s ",
                  thread_name(&app->opened->trace->threads.at[display->followed]).text);
    for (size_t i = 0; i < ROWS_KIND_COUNT; i++)
        if (app->filters[i].list)
            pen_print(&pen, ROLE_WARNING, " only %s %s ", i == ROWS_LANES ? "CPUs" : "threads",
                      app->filters[i].list);
}

Area paint_panel(App *app, RowsKind kind, Area area) {
    Page page = page_new(app->grid.theme, area.width);
    report_cursor(&page, app_display(app), kind, MIN(area.height / 3, SELECTION_PANEL_LINES));
    const int lines = MIN(page.height, area.height / 3), top = area.y + area.height - lines;
    paint_rule(app, (Area){area.x, top - 1, area.width, 1});
    grid_copy(&app->grid, (Area){area.x, top, area.width, lines}, &page, 0);
    grid_free(&page);
    area.height -= lines + 1;
    return area;
}

int lanes_above_lines(App *app, Area area) {
    return 1 + MIN((int)app_display(app)->rows[ROWS_LANES].ids.count, MAX(area.height / 4, 1));
}

Chart paint_lanes_above(App *app, Area area) {
    Display shown = *app_display(app);
    area.height = lanes_above_lines(app, area);
    shown.dense |= (int)shown.rows[ROWS_LANES].ids.count >= area.height;
    return paint_bare_lanes(&app->grid, &shown, area);
}

static void paint_scroll_bar(App *app, int first, int count, Area area) {
    if (count <= area.height || area.height <= 0)
        return;
    const int length = MAX(area.height * area.height / count, 1);
    const int top = (int)((int64_t)first * (area.height - length) / (count - area.height));
    grid_fill(&app->grid, (Area){area.x + area.width - 1, area.y + top, 1, length}, L'┃', ROLE_SOFT);
}

void paint_scrolled(App *app, const Page *page, Area area) {
    int *scroll = &view_slot(app, app->view)->scroll;
    *scroll = CLAMP(*scroll, 0, MAX(page->height - area.height, 0));
    app->list = area;
    grid_copy(&app->grid, area, page, *scroll);
    paint_scroll_bar(app, *scroll, page->height, area);
}

void paint_report(App *app, Area area, void (*fill)(App *app, Page *page)) {
    if (app->page_view != app->view || app->page.width != area.width - 1) {
        grid_free(&app->page);
        app->page = page_new(app->grid.theme, area.width - 1);
        app->page_view = app->view;
        fill(app, &app->page);
    }
    paint_scrolled(app, &app->page, area);
}

int list_first_row(App *app, int count, Area area) {
    int *selected = &view_slot(app, app->view)->selected, *scroll = &view_slot(app, app->view)->scroll;
    *selected = CLAMP(*selected, 0, MAX(count - 1, 0));
    *scroll = CLAMP(*scroll, *selected - MAX(area.height, 1) + 1, *selected);
    *scroll = CLAMP(*scroll, 0, MAX(count - area.height, 0));
    app->list = area;
    paint_scroll_bar(app, *scroll, count, area);
    return *scroll;
}

int list_step(const App *app, ActionId action) {
    const int page_rows = MAX(app->list.height - 1, 1);
    switch (action) {
    case ACTION_UP: return -1;
    case ACTION_DOWN: return 1;
    case ACTION_PAGE_UP: return -page_rows;
    case ACTION_PAGE_DOWN: return page_rows;
    case ACTION_HOME: return -FAR_ROWS;
    case ACTION_END: return FAR_ROWS;
    default: return 0;
    }
}

static bool move_row(int *row, int step) {
    *row = CLAMP(*row + step, 0, FAR_ROWS);
    return step != 0;
}

bool act_by_scrolling(App *app, ActionId action) {
    return move_row(&view_slot(app, app->view)->scroll, list_step(app, action));
}

bool act_by_selecting(App *app, ActionId action) {
    return move_row(&view_slot(app, app->view)->selected, list_step(app, action));
}
