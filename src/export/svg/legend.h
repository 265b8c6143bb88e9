#pragma once

#include "export/svg/figure.h"
#include "export/svg/plot.h"

/* Explains what `plot->shown` lists, as far as the figure's style asks, from the plot's left edge on. */
void legend_draw(Figure *figure, const Plot *plot);
