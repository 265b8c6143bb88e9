/* The Notes view: a list under the lanes, each one key from its place. */
#include "ui/keys/notes.h"
#include "ui/views/views.h"
#include "view/reports/reports.h"

enum { TEXT_LINES = 3 };

static void paint(App *app, Area area) {
    const Display *display = app_display(app);
    const Notes *notes = display->notes;
    app->charts[0] = paint_lanes_above(app, area);
    const int top = area.y + lanes_above_lines(app, area) + 1;
    const Area list = {0, top + 1, area.width, MAX(area.y + area.height - top - 2 - TEXT_LINES, 1)};
    const int first = list_first_row(app, (int)notes->count, list),
              selected = view_slot(app, &NOTES_VIEW)->selected;
    Pen pen = pen_at(&app->grid, 1, top);
    pen_print(&pen, ROLE_HEADING, "Notes");
    if (notes->count == 0) {
        pen_print(&pen, ROLE_SOFT, "  there are none; b on the lanes writes one");
        return;
    }
    for (int row = first; row < MIN((int)notes->count, first + list.height); row++)
        paint_note_row((Pen){&app->grid, 1, list.y + row - first, area.width - 1}, display_schedule(display),
                       notes, (size_t)row, row == selected);
    Page whole = page_new(app->grid.theme, area.width);
    page_paragraph(&whole, ROLE_TEXT, notes->at[selected].text);
    paint_rule(app, (Area){0, list.y + list.height, area.width, 1});
    grid_copy(&app->grid, (Area){0, list.y + list.height + 1, area.width, TEXT_LINES}, &whole, 0);
    grid_free(&whole);
}

static bool act(App *app, ActionId action) {
    const Notes *notes = app_display(app)->notes;
    const size_t selected = (size_t)view_slot(app, &NOTES_VIEW)->selected;
    if (action != ACTION_OPEN && action != ACTION_NOTE)
        return act_by_selecting(app, action);
    if (selected < notes->count)
        (action == ACTION_OPEN ? notes_go_to : notes_edit)(app, &notes->at[selected]);
    return selected < notes->count;
}

static bool prepare(App *app) {
    notes_refresh(app);
    return true;
}

static const Hint HINTS[] = {{ACTION_UP, ACTION_DOWN, "choose"},
                             HINT(ACTION_OPEN, "go there"),
                             HINT(ACTION_NOTE, "change or remove"),
                             {.what = "export", .opens = &EXPORT_VIEW},
                             HINT(ACTION_BACK, "back"),
                             {0}};

const View NOTES_VIEW = {"Notes",
                         "B",
                         "Notes: the list",
                         paint,
                         act,
                         HINTS,
                         .prepare = prepare,
                         .picture = PICTURE_NOTES,
                         .shows_lanes = true};
