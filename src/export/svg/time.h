/* What spans all the bands of a plot: the chart of running CPUs, and the time axis. */
#pragma once

#include "export/svg/plot.h"

/* How many of the chosen `cpus` are running; stalled ones lie faintly on top. Returns where it ends. */
double plot_activity(const Plot *plot, double top, uint32_t cpus);
/* Grid lines and untraced time behind the bands from `top` to `bottom`, and the axis below them. Returns
 * where it ends. */
double plot_time_axis(const Plot *plot, double top, double bottom);
