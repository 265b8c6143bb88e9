/* Which stretch of a schedule is visible, and how it falls into columns. */
#pragma once

#include "sched/ranges.h"

enum { VIEWPORT_LEAST_SPAN = 1000 }; /* a microsecond, in nanoseconds or in standard ticks */

/* The axis is time with the collapsed gaps made short. Zooming and panning are even on the axis. */
typedef struct {
    Time extent;        /* all the time there is to see */
    const Ranges *gaps; /* collapsed; NULL for none */
    Range window;       /* on the axis */
} Viewport;

Viewport viewport_whole(Time extent);
Range viewport_visible(const Viewport *viewport);
bool viewport_is_whole(const Viewport *viewport);

/* Each keeps the window within the extent, and no narrower than VIEWPORT_LEAST_SPAN if that allows. */
void viewport_show(Viewport *viewport, Range range);
/* A factor below 1 zooms in. `anchor` stays where it is on the screen. */
void viewport_zoom(Viewport *viewport, double factor, Time anchor);
void viewport_pan(Viewport *viewport, double screens);
/* Pans so that `time` lies at `fraction` of the width. */
void viewport_place(Viewport *viewport, Time time, double fraction);
/* Pans only if `time` is out of sight. */
void viewport_reveal(Viewport *viewport, Time time);
/* Keeps the visible range; if all was visible, all still is. */
void viewport_set_extent(Viewport *viewport, Time extent);
void viewport_collapse(Viewport *viewport, const Ranges *gaps);

/* Below 0 or above 1 if the time is out of sight. */
double viewport_fraction(const Viewport *viewport, Time time);
/* Where a column starts; `column` may be `columns`, for the end of the last. */
Time viewport_edge(const Viewport *viewport, int column, int columns);
/* Never empty: where there are fewer ticks than columns, several columns show one. */
static inline Range viewport_column_range(const Viewport *viewport, int column, int columns) {
    const Time start = viewport_edge(viewport, column, columns),
               end = viewport_edge(viewport, column + 1, columns);
    return (Range){start, end > start ? end : start + 1};
}

/* -1 or `columns` if the time is out of sight. The visible end is in the last column. */
int viewport_column(const Viewport *viewport, Time time, int columns);
