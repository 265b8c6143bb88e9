/* One row of a chart: a lane coloured by thread, or a thread coloured by CPU. */
#pragma once

#include "view/chart.h"

/* Paints the chart's rows, between the gutters. */
void paint_strips(Grid *grid, const Display *display, RowsKind kind, const Chart *chart);
