#include "export/svg/time.h"

#include "view/chart.h"

#include <math.h>
#include <string.h>

/* In pixels. */
enum { ACTIVITY_HEIGHT = 34, LABEL_GAP = 8, TICK_SPACING = 80, LEAST_TICK_SPACING = 70, BREAK_HEIGHT = 6 };

static Range pixel_range(const Plot *plot, int pixel) {
    return viewport_column_range(&plot->axis, pixel, (int)plot->width);
}

static void draw_area(const Plot *plot, double base, uint32_t cpus, bool with_stalls) {
    FILE *out = plot->canvas->out;
    Scope pixel = {.cpus = plot->excerpt->scope.cpus};
    fprintf(out, "<path transform=\"matrix(1 0 0 -.1 %g %g)\" fill=\"%s\" d=\"M0 0", plot->left, base,
            canvas_ink(plot->canvas, with_stalls ? INK_RULE : INK_CHART));
    for (int x = 0; x < (int)plot->width; x++) {
        pixel.range = pixel_range(plot, x);
        const Sums sums = scope_use(plot->excerpt->timeline, &pixel).sums;
        const double busy =
            (double)(sums.run + (with_stalls ? sums.stall : 0)) / (double)range_length(pixel.range);
        fprintf(out, "V%ldh1", lround(10 * ACTIVITY_HEIGHT * busy / MAX(cpus, 1)));
    }
    fputs("V0z\"/>\n", out);
}

double plot_activity(const Plot *plot, double top, uint32_t cpus) {
    const Canvas *canvas = plot->canvas;
    const double base = top + ACTIVITY_HEIGHT, x = plot->left - LABEL_GAP;
    canvas_box(canvas, (Box){plot->left, top, plot->width, 0.5}, canvas_ink(canvas, INK_RULE), NULL);
    if (plot->excerpt->timeline->has_stalls)
        draw_area(plot, base, cpus, true);
    draw_area(plot, base, cpus, false);
    canvas_box(canvas, (Box){plot->left, base, plot->width, 0.5}, canvas_ink(canvas, INK_CHART), NULL);
    canvas_text(canvas, x, top + 2, soft_font(canvas, 9, ALIGN_END), format_count(cpus).text);
    canvas_text(canvas, x, (top + base) / 2, soft_font(canvas, 11, ALIGN_END), "running");
    canvas_text(canvas, x, base - 2, soft_font(canvas, 9, ALIGN_END), "0");
    return base;
}

static bool mostly_covers(const Ranges *ranges, Range range) {
    return 2 * ranges_covered(ranges, range) > range_length(range);
}

static void draw_untraced(const Plot *plot, double top, double bottom) {
    const Ranges *untraced = &plot->excerpt->timeline->schedule->untraced;
    for (int first = 0, end; first < (int)plot->width; first = end + 1) {
        for (end = first; end < (int)plot->width && mostly_covers(untraced, pixel_range(plot, end));)
            end++;
        if (end == first)
            continue;
        canvas_box(plot->canvas, (Box){plot->left + first, top, end - first, bottom - top}, UNTRACED_PAINT,
                   NULL);
        plot->shown->untraced = true;
    }
}

/* A round number of nanoseconds may fall between two ticks of the clock. */
static double fractional_x(const Plot *plot, double time) {
    const double x = plot_x(plot, (Time)time);
    return x + (time - floor(time)) * (plot_x(plot, (Time)time + 1) - x);
}

/* A collapsed gap may hold any number of ticks to a pixel. */
static int64_t next_tick(const Plot *plot, int64_t tick, double x, double step_ns) {
    const Time clear = pixel_range(plot, (int)(x - plot->left) + LEAST_TICK_SPACING).start;
    const double clear_ns = clock_ns(plot->excerpt->timeline->schedule->clock, (double)clear);
    return MAX(tick + 1, llround(ceil(clear_ns / step_ns)));
}

/* The axis itself, which zigzags through each collapsed gap. */
static void draw_line(const Plot *plot, double y) {
    canvas_box(plot->canvas, (Box){plot->left, y, plot->width, 1}, canvas_ink(plot->canvas, INK_SOFT), NULL);
    for (size_t i = 0; plot->axis.gaps && i < plot->axis.gaps->count; i++) {
        const Range gap = range_clip(plot->axis.gaps->at[i].range, plot->range);
        if (range_length(gap) == 0)
            continue;
        const double x = plot_x(plot, gap.start);
        canvas_break(plot->canvas,
                     (Box){x, y - BREAK_HEIGHT / 2.0 + 0.5, plot_x(plot, gap.end) - x, BREAK_HEIGHT});
        plot->shown->breaks = true;
    }
}

double plot_time_axis(const Plot *plot, double top, double bottom) {
    const Canvas *canvas = plot->canvas;
    const Clock clock = plot->excerpt->timeline->schedule->clock;
    const double start_ns = clock_ns(clock, (double)plot->range.start);
    const double end_ns = clock_ns(clock, (double)plot->range.end), y = bottom + 2;
    const double pixel_ns = clock_ns(clock, (double)range_length(plot->axis.window)) / plot->width;
    const double step_ns = round_step(MAX(pixel_ns * TICK_SPACING, clock_ns(clock, 1)));
    const Font font = {11, canvas_ink(canvas, INK_TEXT), ALIGN_MIDDLE};
    draw_untraced(plot, top, bottom);
    draw_line(plot, y);
    for (int64_t tick = llround(ceil(start_ns / step_ns)); (double)tick * step_ns <= end_ns;) {
        const double x = round(fractional_x(plot, clock_from_ns(clock, (double)tick * step_ns)));
        Word number = format_instant((double)tick * step_ns, end_ns, step_ns);
        number.text[strcspn(number.text, " ")] = '\0';
        canvas_box(canvas, (Box){x, top, 0.5, y - top}, canvas_ink(canvas, INK_RULE), NULL);
        canvas_box(canvas, (Box){x, y, 1, 5}, canvas_ink(canvas, INK_SOFT), NULL);
        canvas_text(canvas, x, y + 15, font, number.text);
        tick = next_tick(plot, tick, x, step_ns);
    }
    const Word end = format_instant(end_ns, end_ns, step_ns);
    const char *unit = strchr(end.text, ' ') + 1;
    const Word title = clock.ticks ? format_word("Simulated time (%s), at %s ticks per µs", unit,
                                                 exact_number_text(clock.per_us).text)
                                   : format_word("Recorded time (%s), tracing overhead included", unit);
    canvas_text(canvas, plot->left + plot->width / 2, y + 33, soft_font(canvas, 12, ALIGN_MIDDLE),
                title.text);
    return y + 41;
}
