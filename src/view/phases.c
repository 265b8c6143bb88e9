#include "view/phases.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "model/tables/tables.h"
#include "model/timeline/explain.h"
#include "view/table.h"

PhaseBars phase_bars(const Regions *regions, const Viewport *viewport, int columns) {
    Vote *votes = NEW(Vote, (size_t)columns);
    ARRAY_EACH (step, &regions->profiles.intervals) {
        const uint32_t region = regions->phases[step - regions->profiles.intervals.at];
        const int first = viewport_column(viewport, step->time.start, columns),
                  last = viewport_column(viewport, step->time.end - 1, columns);
        for (int x = MAX(first, 0); x <= MIN(last, columns - 1); x++) {
            const Time lead = votes[x].lead + (votes[x].key == region + 1 ? 1 : -1);
            votes[x] = lead < 0 ? (Vote){1, region + 1} : (Vote){lead, votes[x].key};
        }
    }
    PhaseBars bars = {0};
    for (int x = 0; x < columns; x++) {
        if (x > 0 && votes[x].key && votes[x].key == votes[x - 1].key)
            ARRAY_LAST(&bars)->end++;
        else if (votes[x].key)
            ARRAY_PUSH(&bars, (PhaseBar){x, x + 1, votes[x].key - 1});
    }
    free(votes);
    return bars;
}

Word phase_name(const Regions *regions, uint32_t region) {
    const FunctionId function = regions->regions.at[region].function;
    return function == NO_FUNCTION
               ? format_word("phase %u", region + 1)
               : format_word("%.48s", regions->request.code->functions.at[function].label);
}

static int middle_column(const Region *region, const Viewport *viewport, int columns) {
    return viewport_column(viewport, region->time.start + range_length(region->time) / 2, columns);
}

void paint_phases(Grid *grid, const Regions *regions, const Viewport *viewport, Area plot) {
    enum { LEAST_NAME_COLUMNS = 4 };
    const bool coloured = grid->theme.colours != COLOURS_NONE;
    PhaseBars bars = phase_bars(regions, viewport, plot.width);
    pen_print(&(Pen){grid, 1, plot.y, plot.x}, ROLE_TEXT, "phases");
    pen_print(&(Pen){grid, 1, plot.y + 1, plot.x}, ROLE_TEXT, "regions");
    ARRAY_EACH (bar, &bars) {
        const Style style =
            coloured ? theme_badge(&grid->theme, bar->region) : theme_style(&grid->theme, ROLE_TEXT);
        Pen pen = {grid, plot.x + bar->first + !coloured, plot.y, plot.x + bar->end};
        for (int x = bar->first; x < bar->end; x++)
            grid_put(grid, plot.x + x, plot.y, coloured ? ' ' : x == bar->first ? '[' : L'─', style);
        if (pen.end - pen.x >= LEAST_NAME_COLUMNS)
            pen_write(&pen, style, phase_name(regions, bar->region).text);
    }
    Pen pen = {grid, plot.x, plot.y + 1, plot.x + plot.width};
    ARRAY_EACH (region, &regions->regions) {
        const int column = middle_column(region, viewport, plot.width);
        if (column < 0 || column >= plot.width)
            continue;
        pen.x = MAX(pen.x, plot.x + column);
        pen_write(&pen, theme_ink(&grid->theme, (uint32_t)(region - regions->regions.at)),
                  format_word("^%" PRIu64, region->number).text);
        const Word name =
            format_word(" %s", phase_name(regions, (uint32_t)(region - regions->regions.at)).text);
        const int next = region == ARRAY_LAST(&regions->regions)
                             ? plot.width
                             : middle_column(region + 1, viewport, plot.width);
        Pen room = {grid, pen.x, pen.y, plot.x + next - 1};
        if (room.end - room.x > LEAST_NAME_COLUMNS)
            pen_write(&room, theme_style(&grid->theme, ROLE_SOFT), name.text);
    }
    ARRAY_FREE(&bars);
}

void report_regions(Page *page, const Regions *regions) {
    const Schedule *schedule = regions->request.timeline->schedule;
    Text about = {0};
    text_append(&about, "for %s of %s; ", format_plural(regions->profiles.intervals.count, "interval").text,
                format_plural(regions->request.size, "instruction").text);
    explain_schedule(schedule, &about);
    page_heading(page, format_plural(regions->regions.count, "region").text, about.at);
    ARRAY_FREE(&about);

    report_table(page, region_table(regions), SIZE_MAX);
    page_heading(page, "How well they stand for the whole", "per thousand instructions");
    report_table(page, rate_table(regions), regions->has_misses ? RATE_COUNT : RATE_L1I_MISSES);
    if (!regions->has_misses)
        return;
    text_append(&about, "The misses are as they come out after each warm-up, on --machine ");
    machine_describe(regions->request.machine, &about);
    text_append(&about,
                ". Warm-ups half as long would add %.0f%% to the last level's, and a tenth as long %.0f%%.",
                shorter_warmup_percent(regions, 0.5), shorter_warmup_percent(regions, 0.1));
    page_paragraph(page, ROLE_SOFT, about.at);
    ARRAY_FREE(&about);
}
