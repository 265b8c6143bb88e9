#pragma once

#include "export/svg/plot.h"

/* Explains what `plot->shown` lists, from `y` down and between the plot's left edge and `right`.
 * Returns where it ends. */
double legend_draw(const Plot *plot, double y, double right);
