/* A rectangle of styled cells: what painters draw on, for a terminal or a file. */
#pragma once

#include "base/text.h"
#include "view/theme.h"

enum { CELL_MOST_MARKS = 3 };

typedef struct {
    wchar_t glyph; /* 0 in the second half of a wide character */
    Style style;
    uint16_t marks[CELL_MOST_MARKS]; /* that combine with it, such as accents; then 0 */
} Cell;

/* The glyph and its marks, with a 0 after them. */
typedef struct {
    wchar_t at[CELL_MOST_MARKS + 2];
} Characters;

static inline Characters cell_characters(const Cell *cell) {
    return (Characters){{cell->glyph, cell->marks[0], cell->marks[1], cell->marks[2]}};
}

typedef struct {
    Theme theme;
    int width, height;
    ARRAY(Cell) cells;
} Grid;

typedef struct {
    int x, y, width, height;
} Area;

/* Every cell becomes blank. */
void grid_reset(Grid *grid, int width, int height);
/* Adds blank rows if there are fewer. */
void grid_grow(Grid *grid, int height);
void grid_free(Grid *grid);

/* NULL outside the grid. */
Cell *grid_at(const Grid *grid, int x, int y);
/* Drawing outside the grid does nothing. With an ASCII theme, only ASCII is stored. */
void grid_put(Grid *grid, int x, int y, wchar_t glyph, Style style);
void grid_fill(Grid *grid, Area area, wchar_t glyph, Role role);
/* Copies `from`, starting at its row `first_row`. */
void grid_copy(Grid *grid, Area area, const Grid *from, int first_row);

/* Without trailing blanks; with escape sequences if the theme has colours. */
void grid_write(const Grid *grid, FILE *out);

/* Writes along one row. Text that would pass `end` is cut, and ends in an ellipsis. */
typedef struct {
    Grid *grid;
    int x, y, end;
} Pen;

static inline Pen pen_at(Grid *grid, int x, int y) {
    return (Pen){grid, x, y, grid->width};
}

/* Any bytes are safe: they pass through text_next(). */
void pen_write(Pen *pen, Style style, const char *text);
void pen_print(Pen *pen, Role role, const char *format, ...) PRINTF_LIKE(3);
/* Right-aligned in the next `width` columns. */
void pen_right(Pen *pen, Role role, int width, const char *text);
/* Whether `text` would be written whole. */
bool pen_fits(const Pen *pen, const char *text);
