#include "view/grid.h"

#include <stdarg.h>

static const Cell BLANK = {' ', {COLOUR_DEFAULT, COLOUR_DEFAULT, 0}};

void grid_reset(Grid *grid, int width, int height) {
    grid->width = MAX(width, 0);
    grid->height = 0;
    grid->cells.count = 0;
    grid_grow(grid, height);
}

void grid_grow(Grid *grid, int height) {
    grid->height = MAX(grid->height, height);
    const size_t count = (size_t)grid->width * (size_t)grid->height;
    ARRAY_RESERVE(&grid->cells, count);
    while (grid->cells.count < count)
        grid->cells.at[grid->cells.count++] = BLANK;
}

void grid_free(Grid *grid) {
    ARRAY_FREE(&grid->cells);
    grid->width = grid->height = 0;
}

Cell *grid_at(const Grid *grid, int x, int y) {
    if (x < 0 || y < 0 || x >= grid->width || y >= grid->height)
        return NULL;
    return &grid->cells.at[(size_t)y * (size_t)grid->width + (size_t)x];
}

void grid_put(Grid *grid, int x, int y, wchar_t glyph, Style style) {
    Cell *cell = grid_at(grid, x, y);
    if (cell)
        *cell = (Cell){grid->theme.ascii ? (unsigned char)text_to_ascii(glyph) : glyph, style};
}

void grid_fill(Grid *grid, Area area, wchar_t glyph, Role role) {
    const Style style = theme_style(&grid->theme, role);
    for (int y = area.y; y < area.y + area.height; y++)
        for (int x = area.x; x < area.x + area.width; x++)
            grid_put(grid, x, y, glyph, style);
}

void grid_copy(Grid *grid, Area area, const Grid *from, int first_row) {
    for (int y = 0; y < area.height; y++) {
        for (int x = 0; x < area.width; x++) {
            const Cell *source = grid_at(from, x, first_row + y);
            Cell *target = grid_at(grid, area.x + x, area.y + y);
            if (target)
                *target = source ? *source : BLANK;
        }
    }
}

static void write_colour(FILE *out, int base, int colour) {
    if (colour >= 8)
        fprintf(out, ";%d;5;%d", base + 8, colour);
    else if (colour != COLOUR_DEFAULT)
        fprintf(out, ";%d", base + colour);
}

static void change_style(FILE *out, Style *current, Style style) {
    if (current->foreground == style.foreground && current->background == style.background &&
        current->attributes == style.attributes)
        return;
    *current = style;
    fprintf(out, "\033[0%s%s%s%s", style.attributes & ATTRIBUTE_BOLD ? ";1" : "",
            style.attributes & ATTRIBUTE_DIM ? ";2" : "", style.attributes & ATTRIBUTE_UNDERLINE ? ";4" : "",
            style.attributes & ATTRIBUTE_REVERSE ? ";7" : "");
    write_colour(out, 30, style.foreground);
    write_colour(out, 40, style.background);
    putc('m', out);
}

void grid_write(const Grid *grid, FILE *out) {
    const bool styled = grid->theme.colours != COLOURS_NONE;
    for (int y = 0; y < grid->height && grid->width > 0; y++) {
        const Cell *row = grid_at(grid, 0, y), *end = row + grid->width;
        while (end > row && end[-1].glyph == ' ' &&
               (!styled || (end[-1].style.background == COLOUR_DEFAULT &&
                            !(end[-1].style.attributes & ATTRIBUTE_REVERSE))))
            end--;
        Style current = BLANK.style;
        for (const Cell *cell = row; cell < end; cell++) {
            if (styled)
                change_style(out, &current, cell->style);
            if (cell->glyph > '~' || *cell->marks)
                fprintf(out, "%ls", cell_characters(cell).at);
            else if (cell->glyph)
                putc((int)cell->glyph, out);
        }
        change_style(out, &current, BLANK.style);
        putc('\n', out);
    }
}

/* Onto the character before the pen. */
static void add_mark(const Pen *pen, wchar_t mark) {
    Cell *cell = grid_at(pen->grid, pen->x - 1, pen->y);
    cell = cell && !cell->glyph ? grid_at(pen->grid, pen->x - 2, pen->y) : cell;
    for (size_t i = 0; cell && !pen->grid->theme.ascii && mark <= UINT16_MAX && i < CELL_MOST_MARKS; i++) {
        if (!cell->marks[i]) {
            cell->marks[i] = (uint16_t)mark;
            return;
        }
    }
}

void pen_write(Pen *pen, Style style, const char *text) {
    const int start = pen->x;
    while (*text) {
        const wchar_t glyph = text_next(&text);
        const int width = wcwidth(glyph), columns = width == 2 && !pen->grid->theme.ascii ? 2 : 1;
        if (width == 0) {
            if (pen->x > start)
                add_mark(pen, glyph);
            continue;
        }
        if (pen->x + columns > pen->end) {
            const Cell *last = grid_at(pen->grid, pen->x - 1, pen->y);
            if (pen->x > start && last && last->glyph)
                grid_put(pen->grid, pen->x - 1, pen->y, L'…', style);
            pen->x = MAX(pen->x, pen->end);
            return;
        }
        grid_put(pen->grid, pen->x++, pen->y, glyph, style);
        if (columns == 2)
            grid_put(pen->grid, pen->x++, pen->y, 0, style);
    }
}

void pen_print(Pen *pen, Role role, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    pen_write(pen, theme_style(&pen->grid->theme, role), text);
}

void pen_right(Pen *pen, Role role, int width, const char *text) {
    const int padding = width - text_columns(text);
    pen_print(pen, role, "%*s%s", MAX(padding, 0), "", text);
}

bool pen_fits(const Pen *pen, const char *text) {
    return pen->x + text_columns(text) <= pen->end;
}
