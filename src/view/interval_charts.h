/* Interval figures as bars, on the same columns as the lanes above them. */
#pragma once

#include "model/intervals.h"
#include "view/chart.h"

typedef ARRAY(Interval) Intervals;

/* As many charts as fit, with names to the left of `plot` and peaks to its right. Per-thread intervals are
 * charted for the thread of the selected one. Returns the line after the last. */
int paint_interval_charts(Grid *grid, const Display *display, const IntervalRequest *request,
                          const Intervals *intervals, size_t selected, Area plot);
