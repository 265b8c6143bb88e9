#include "view/chart.h"

#include <math.h>
#include <string.h>

#include "model/causes/order.h"

enum { COLLAPSED_LABEL_COLUMNS = 24 }; /* labels in collapsed gaps leave room for the marks between */

Chart chart_layout(const Display *display, RowsKind kind, Area plot, int most_pitch) {
    const RowList *rows = &display->rows[kind];
    const size_t count = rows->ids.count, lines = (size_t)MAX(plot.height, 1);
    Chart chart = {.plot = plot, .dense = display->dense && kind == ROWS_LANES, .overview_y = -1};
    chart.plot.width = MAX(plot.width, 1);
    chart.pitch = chart.dense ? 1 : (int)CLAMP((lines + 1) / MAX(count, 1), 1, (size_t)most_pitch);
    const size_t room = chart.dense ? 2 * lines : chart.pitch > 1 ? count : lines;
    chart.shown = MIN(count, room);
    chart.pinned = MIN(rows->pinned, chart.shown / 2);
    chart.first = MIN(rows->first, count - chart.shown);
    const size_t cursor = display->has_cursor ? rows_cursor_place(rows) : 0;
    if (display->has_cursor && cursor >= chart.pinned)
        chart.first = CLAMP(chart.first, cursor + 1 - MIN(chart.shown, cursor + 1), cursor - chart.pinned);
    chart.plot.height =
        count ? chart_row_y(&chart, chart_place(&chart, chart.shown - 1)) + chart_row_height(&chart) - plot.y
              : 0;
    return chart;
}

int chart_row_y(const Chart *chart, size_t place) {
    const int nth = (int)(place < chart->pinned ? place : place - chart->first);
    return chart->plot.y + (chart->dense ? nth / 2 : nth * chart->pitch);
}

int chart_row_height(const Chart *chart) {
    return MAX(chart->pitch - 1, 1);
}

int chart_footer_y(const Chart *chart, Area area) {
    const int below = chart->plot.y + chart->plot.height;
    return below + (chart->pitch > 1 && below + 1 < area.y + area.height);
}

size_t chart_place_at(const Chart *chart, int y) {
    const size_t line = (size_t)MAX(y - chart->plot.y, 0);
    return chart_place(chart, MIN(chart->dense ? 2 * line : line / (size_t)chart->pitch, chart->shown - 1));
}

Time *chart_edges(const Display *display, const Chart *chart) {
    Time *edges = NEW(Time, (size_t)chart->plot.width + 1);
    for (int column = 0; column <= chart->plot.width; column++)
        edges[column] = viewport_edge(&display->viewport, column, chart->plot.width);
    return edges;
}

int bar_eighths(double share, int height, int level) {
    const int eighths = share > 0 ? (int)MAX(round(share * height * 8), 1) : 0;
    return CLAMP(eighths - 8 * level, 0, 8);
}

void paint_overview(Grid *grid, const Display *display, Area area) {
    const Viewport whole = viewport_whole(display->viewport.extent);
    const Range visible = viewport_visible(&display->viewport);
    const int first = viewport_column(&whole, visible.start, area.width),
              last = viewport_column(&whole, visible.end - 1, area.width);
    const bool zoomed = !viewport_is_whole(&display->viewport);
    double *activity = NEW(double, (size_t)area.width), peak = 1;
    for (int x = 0; x < area.width; x++) {
        activity[x] = timeline_activity(display->timeline, viewport_column_range(&whole, x, area.width));
        peak = MAX(peak, activity[x]);
    }
    for (int x = 0; x < area.width; x++) {
        const bool inside = x >= first && x <= last;
        Style style = theme_style(&grid->theme, !inside ? ROLE_FAINT : zoomed ? ROLE_ACCENT : ROLE_CHART);
        style = inside && zoomed ? theme_highlight(&grid->theme, style) : style;
        for (int level = 0; level < area.height; level++)
            grid_put(grid, area.x + x, area.y + area.height - 1 - level,
                     theme_bar(&grid->theme, bar_eighths(activity[x] / peak, area.height, level)), style);
    }
    if (zoomed) {
        grid_put(grid, area.x + first - 1, area.y + area.height - 1, '[',
                 theme_style(&grid->theme, ROLE_ACCENT));
        grid_put(grid, area.x + last + 1, area.y + area.height - 1, ']',
                 theme_style(&grid->theme, ROLE_ACCENT));
    }
    free(activity);
}

