/* Migration arrows. Each takes the cells of a coarse grid that it crosses, and no two share one.
 * The more ink has been spent, the shorter an arrow has to be. */
#include "export/svg/plot.h"

#include <math.h>

enum { CELL_PIXELS = 12, MOST_ARROWS = 60, ALL_ARROWS_PIXELS = 4000 };

typedef struct {
    double x, y;
} Pixel;

static uint64_t cell_along(Pixel from, Pixel to, double share) {
    const double x = from.x + share * (to.x - from.x), y = from.y + share * (to.y - from.y);
    return (uint64_t)(x / CELL_PIXELS) << 32 | (uint64_t)(y / CELL_PIXELS);
}

static bool take_cells(Map *taken, Pixel from, Pixel to) {
    const int steps = (int)hypot(to.x - from.x, to.y - from.y) / 2 + 1;
    for (int step = 0; step <= steps; step++)
        if (map_get(taken, cell_along(from, to, (double)step / steps)))
            return false;
    for (int step = 0; step <= steps; step++)
        *map_at(taken, cell_along(from, to, (double)step / steps)) = 1;
    return true;
}

void plot_arrows(const Plot *plot, const Marks *marks) {
    const Schedule *schedule = plot->excerpt->timeline->schedule;
    const Band **band_of_lane = NEW(const Band *, schedule->lane_count);
    ARRAY_EACH (band, &plot->bands)
        band_of_lane[band->id] = band;
    Map taken = {0};
    uint32_t drawn = 0;
    double ink_pixels = ALL_ARROWS_PIXELS;
    ARRAY_EACH (mark, marks) {
        if (!mark->slice->migrated || drawn == MOST_ARROWS)
            continue;
        const Slice *previous = slice_neighbour(schedule, mark->slice, -1);
        const Band *source = band_of_lane[previous->lane];
        if (!source || previous->time.end < plot->range.start)
            continue;
        /* From the side of one band that faces the other, clear of the labels. */
        const double inset = (source->y < mark->band->y ? 0.3 : -0.3) * plot->band_height;
        const Pixel from = {plot_x(plot, previous->time.end), source->y + plot->band_height / 2 + inset};
        const Pixel to = {plot_x(plot, mark->slice->time.start),
                          mark->band->y + plot->band_height / 2 - inset};
        const double length = hypot(to.x - from.x, to.y - from.y);
        if (length <= ink_pixels / 8 && take_cells(&taken, from, to)) {
            ink_pixels -= length;
            canvas_arrow(plot->canvas, from.x, from.y, to.x, to.y);
            drawn++;
        }
    }
    plot->shown->arrows += drawn;
    map_free(&taken);
    free(band_of_lane);
}
