/* The geometry of rows against time, and the parts that every such chart has. */
#pragma once

#include "view/display.h"
#include "view/grid.h"

typedef struct {
    Area plot;                   /* the columns of time, over the lines that rows take */
    int pitch;                   /* lines from one row to the next */
    bool dense;                  /* two rows to a line */
    size_t pinned, first, shown; /* the first two as in a RowList */
    int overview_y;              /* -1 without an overview strip */
} Chart;

/* Fits a list's rows into `plot`, scrolled as little as keeps the cursor's row in sight. */
Chart chart_layout(const Display *display, RowsKind kind, Area plot, int most_pitch);
/* The place in its list of the nth row shown. */
static inline size_t chart_place(const Chart *chart, size_t nth) {
    return nth < chart->pinned ? nth : chart->first + nth;
}

/* The top line of the row at a place in its list, and the lines that its bars take. */
int chart_row_y(const Chart *chart, size_t place);
int chart_row_height(const Chart *chart);
/* The line for what follows the rows, spaced as they are if `area` has room. */
int chart_footer_y(const Chart *chart, Area area);
/* The place of the row nearest to a line. The chart must show a row. */
size_t chart_place_at(const Chart *chart, int y);

/* The edges of the plot's columns, for the caller to free. */
Time *chart_edges(const Display *display, const Chart *chart);

/* Running threads over the whole schedule, with the visible range marked. */
void paint_overview(Grid *grid, const Display *display, Area area);
void paint_ruler(Grid *grid, const Display *display, const Chart *chart, int y);
/* The selection and the cursor, over rows that are already painted. */
void paint_marks(Grid *grid, const Display *display, RowsKind kind, const Chart *chart);
/* The first of 1, 2, 5, 10, ... that is at least `least`. */
double round_step(double least);
/* One cell of a bar of `share` that is `height` cells tall; `level` 0 is the lowest. */
int bar_eighths(double share, int height, int level);
