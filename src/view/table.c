#include "view/table.h"

#include <limits.h>
#include <string.h>

enum { USUAL_GAP = 2, SWATCH_COLUMNS = 2, FAIR_STRETCH_COLUMNS = 30, LEAST_STRETCH_COLUMNS = 12 };

/* The columns that are shown, each with the width that it has. */
typedef struct {
    const Table *table;
    TableColumns columns;
    int gap;
} Layout;

static bool is_sorted_by(const Table *table, const TableColumn *column) {
    return table->sorted && strcmp(table->sorted, column->title) == 0;
}

static Word title_of(const Table *table, const TableColumn *column) {
    return format_word("%s%s%s", column->type == COLUMN_FUNCTION ? "  " : "",
                       is_sorted_by(table, column) ? "▾" : "", column->title);
}

static void measure(const Table *table, TableColumn *column, size_t first, size_t end) {
    column->width = MAX(column->width, text_columns(title_of(table, column).text));
    for (size_t i = first; i < end; i++) {
        Word room;
        const int columns = text_columns(cell_text(table, column, table_row(table, i), &room));
        column->width = MAX(column->width, columns + (column->type == COLUMN_FUNCTION ? SWATCH_COLUMNS : 0));
    }
}

/* How many more columns there are than room, if what stretches takes no more than `stretch`. */
static int excess(const Layout *layout, int room, int stretch) {
    int used = -layout->gap;
    ARRAY_EACH (column, &layout->columns)
        used += layout->gap + (column->stretches ? MIN(column->width, stretch) : column->width);
    return used - room;
}

/* To fit, it gives up optional columns, then the end of what stretches, and then half of each gap. */
static Layout lay_out(const Table *table, size_t first, size_t end, int room) {
    Layout layout = {table, table_shown(table), USUAL_GAP};
    ARRAY_EACH (column, &layout.columns)
        measure(table, column, first, end);
    while (ARRAY_LAST(&layout.columns)->optional && excess(&layout, room, FAIR_STRETCH_COLUMNS) > 0)
        layout.columns.count--;
    ARRAY_EACH (column, &layout.columns)
        if (column->stretches)
            column->width = MAX(column->width - MAX(excess(&layout, room, column->width), 0),
                                MIN(column->width, LEAST_STRETCH_COLUMNS));
    const int missing = excess(&layout, room, room);
    layout.gap -= missing > 0 && missing < (int)layout.columns.count;
    return layout;
}

static bool is_aligned_left(const TableColumn *column) {
    return column->type <= COLUMN_ADDRESS;
}

static Style style_of(const Theme *theme, const TableColumn *column, const void *row) {
    static const Role ROLES[] = {[TONE_PLAIN] = ROLE_TEXT,
                                 [TONE_STRONG] = ROLE_STRONG,
                                 [TONE_SOFT] = ROLE_SOFT,
                                 [TONE_ACCENT] = ROLE_ACCENT,
                                 [TONE_WARNING] = ROLE_WARNING};
    if (column->type == COLUMN_THREAD && cell_pointer(column, row))
        return theme_ink(theme, ((const Thread *)cell_pointer(column, row))->colour);
    if (column->type == COLUMN_LABEL)
        return theme_style(theme, ROLES[((const Label *)cell_member(column, row))->tone]);
    const bool is_nothing =
        column->member.held != HELD_OTHERWISE && !is_aligned_left(column) && !(cell_number(column, row) > 0);
    return theme_style(theme, is_nothing ? ROLE_FAINT : ROLES[column->tone]);
}