double round_step(double least) {
    const double decade = pow(10, floor(log10(MAX(least, 1))));
    return decade * (least <= decade ? 1 : least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
}

/* The columns of a note; the first is past the last if it is out of sight. */
static Range note_columns(const Display *display, const Note *note, int columns) {
    Range time;
    if (!note_time(display_schedule(display), note, &time))
        return (Range){0, -1};
    return (Range){
        MAX(viewport_column(&display->viewport, time.start, columns), 0),
        MIN(viewport_column(&display->viewport, MAX(time.end - 1, time.start), columns), columns - 1)};
}

/* Each by its number, and a stretch with a line along it. Returns which columns the numbers take, for the
 * caller to free. */
static bool *paint_notes(Grid *grid, const Display *display, Area ruler) {
    bool *taken = NEW(bool, (size_t)ruler.width);
    for (size_t i = 0; display->notes && i < display->notes->count; i++) {
        const Range columns = note_columns(display, &display->notes->at[i], ruler.width);
        int first = (int)columns.start;
        for (int x = first; x <= columns.end; x++)
            if (!taken[x])
                grid_put(grid, ruler.x + x, ruler.y, L'─', theme_style(&grid->theme, ROLE_WARNING));
        while (first < ruler.width - 1 && taken[first])
            first++;
        Pen pen = {grid, ruler.x + first, ruler.y, ruler.x + ruler.width + 3};
        if (columns.start <= columns.end)
            pen_print(&pen, ROLE_WARNING, "#%zu", i + 1);
        for (int x = first; x < MIN(pen.x - ruler.x, ruler.width); x++)
            taken[x] = true;
    }
    return taken;
}

void paint_ruler(Grid *grid, const Display *display, const Chart *chart, int y) {
    const Clock clock = display_schedule(display)->clock;
    const Viewport *viewport = &display->viewport;
    const int columns = chart->plot.width;
    const double end_ns = clock_ns(clock, (double)viewport_visible(viewport).end);
    const double column_ns = clock_ns(clock, (double)range_length(viewport->window)) / columns;
    const int label_columns = text_columns(format_instant(end_ns, end_ns, 10 * column_ns).text);
    const double step_ns = round_step(column_ns * MAX(label_columns + 3, 10));

    Pen pen = {grid, chart->plot.x, y, chart->plot.x + columns};
    int labelled = -columns;
    bool *taken = paint_notes(grid, display, (Area){chart->plot.x, y, columns, 1});
    for (int column = 0; column < columns; column++) {
        const Range time = {viewport_edge(viewport, column, columns),
                            viewport_edge(viewport, column + 1, columns)};
        const double mark_ns = ceil(clock_ns(clock, (double)time.start) / step_ns) * step_ns;
        const bool collapsed =
            viewport->gaps && 2 * ranges_covered(viewport->gaps, time) > range_length(time);
        const bool marked = mark_ns < clock_ns(clock, (double)time.end);
        if (pen.x > chart->plot.x + column || taken[column])
            continue;
        if (collapsed && (!marked || column - labelled < COLLAPSED_LABEL_COLUMNS)) {
            grid_put(grid, chart->plot.x + column, y, L'≈', theme_style(&grid->theme, ROLE_WARNING));
        } else if (marked) {
            labelled = column;
            const Word label = mark_ns > 0 ? format_instant(mark_ns, end_ns, step_ns) : format_word("0");
            pen.x = chart->plot.x + column;
            pen_print(&pen, ROLE_FAINT, "│");
            if (pen_fits(&pen, label.text) &&
                !memchr(taken + column, true, (size_t)text_columns(label.text) + 1))
                pen_print(&pen, ROLE_SOFT, "%s", label.text);
        }
    }
    free(taken);
}

static void paint_cursor_cell(Grid *grid, int x, int y, bool on_row) {
    const Cell *cell = grid_at(grid, x, y);
    if (!cell)
        return;
    const Theme *theme = &grid->theme;
    Style style = theme_style(theme, on_row ? ROLE_CURSOR : ROLE_SOFT);
    if (on_row) {
        const bool is_letter = cell->glyph >= '0' && cell->glyph <= 'Z';
        const bool is_solid = cell->glyph == theme_glyph(theme, GLYPH_RUN);
        if (theme->colours != COLOURS_256 || is_letter || cell->glyph == L'▀')
            style.attributes |= ATTRIBUTE_REVERSE;
        else
            style.background = (int16_t)(is_solid ? cell->style.foreground : cell->style.background);
        grid_put(grid, x, y, is_letter ? cell->glyph : theme->ascii ? '|' : L'┃', style);
    } else if (cell->style.background == COLOUR_DEFAULT && !(cell->style.attributes & ATTRIBUTE_REVERSE) &&
               (cell->glyph == ' ' || cell->glyph == theme_glyph(theme, GLYPH_IDLE))) {
        grid_put(grid, x, y, theme_glyph(theme, GLYPH_CURSOR), style);
    }
}

static void paint_link_end(Grid *grid, const Display *display, RowsKind kind, const Chart *chart, Spot spot,
                           Glyph glyph) {
    const int column = spot.slice ? viewport_column(&display->viewport, spot.time, chart->plot.width) : -1;
    for (size_t nth = 0; column >= 0 && column < chart->plot.width && nth < chart->shown; nth++) {
        const size_t place = chart_place(chart, nth);
        const int y = chart_row_y(chart, place);
        const Cell *cell = grid_at(grid, chart->plot.x + column, y);
        if (!cell ||
            display->rows[kind].ids.at[place] != (kind == ROWS_LANES ? spot.slice->lane : spot.slice->thread))
            continue;
        Style style = theme_style(&grid->theme, ROLE_CURSOR);
        style.background =
            (int16_t)(cell->glyph == theme_glyph(&grid->theme, GLYPH_RUN) ? cell->style.foreground
                                                                          : cell->style.background);
        grid_put(grid, chart->plot.x + column, y, theme_glyph(&grid->theme, glyph), style);
    }
}

/* The far ends of the first few links into and out of the cursor's slice. */
static void paint_links(Grid *grid, const Display *display, RowsKind kind, const Chart *chart) {
    enum { MOST_EACH_WAY = 16 };
    const Schedule *schedule = display_schedule(display);
    const Slice *slice = display->cursor_slice, *previous = slice_neighbour(schedule, slice, -1);
    const ThreadSync *own = &display->sync->threads[slice->thread];
    size_t first;
    BISECT(first, i, 0, own->links_out.count, own->links_out.at[i].key <= slice->first_instr);
    for (size_t i = first; i < MIN(own->links_out.count, first + MOST_EACH_WAY) &&
                           own->links_out.at[i].key <= slice_end_instr(slice);
         i++)
        if (!schedule->sync || !link_out(display->sync, &own->links_out.at[i])->hands_over)
            paint_link_end(grid, display, kind, chart,
                           link_effect(schedule, link_out(display->sync, &own->links_out.at[i])),
                           GLYPH_EFFECT);
    first = first_link_from(own, slice->first_instr);
    for (size_t i = first; i < MIN(own->links.count, first + MOST_EACH_WAY) &&
                           own->links.at[i].to_position < slice_end_instr(slice);
         i++)
        if (!schedule->sync || !own->links.at[i].hands_over)
            paint_link_end(grid, display, kind, chart, link_cause(schedule, &own->links.at[i]), GLYPH_CAUSE);
    Link link;
    if (previous && link_after_slice(display->timeline, display->sync, previous, &link))
        paint_link_end(grid, display, kind, chart, link_cause(schedule, &link), GLYPH_CAUSE);
}

void paint_marks(Grid *grid, const Display *display, RowsKind kind, const Chart *chart) {
    const Area plot = chart->plot;
    if (display->has_cursor && display->cursor_slice && display->sync)
        paint_links(grid, display, kind, chart);
    const int column = display->has_cursor && chart->shown
                           ? viewport_column(&display->viewport, display->cursor_time, plot.width)
                           : -1;
    if (column >= 0 && column < plot.width) {
        const int row_y = chart_row_y(chart, rows_cursor_place(&display->rows[kind]));
        for (int y = plot.y; y < plot.y + plot.height; y++)
            paint_cursor_cell(grid, plot.x + column, y, y >= row_y && y < row_y + chart_row_height(chart));
    }
    if (range_length(display->selection) == 0)
        return;
    const int first = viewport_column(&display->viewport, display->selection.start, plot.width);
    const int last = viewport_column(&display->viewport, display->selection.end - 1, plot.width);
    for (int y = plot.y - 1; y < plot.y + plot.height; y++) {
        /* With few colours the mark is an underline, and one for each row is enough. */
        if (grid->theme.colours != COLOURS_256 && y >= plot.y &&
            (y - plot.y) % chart->pitch != chart_row_height(chart) - 1)
            continue;
        for (int x = MAX(first, 0); x <= MIN(last, plot.width - 1); x++) {
            Cell *cell = grid_at(grid, plot.x + x, y);
            if (cell)
                cell->style = theme_highlight(&grid->theme, cell->style);
        }
    }
}
