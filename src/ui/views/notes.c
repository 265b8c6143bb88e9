/* The Notes view: a list under the lanes, each one key from its place. */
#include "ui/keys/notes.h"
#include "ui/views/views.h"
#include "view/reports/reports.h"

enum { LEAST_TEXT_LINES = 3 };

/* Room for the longest, so that the list does not jump, but no more than two thirds of all. */
static int text_lines(const Notes *notes, Area area) {
    int lines = LEAST_TEXT_LINES;
    ARRAY_EACH (note, notes)
        lines = MAX(lines, MIN(text_columns(note->text) / MAX(area.width - 10, 1) + 1, area.height * 2 / 3));
    return lines;
}

static void paint(App *app, Area area) {
    const Display *display = app_display(app);
    const Notes *notes = display->notes;
    app->charts[0] = paint_lanes_above(app, area);
    const int top = area.y + lanes_above_lines(app, area) + 1;
    const int lines = text_lines(notes, (Area){0, top, area.width, area.y + area.height - top});
    const Area list = {0, top + 1, area.width, MAX(area.y + area.height - top - 2 - lines, 1)};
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
    grid_copy(&app->grid, (Area){0, list.y + list.height + 1, area.width, lines}, &whole, 0);
    if (whole.height > lines) {
        grid_fill(&app->grid, (Area){0, list.y + list.height + lines, area.width, 1}, ' ', ROLE_TEXT);
        pen = pen_at(&app->grid, 1, list.y + list.height + lines);
        pen_print(&pen, ROLE_SOFT, "… and %s more; e exports all",
                  format_plural((uint64_t)(whole.height - lines) + 1, "line").text);
    }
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
