/* The Compare picture: two schedules, one above the other, and their figures below. */
#include "view/pictures.h"

#include "model/timeline/explain.h"
#include "view/reports/difference.h"
#include "view/reports/reports.h"

#include <limits.h>

enum { LINES_ABOVE_LANES = 2, SPARE_LINES = 6 };

static Chart paint_side(Grid *grid, const Display *display, char letter, Area area) {
    Text name = {0};
    if (display->difference)
        text_append(&name, "%s, ", display_schedule(display)->trace->name);
    explain_schedule(display_schedule(display), &name);
    Pen pen = pen_at(grid, area.x, area.y);
    pen_print(&pen, display->has_cursor ? ROLE_BAR_TITLE : ROLE_BAR, " %c ", letter);
    pen_print(&pen, ROLE_STRONG, " %s", name.at);
    const Clock clock = display_schedule(display)->clock;
    pen_print(&pen, ROLE_SOFT, "  %s of %s", range_text(clock, viewport_visible(&display->viewport)).text,
              clock_duration(clock, display_schedule(display)->length).text);
    if (display->cpus || display->threads)
        pen_print(&pen, ROLE_WARNING, "  table: chosen %s only",
                  !display->threads ? "CPUs"
                  : !display->cpus  ? "threads"
                                    : "CPUs and threads");
    ARRAY_FREE(&name);

    Display shown = *display;
    shown.dense |= display->rows[ROWS_LANES].ids.count >= (size_t)MAX(area.height - 1, 0);
    shown.has_cursor |= display->cursor_slice != NULL;
    return paint_bare_lanes(grid, &shown, (Area){area.x, area.y + 1, area.width, area.height - 1});
}

static void report_figures(Page *page, const Difference *difference, const Summary *const summaries[2],
                           int lines) {
    if (difference) {
        report_difference_briefly(page, difference, lines);
    } else if (summaries[0] && summaries[1]) {
        report_comparison_across(page, summaries[0], summaries[1]);
        report_differing_threads(page, summaries[0], summaries[1], lines - page->height);
    }
}

int compare_lines(const Grid *grid, const Display *const displays[2], const Summary *const summaries[2]) {
    Page figures = page_new(grid->theme, grid->width);
    report_figures(&figures, displays[0]->difference, summaries, INT16_MAX);
    const int lines = figures.height + 2 * LINES_ABOVE_LANES + SPARE_LINES;
    grid_free(&figures);
    return lines + (int)(displays[0]->rows[ROWS_LANES].ids.count + displays[1]->rows[ROWS_LANES].ids.count);
}

int paint_compare(Grid *grid, const Display *const displays[2], const Summary *const summaries[2], Area area,
                  Chart charts[2]) {
    const int lanes[2] = {(int)displays[0]->rows[ROWS_LANES].ids.count,
                          (int)displays[1]->rows[ROWS_LANES].ids.count};
    const int all_lanes = MAX(lanes[0] + lanes[1], 1);
    Page figures = page_new(grid->theme, area.width);
    const bool halved = displays[0]->difference && area.height - all_lanes < 2 * SPARE_LINES;
    report_figures(&figures, displays[0]->difference, summaries,
                   halved ? area.height - 2 * LINES_ABOVE_LANES - (lanes[0] + 1) / 2 - (lanes[1] + 1) / 2
                          : area.height - all_lanes - SPARE_LINES);
    /* The figures get their lines first, as long as the lanes keep a third of the area. */
    const int lane_lines =
        MAX(area.height - 2 * LINES_ABOVE_LANES - MAX(figures.height, displays[0]->difference ? 2 : 6),
            area.height / 3);
    const int pitch = CLAMP(lane_lines / all_lanes, 0, 3);
    int y = area.y;
    for (int side = 0; side < 2; side++) {
        const int lines =
            pitch ? pitch * lanes[side] - (pitch > 1) : MAX(lane_lines * lanes[side] / all_lanes, 1);
        charts[side] = paint_side(grid, displays[side], (char)('A' + side),
                                  (Area){area.x, y, area.width, LINES_ABOVE_LANES + lines});
        y = charts[side].plot.y + charts[side].plot.height +
            (pitch > 1 || (side == 0 && lane_lines >= all_lanes + 2));
    }
    y += pitch == 1 && y + figures.height < area.y + area.height;
    const int figure_lines = CLAMP(area.y + area.height - y, 0, figures.height);
    grid_copy(grid, (Area){area.x, y, area.width, figure_lines}, &figures, 0);
    grid_free(&figures);
    return y + figure_lines;
}
