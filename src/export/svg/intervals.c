/* The Intervals figure: the phases, and a chart for each series, on one time axis. */
#include <inttypes.h>
#include <stdlib.h>

#include "export/pictures.h"
#include "export/svg/figure.h"
#include "export/svg/time.h"
#include "view/phases.h"

enum {
    LABEL_PIXELS = 64,
    PEAK_PIXELS = 70,
    PHASE_PIXELS = 20,
    CHART_PIXELS = 54,
    GAP_PIXELS = 8,
    LEAST_NAME_PIXELS = 34
};

static void draw_label(const Plot *plot, double y, const char *label) {
    canvas_text(plot->canvas, plot->left - GAP_PIXELS, y,
                (Font){12, canvas_ink(plot->canvas, INK_TEXT), ALIGN_END}, label);
}

static void draw_phases(Figure *figure, const Plot *plot, const Regions *regions) {
    PhaseBars bars = phase_bars(regions, &plot->axis, (int)plot->width);
    draw_label(plot, figure->y + PHASE_PIXELS / 2.0, "phases");
    ARRAY_EACH (bar, &bars) {
        const Box box = {plot->left + bar->first, figure->y, bar->end - bar->first, PHASE_PIXELS};
        canvas_box(plot->canvas, box, key_paint(bar->region, false).text,
                   phase_name(regions, bar->region).text);
        if (box.width >= LEAST_NAME_PIXELS)
            canvas_text_within(plot->canvas, box.x + 3, box.y + box.height / 2,
                               (Font){11, key_label_colour(plot->canvas, bar->region, false)},
                               phase_name(regions, bar->region).text, box.width - 6);
    }
    figure->y += PHASE_PIXELS;
    draw_label(plot, figure->y + PHASE_PIXELS / 2.0, "regions");
    double free_x = 0;
    ARRAY_EACH (region, &regions->regions) {
        const Word number = format_word("%" PRIu64, region->number);
        const Font font = soft_font(plot->canvas, 10, ALIGN_START);
        const double x = plot_x(plot, region->time.start);
        if (!range_overlap(region->time, plot->range))
            continue;
        canvas_box(plot->canvas, (Box){x, figure->y + 1, MAX(plot_x(plot, region->time.end) - x, 2), 4},
                   key_paint((uint32_t)(region - regions->regions.at), false).text, NULL);
        canvas_text(plot->canvas, MAX(x, free_x), figure->y + 12, font, number.text);
        free_x = MAX(x, free_x) + font_width(font, number.text) + 4;
    }
    figure->y += PHASE_PIXELS + GAP_PIXELS;
    ARRAY_FREE(&bars);
}

static void draw_series(const Plot *plot, const IntervalTable *table, Series series, double top,
                        double height) {
    const int columns = (int)plot->width;
    double *highest = NEW(double, (size_t)columns);
    const double peak = series_columns(&table->rows, table->rows.count ? table->rows.at[0].thread : NO_THREAD,
                                       series, &plot->axis, columns, highest),
                 base = top + height;
    for (int first = 0, end; peak > 0 && first < columns; first = end) {
        for (end = first + 1; end < columns && highest[end] == highest[first];)
            end++;
        if (highest[first] > 0)
            canvas_box(plot->canvas,
                       (Box){plot->left + first, base - height * highest[first] / peak, end - first,
                             height * highest[first] / peak},
                       canvas_ink(plot->canvas, INK_CHART), NULL);
    }
    canvas_box(plot->canvas, (Box){plot->left, base, plot->width, 0.5}, canvas_ink(plot->canvas, INK_SOFT),
               NULL);
    draw_label(plot, top + height / 2, SERIES_NAMES[series]);
    canvas_text(plot->canvas, plot->left + plot->width + GAP_PIXELS, top + 5,
                soft_font(plot->canvas, 11, ALIGN_START),
                format_word("%s%s", format_compact(peak).text, series == SERIES_IDLE ? "%" : "").text);
    free(highest);
}

static void draw_charts(Figure *figure, const IntervalPicture *picture) {
    const Excerpt *excerpt = &figure->job->request->excerpts[0];
    const IntervalTable *table = picture->table;
    const Range range = {excerpt->scope.range.start,
                         MAX(excerpt->scope.range.end, excerpt->scope.range.start + 1)};
    const Plot plot = {&figure->canvas,
                       excerpt,
                       .left = FIGURE_MARGIN + LABEL_PIXELS,
                       figure->right - FIGURE_MARGIN - LABEL_PIXELS - PEAK_PIXELS,
                       .axis = {range.end, NULL, range},
                       range,
                       &(Shown){0}};
    const int count = series_count(&table->request);
    const double height = CHART_PIXELS * figure->stretch;
    figure_title(figure, format_plural(table->rows.count, "interval").text);
    figure_heading(
        figure, 14, interval_table_caption(table).text,
        table->request.per_thread && table->rows.count
            ? thread_name(&request_trace(figure->job->request)->threads.at[table->rows.at[0].thread]).text
            : excerpt->timeline->schedule->name);
    draw_phases(figure, &plot, picture->regions);
    const double top = figure->y;
    figure->y = plot_time_axis(&plot, top, top + count * (height + GAP_PIXELS));
    figure->elastic = count * CHART_PIXELS;
    for (int series = 0; series < count; series++)
        draw_series(&plot, table, (Series)series, top + series * (height + GAP_PIXELS), height);
}

bool draw_intervals_figure(Figure *figure) {
    IntervalPicture picture;
    const bool ok = interval_picture_make(&picture, figure->job);
    if (ok)
        draw_charts(figure, &picture);
    interval_picture_free(&picture);
    return ok;
}
