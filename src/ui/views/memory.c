/* The Memory view: the lanes coloured by misses, and under them one part of the report at a time. */
#include "ui/views/views.h"

#include "ui/jobs/analyses.h"
#include "ui/jobs/misses.h"
#include "ui/keys/links.h"
#include "ui/keys/navigation.h"
#include "view/curves.h"
#include "view/legend.h"
#include "view/reports/memory.h"
#include "view/table.h"

typedef struct {
    MemoryPart part;
    bool has_row; /* the last frame had one selected, and these are its */
    Point place;
    Name variable;
} MemoryState;

static MemoryState *state_of(const App *app) {
    return view_state(app, &MEMORY_VIEW);
}

static void paint_parts(App *app, int y) {
    Pen pen = pen_at(&app->grid, 0, y);
    for (MemoryPart part = 0; part < MEMORY_PART_COUNT; part++)
        pen_print(&pen, part == state_of(app)->part ? ROLE_SELECTED : ROLE_SOFT, " %s ",
                  MEMORY_PART_WORDS[part]);
}

static void paint_rows(App *app, const Misses *misses, Area area) {
    MemoryState *state = state_of(app);
    Table table = memory_table(misses, state->part);
    const int count = (int)table_count(&table),
              picture_lines = state->part == PART_SHARING && count ? area.height / 2 : 0;
    const Area list = {area.x, area.y + 1, area.width, area.height - 1 - picture_lines};
    const int first = list_first_row(app, count, list);
    const size_t selected = (size_t)view_slot(app, &MEMORY_VIEW)->selected;
    paint_table(&app->grid, titled_list(list), &table, (size_t)first, selected);
    table_free(&table);
    state->has_row = count > 0;
    if (!count) {
        pen_print(&(Pen){&app->grid, 1, list.y, area.width}, ROLE_SOFT, "%s",
                  (MissList)state->part == BY_SOURCE_LINE ? "No source line is known to miss; build with -g."
                  : state->part == PART_SHARING && !display_schedule(app_display(app))->sync
                      ? "None on this schedule. o and causal show what more cores would fight over."
                      : "None here.");
    } else if (state->part == PART_SHARING) {
        Page page = page_new(app->grid.theme, area.width);
        report_shared_line(&page, misses, &misses->sharing.at[selected], picture_lines);
        grid_copy(&app->grid, (Area){0, list.y + list.height, area.width, picture_lines}, &page, 0);
        grid_free(&page);
        state->place = misses->sharing.at[selected].place;
        state->variable = name_of(misses->sharing.at[selected].name);
    } else {
        const MissRow *row = &misses->lists[state->part].at[selected];
        state->place = row->place;
        state->variable = name_of((MissList)state->part == BY_VARIABLE ? row->name
                                  : row->data                          ? row->data
                                                                       : "");
    }
}

static void paint_picture(App *app, const Misses *misses, Area area) {
    Page page = page_new(app->grid.theme, area.width);
    Curves curve = curve_of_misses(misses);
    if (state_of(app)->part == PART_MAP)
        report_address_map(&page, misses, area.height);
    else
        report_curves(&page, &curve);
    paint_scrolled(app, &page, area);
    curves_free(&curve);
    grid_free(&page);
}

static Area paint_heat(App *app, Area area) {
    Display *display = app_display(app);
    const int lines = lanes_above_lines(app, area) + 1;
    display->misses = misses_for_lanes(app, display);
    display->colouring = COLOUR_BY_MISSES;
    app->charts[0] = paint_lanes_above(app, area);
    if (display->misses)
        paint_legend(&(Pen){&app->grid, app->charts[0].plot.x, area.y + lines - 1, area.width}, display,
                     ROWS_LANES);
    return (Area){0, area.y + lines, area.width, area.height - lines};
}

/* The pictures get the lanes' room too. */
static void paint(App *app, Area area) {
    state_of(app)->has_row = false;
    if (state_of(app)->part < PART_CURVE)
        area = paint_heat(app, area);
    const Misses *misses = misses_for_tables(app);
    if (!misses && !why_no_misses(app) && !code_require(app, area))
        return;
    Page totals = page_new(app->grid.theme, area.width);
    if (misses)
        report_miss_totals(&totals, misses);
    if (why_no_misses(app) || !misses) {
        char *words = misses ? memory_format("From the bundle, for %s.", misses->schedule)
                      : why_no_misses(app)
                          ? memory_format("There are no misses to show: %s.", why_no_misses(app))
                          : memory_format("Simulating the caches. The other views work meanwhile.");
        page_paragraph(&totals, ROLE_SOFT, words);
        free(words);
    }
    const int lines = MIN(totals.height, MAX(area.height / 4, 1));
    grid_copy(&app->grid, (Area){0, area.y, area.width, lines}, &totals, 0);
    grid_free(&totals);
    if (!misses || area.height < lines + 3)
        return;
    paint_parts(app, area.y + lines);
    (state_of(app)->part < PART_CURVE ? paint_rows : paint_picture)(
        app, misses, (Area){0, area.y + lines + 1, area.width, area.height - lines - 1});
}

void memory_show(App *app, MemoryPart part) {
    state_of(app)->part = part;
    *view_slot(app, &MEMORY_VIEW) = (ViewSlot){.own = state_of(app)};
    app_show(app, &MEMORY_VIEW);
}

static bool act(App *app, ActionId action) {
    const MemoryState *state = state_of(app);
    if (action == ACTION_LEFT || action == ACTION_RIGHT) {
        memory_show(app,
                    (state->part + (action == ACTION_LEFT ? MEMORY_PART_COUNT - 1 : 1)) % MEMORY_PART_COUNT);
    } else if (action != ACTION_OPEN && action != ACTION_WHAT_IF) {
        return (state->part < PART_CURVE ? act_by_selecting : act_by_scrolling)(app, action);
    } else if (state->has_row && action == ACTION_WHAT_IF && *state->variable.text) {
        forecast_ask_about_variable(app, state->variable.text);
    } else if (state->has_row && action == ACTION_OPEN) {
        const Spot spot =
            spot_of_position(display_schedule(app_display(app)), state->place.thread, state->place.position);
        app_show(app, &LANES_VIEW);
        if (spot.slice)
            display_go_to(app_display(app), spot);
        app_tell(app, "The cursor is on one of its misses. Enter lists the records, and 8 shows the code");
    }
    return true;
}

static const Hint HINTS[] = {{ACTION_LEFT, ACTION_RIGHT, "part"},
                             {ACTION_UP, ACTION_DOWN, "choose"},
                             HINT(ACTION_OPEN, "go there"),
                             HINT(ACTION_WHAT_IF, "padded?"),
                             {ACTION_FEWER_CORES, ACTION_MORE_CORES, "cores"},
                             {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
                             {0}};

const View MEMORY_VIEW = {"Memory",
                          "M",
                          "Memory: misses and sharing",
                          paint,
                          act,
                          HINTS,
                          .state_bytes = sizeof(MemoryState),
                          .has_tab = true,
                          .has_chart = true,
                          .picture = PICTURE_MEMORY,
                          .shows_lanes = true};
