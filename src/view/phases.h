/* The phases of a run, and the regions that stand for them. */
#pragma once

#include "model/simulation/regions.h"
#include "view/display.h"
#include "view/page.h"

typedef struct {
    int first, end; /* columns */
    uint32_t region;
} PhaseBar;
typedef ARRAY(PhaseBar) PhaseBars;

/* Each column goes to the phase with most of it. */
PhaseBars phase_bars(const Regions *regions, const Viewport *viewport, int columns);
/* Its function, or else its number. */
Word phase_name(const Regions *regions, uint32_t region);

/* Two lines on the columns of `plot`: the phases, and under them each region's number. */
void paint_phases(Grid *grid, const Regions *regions, const Viewport *viewport, Area plot);
void report_regions(Page *page, const Regions *regions);