/* With a NULL `row`, the title. */
static void paint_cell(Pen pen, const Table *table, const TableColumn *column, const void *row,
                       bool selected) {
    const Theme *theme = &pen.grid->theme;
    Word room = title_of(table, column);
    const char *text = row ? cell_text(table, column, row, &room) : room.text;
    const int end = pen.x + column->width;
    pen.end = MIN(pen.end, end);
    if (row && column->type == COLUMN_FUNCTION)
        pen_write(&pen, theme_ink(theme, ((const Function *)cell_pointer(column, row))->rank),
                  theme->colours != COLOURS_NONE ? "█ "
                  : selected                     ? "▸ "
                                                 : "  ");
    if (!is_aligned_left(column))
        pen.x = end - text_columns(text);
    pen_write(&pen,
              !row       ? theme_style(theme, is_sorted_by(table, column) ? ROLE_ACCENT : ROLE_SOFT)
              : selected ? theme_style(theme, ROLE_SELECTED)
                         : style_of(theme, column, row),
              text);
}

/* Of the columns, the first `keys` and those from `first` to `end`. A selection shows on what stretches, or
 * else on the whole row. */
static void paint_row(Pen pen, const Layout *layout, size_t keys, size_t first, size_t end, const void *row,
                      bool selected) {
    bool any_stretches = false;
    ARRAY_EACH (column, &layout->columns)
        any_stretches |= column->stretches;
    if (selected && !any_stretches)
        grid_fill(pen.grid, (Area){pen.x, pen.y, MIN(excess(layout, 0, 0), pen.end - pen.x), 1}, ' ',
                  ROLE_SELECTED);
    for (size_t i = 0; i < end; i++) {
        const TableColumn *column = &layout->columns.at[i];
        if (i >= keys && i < first)
            continue;
        paint_cell(pen, layout->table, column, row, selected && (column->stretches || !any_stretches));
        pen.x += column->width + layout->gap;
    }
}

void report_table(Page *page, Table table, size_t most) {
    const size_t rows = MIN(table_count(&table), most), keys = 1 + table.more_keys;
    Layout layout = lay_out(&table, 0, rows, page->width - 1);
    const TableColumn *columns = layout.columns.at;
    int keys_width = 1 - layout.gap;
    for (size_t i = 0; i < keys; i++)
        keys_width += layout.gap + columns[i].width;
    for (size_t first = keys, end; first < layout.columns.count; first = end) {
        int used = keys_width + layout.gap + columns[first].width;
        for (end = first + 1;
             end < layout.columns.count && (used += layout.gap + columns[end].width) <= page->width;)
            end++;
        if (first > keys)
            page_line(page);
        for (size_t line = 0; line <= rows; line++)
            paint_row(page_line(page), &layout, keys, first, end, line ? table_row(&table, line - 1) : NULL,
                      false);
    }
    ARRAY_FREE(&layout.columns);
    table_free(&table);
}

void report_first_rows(Page *page, Table table, size_t most, size_t count) {
    report_table(page, table, most);
    if (count > most)
        page_paragraph(page, ROLE_SOFT, format_word("and %s more", format_count(count - most).text).text);
}

void report_rows(Page *page, Table *table, bool with_titles) {
    ARRAY_EACH (column, &table->columns)
        if (column->title)
            measure(table, column, 0, table_count(table));
    Layout layout = lay_out(table, 0, 0, page->width - 1);
    grid_reset(page, MAX(page->width, 1 + excess(&layout, 0, INT_MAX)), 0);
    for (size_t line = !with_titles; line <= table_count(table); line++)
        paint_row(page_line(page), &layout, 0, 0, layout.columns.count,
                  line ? table_row(table, line - 1) : NULL, false);
    ARRAY_FREE(&layout.columns);
}

void paint_table(Grid *grid, Area area, const Table *table, size_t first, size_t selected) {
    const size_t end = MIN(table_count(table), first + (size_t)MAX(area.height - 1, 0));
    Layout layout = lay_out(table, first, end, area.width);
    Pen pen = {grid, area.x, area.y, area.x + area.width};
    paint_row(pen, &layout, 0, 0, layout.columns.count, NULL, false);
    for (size_t i = first; i < end; i++) {
        pen.y++;
        paint_row(pen, &layout, 0, 0, layout.columns.count, table_row(table, i), i == selected);
    }
    ARRAY_FREE(&layout.columns);
}
