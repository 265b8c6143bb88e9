/* The pictures that both the screen and a snapshot show. Each returns where it put its rows, and
 * uses no more of its area than it needs. */
#pragma once

#include "model/stats/summary.h"
#include "view/chart.h"

/* Overview, ruler, lanes and their total. */
Chart paint_lanes(Grid *grid, const Display *display, Area area);
/* Ruler and lanes alone, with the same columns of time. */
Chart paint_bare_lanes(Grid *grid, const Display *display, Area area);
/* The columns of time that those two use within an area. */
Area lanes_plot(const Display *display, Area area);

/* `stats` may be NULL while it is being counted. */
Chart paint_threads(Grid *grid, const Display *display, const Stats *stats, ThreadOrder order, Area area);

/* Either summary may be NULL while it is being counted. Returns the line after the last. */
int paint_compare(Grid *grid, const Display *const displays[2], const Summary *const summaries[2], Area area,
                  Chart charts[2]);

/* A caption, and under it a flame chart on the columns of `lanes`. The grid grows if the area reaches past
 * its end. Returns the line after the last. */
int paint_flame(Grid *grid, const Display *display, const Chart *lanes, Area area);

/* The trace and the schedule, on a bar across the grid; they end before column `end`. */
void paint_title(Grid *grid, const Display *display, int y, int end);

/* The lines that each needs to show every row, one to a line. */
enum { LANES_EXTRA_LINES = 3, THREADS_EXTRA_LINES = 3 };
int compare_lines(const Grid *grid, const Display *const displays[2], const Summary *const summaries[2]);
