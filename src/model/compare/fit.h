/* The knobs whose synthetic schedule is most like the recorded one. */
#pragma once

#include "model/compare/sweep.h"
#include "model/stats/figures.h"

enum { FIT_FIGURE_COUNT = 3 };
extern const FigureId FIT_FIGURES[FIT_FIGURE_COUNT];

typedef struct {
    Usage recorded;
    SweepPoint start, best;
    size_t tried;
    const Trace *trace;
    const Causes *causes;
} Fit;

/* Knobs that `base` sets stay as they are, and so do the cores. The search turns one knob at a time, so it
 * finds a good setting and not always the best. It tries causal schedules too, unless `base` rules them out.
 */
bool fit_knobs(Fit *fit, const Trace *trace, const Causes *causes, const ScheduleSpec *base, Task *task,
               Error *error);

/* Within 15%, or for a share within 5 points. */
bool fit_matches(const Fit *fit, FigureId id);
/* How many figures do. */
size_t fit_count(const Fit *fit);
