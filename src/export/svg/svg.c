/* The svg format: a title, a panel for each schedule, and a legend. */
#include "base/limits.h"
#include "export/layout.h"
#include "export/svg/legend.h"
#include "export/svg/table.h"
#include "export/svg/time.h"
#include "model/explain.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* In pixels. */
enum {
    USUAL_WIDTH = 1100,
    LEAST_WIDTH = 400,
    MARGIN = 20,
    LABEL_GAP = 8,
    FIGURE_COLUMN = 44,
    THREAD_FIGURE_COLUMN = 58,
    GROUP_HEADING = 17,
    LEAST_PLOT_WIDTH = 80,
    LEAST_LABEL_PITCH = 9,
};

enum { SLICE_BUDGET = 4000, MOST_GROUPS = 32, MOST_LABELLED_BANDS = 512 };

typedef struct {
    const ExportJob *job;
    PictureLayout layout;
    Canvas canvas;
    Plot plots[2];
    size_t plot_count;
    Shown shown;
    double right, pitch; /* from one band to the next */
    double y;            /* how far down it is drawn */
} Figure;

static const Schedule *plot_schedule(const Plot *plot) {
    return plot->excerpt->timeline->schedule;
}

static const Thread *band_thread(const Band *band) {
    return &band->list->schedule->trace->threads.at[band->id];
}

/* From the thread's first moment, running or runnable, to its last. */
static Range thread_life(const SliceList *list) {
    return (Range){slice_ready(list->schedule, slices_at(list, 0), NULL), slices_range(list).end};
}

static void choose_bands(Plot *plot, const Display *display) {
    const RowsKind kind = plot->by_thread ? ROWS_THREADS : ROWS_LANES;
    ARRAY_EACH (id, &display->rows[kind].ids)
        ARRAY_PUSH(&plot->bands, (Band){display_slices(display, kind, *id), *id});
}

static Word band_name(const Plot *plot, const Band *band) {
    return plot->by_thread ? thread_name(band_thread(band))
                           : format_word("cpu%u", plot_schedule(plot)->lanes[band->id].cpu);
}

static Word group_name(const Plot *plot, const Band *band) {
    if (!plot->by_thread)
        return format_word("node %u", plot_schedule(plot)->lanes[band->id].node);
    const Thread *thread = band_thread(band);
    return thread->workload
               ? format_word("workload %u, pid %" PRIu64, thread->workload, thread->history.facts.pid)
               : format_word("pid %" PRIu64, thread->history.facts.pid);
}

static bool starts_group(const Plot *plot, const Band *band) {
    return band == plot->bands.at ||
           strcmp(group_name(plot, band).text, group_name(plot, band - 1).text) != 0;
}

static Font band_font(const Figure *figure) {
    return (Font){CLAMP(figure->pitch - 1, 8, 12), canvas_ink(&figure->canvas, INK_TEXT), ALIGN_END};
}

static double figure_column(const Plot *plot) {
    return plot->by_thread ? THREAD_FIGURE_COLUMN : FIGURE_COLUMN;
}

/* Both panels get the same edges and the same bands. */
static void lay_out(Figure *figure, int width) {
    size_t bands = 0;
    double label_width = font_width(soft_font(&figure->canvas, 11, ALIGN_END), "running");
    for (size_t i = 0; i < figure->plot_count; i++)
        bands += figure->plots[i].bands.count;
    figure->pitch =
        bands > MOST_LABELLED_BANDS ? 4 : CLAMP(floor(560 / (double)MAX(bands, 1)), LEAST_LABEL_PITCH, 30);
    figure->right = width - MARGIN;
    for (Plot *plot = figure->plots; plot < figure->plots + figure->plot_count; plot++)
        ARRAY_EACH (band, &plot->bands)
            label_width = MAX(label_width, font_width(band_font(figure), band_name(plot, band).text));
    const bool two_columns = figure->plots[0].by_thread || figure->plots[0].excerpt->timeline->has_stalls ||
                             figure->plots[figure->plot_count - 1].excerpt->timeline->has_stalls;
    for (Plot *plot = figure->plots; plot < figure->plots + figure->plot_count; plot++) {
        plot->left = ceil(MARGIN + label_width + LABEL_GAP);
        plot->width =
            MAX(figure->right - figure_column(plot) * (two_columns ? 2 : 1) - plot->left, LEAST_PLOT_WIDTH);
        plot->band_height = figure->pitch - ceil(figure->pitch / 9);
    }
}

/* Gives each band its place, with headings if there are several NUMA nodes or processes. */
static void place_bands(Figure *figure, Plot *plot) {
    size_t groups = 0;
    ARRAY_EACH (band, &plot->bands)
        groups += starts_group(plot, band);
    const Arrangement *arrangement = &figure->job->request->arrangement;
    const bool grouped = plot->by_thread ? arrangement->thread_order == THREAD_ORDER_PROCESS
                                         : arrangement->lane_order <= LANE_ORDER_NODE;
    const bool headed = grouped && groups > 1 && groups <= MOST_GROUPS &&
                        (plot->by_thread || 2 * groups <= plot->bands.count);
    ARRAY_EACH (band, &plot->bands) {
        if (headed && starts_group(plot, band)) {
            canvas_text(&figure->canvas, MARGIN, figure->y + GROUP_HEADING / 2.0,
                        soft_font(&figure->canvas, 10, ALIGN_START), group_name(plot, band).text);
            figure->y += GROUP_HEADING;
        }
        band->y = figure->y;
        figure->y += figure->pitch;
    }
}

/* The one or two figures to the right of a band. */
static void draw_figures(const Figure *figure, const Plot *plot, double y, Font font, const char *first,
                         const char *second) {
    const double x = plot->left + plot->width + figure_column(plot);
    canvas_text(&figure->canvas, x, y, font, first);
    if (plot->by_thread || plot->excerpt->timeline->has_stalls)
        canvas_text(&figure->canvas, x + figure_column(plot), y, font, second);
}

static Word share_text(Time part, Time whole) {
    return whole ? format_percent(percent_of((double)part, (double)whole)) : format_word("–");
}

static void draw_use(const Figure *figure, const Plot *plot, double y, Font font, LaneUse use) {
    draw_figures(figure, plot, y, font, share_text(use.idle, use.span).text,
                 share_text(use.sums.stall, use.span).text);
}

/* Beside a thread's busy time: the figure that the bands are sorted by, or else its migrations. */
static ThreadOrder second_thread_figure(const Figure *figure) {
    const ThreadOrder order = figure->job->request->arrangement.thread_order;
    return order == THREAD_ORDER_PROCESS || order == THREAD_ORDER_CPU_TIME ? THREAD_ORDER_MIGRATIONS : order;
}

static void label_band(const Figure *figure, const Plot *plot, const Band *band) {
    const Range range = plot->excerpt->scope.range;
    const Font font = band_font(figure);
    const double y = band->y + plot->band_height / 2;
    canvas_text(&figure->canvas, plot->left - LABEL_GAP, y, font, band_name(plot, band).text);
    if (plot->by_thread) {
        const ThreadUsage *usage = &plot->stats->threads[band->id];
        draw_figures(figure, plot, y, font, share_text(usage->run + usage->stall, range_length(range)).text,
                     thread_order_text(second_thread_figure(figure), usage, plot_schedule(plot)->clock).text);
    } else {
        draw_use(figure, plot, y, font, lane_use(plot->excerpt->timeline, band->id, range));
    }
}

static void draw_bands(const Figure *figure, const Plot *plot) {
    const Canvas *canvas = &figure->canvas;
    const size_t label_step = (size_t)ceil(LEAST_LABEL_PITCH / figure->pitch);
    ARRAY_EACH (band, &plot->bands) {
        const Time end =
            plot->by_thread ? plot_schedule(plot)->length : plot_schedule(plot)->lanes[band->id].end;
        canvas_box(canvas, plot_box(plot, band, (Range){0, end}), canvas_ink(canvas, INK_BAND), NULL);
        if (plot->by_thread && band->list->count)
            canvas_box(canvas, box_thinned(plot_box(plot, band, thread_life(band->list)), 1),
                       canvas_ink(canvas, INK_CHART), NULL);
        if ((size_t)(band - plot->bands.at) % label_step == 0)
            label_band(figure, plot, band);
    }
}

/* Strong words and then soft ones, on one line if they fit. */
static void draw_heading(Figure *figure, double size, const char *strong, const char *soft) {
    const Font font = {size, canvas_ink(&figure->canvas, INK_TEXT), ALIGN_START, true};
    const Font beside = soft_font(&figure->canvas, 12, ALIGN_END),
               below = soft_font(&figure->canvas, 12, ALIGN_START);
    const double room = figure->right - MARGIN;
    const bool one_line = font_width(font, strong) + 12 + font_width(beside, soft) <= room;
    canvas_text_within(&figure->canvas, MARGIN, figure->y + size / 2, font, strong, room);
    figure->y += one_line ? size : size + 18;
    canvas_text_within(&figure->canvas, one_line ? figure->right : MARGIN, figure->y - 6,
                       one_line ? beside : below, soft, room);
    figure->y += 14;
}

/* As many as fit on a line. */
static void list_facts(const Figure *figure, const Plot *plot, uint32_t cpus, LaneUse use, Text *text) {
    const Schedule *schedule = plot_schedule(plot);
    const Scope *scope = &plot->excerpt->scope;
    const Word stall = format_word(", %s stall", share_text(use.sums.stall, use.span).text);
    const Word facts[] = {
        range_length(scope->range) ? range_text(schedule->clock, scope->range)
                                   : format_word("nothing in this range"),
        format_word("%s idle%s", share_text(use.idle, use.span).text,
                    plot->excerpt->timeline->has_stalls ? stall.text : ""),
        format_word("%s switch%s", format_count(use.sums.switches).text, use.sums.switches == 1 ? "" : "es"),
        format_plural(use.sums.arrivals, "migration"),
    };
    const Font font = soft_font(&figure->canvas, 12, ALIGN_START);
    text_append(text, "%s", format_plural(cpus, "CPU").text);
    for (size_t i = 0; i < (use.span ? COUNT_OF(facts) : 1); i++) {
        const Word more = format_word(" · %s", facts[i].text);
        if (font_width(font, text->at) + font_width(font, more.text) <= figure->right - MARGIN)
            text_append(text, "%s", more.text);
    }
}

static void draw_panel(Figure *figure, Plot *plot) {
    static const char *const THREAD_HEADINGS[THREAD_ORDER_COUNT] = {[THREAD_ORDER_INSTRS] = "instrs",
                                                                    [THREAD_ORDER_SWITCHES] = "switches",
                                                                    [THREAD_ORDER_MIGRATIONS] = "migr.",
                                                                    [THREAD_ORDER_CORES] = "cores",
                                                                    [THREAD_ORDER_WAIT] = "max wait"};
    const Schedule *schedule = plot_schedule(plot);
    const Scope *scope = &plot->excerpt->scope;
    const uint32_t cpus = scope_lane_count(schedule, scope);
    const LaneUse use = scope_use(plot->excerpt->timeline, scope);
    Text name = {0}, facts = {0};
    if (figure->plot_count > 1)
        text_append(&name, "%c: ", (int)('A' + (plot - figure->plots)));
    explain_schedule(schedule, &name);
    list_facts(figure, plot, cpus, use, &facts);
    draw_heading(figure, 14, text_string(&name), text_string(&facts));
    ARRAY_FREE(&name);
    ARRAY_FREE(&facts);

    const double base = plot_activity(plot, figure->y, cpus);
    draw_figures(figure, plot, base - 5, soft_font(&figure->canvas, 11, ALIGN_END),
                 plot->by_thread ? "busy" : "idle",
                 plot->by_thread ? THREAD_HEADINGS[second_thread_figure(figure)] : "stall");
    figure->y = base + 7;
    const double top = figure->y;
    place_bands(figure, plot);
    draw_bands(figure, plot);
    figure->y = plot_time_axis(plot, top, figure->y);
    plot_slices(plot, SLICE_BUDGET / figure->plot_count, figure->job->task);
    figure->shown.migrations += use.sums.arrivals;
    figure->y += 16;
}

static void draw_figure(Figure *figure, const Trace *trace) {
    const Display *display = &figure->layout.displays[0];
    Text facts = {0};
    if (display->threads)
        text_append(&facts, "%s of ", format_count(display->rows[ROWS_THREADS].ids.count).text);
    figure->shown.some_threads = display->threads;
    text_append(&facts, "%s · %s instructions", format_plural(trace->threads.count, "thread").text,
                format_compact((double)trace->total.instrs).text);
    figure->y = MARGIN;
    draw_heading(figure, 20, trace->name, text_string(&facts));
    ARRAY_FREE(&facts);
    canvas_box(&figure->canvas, (Box){MARGIN, figure->y - 5, figure->right - MARGIN, 1},
               canvas_ink(&figure->canvas, INK_RULE), NULL);
    figure->y += 8;
    for (size_t i = 0; i < figure->plot_count; i++)
        draw_panel(figure, &figure->plots[i]);
    figure->y = legend_draw(&figure->plots[0], figure->y - 2, figure->right);
    if (figure->job->request->picture == PICTURE_CODE)
        figure->y = plot_flame(&figure->plots[0], figure->y + 8);
    if (figure->plot_count > 1)
        figure->y = table_draw(&figure->canvas, figure->layout.analyses[0], figure->layout.analyses[1],
                               (Box){MARGIN, figure->y + 8, figure->right - MARGIN, 0});
}

/* A figure may be narrower in time than any screen. */
static Viewport axis_of(const Display *display, Range range, bool shared) {
    if (display->viewport.gaps || shared)
        return display->viewport;
    const Time end = MAX(range.end, range.start + 1);
    return (Viewport){end, NULL, {range.start, end}};
}

/* `followed` marks the one thread to draw in colour, or is NULL. */
static void set_plot(Figure *figure, size_t nth, const bool *followed) {
    const ExportRequest *request = figure->job->request;
    Excerpt *excerpt = &figure->layout.excerpts[nth];
    const Display *display = &figure->layout.displays[nth];
    Plot *plot = &figure->plots[nth];
    *plot = (Plot){.canvas = &figure->canvas,
                   .excerpt = excerpt,
                   .display = display,
                   .stats = figure->layout.analyses[nth] ? figure->layout.analyses[nth]->stats : NULL,
                   .by_thread = request->picture == PICTURE_THREADS,
                   .axis = axis_of(display, excerpt->scope.range, request->arrangement.shared_axis),
                   .shown = &figure->shown};
    plot->range = viewport_visible(&plot->axis);
    plot->filtered = followed || (plot->by_thread ? excerpt->scope.cpus : excerpt->scope.threads);
    excerpt->scope.threads = followed ? followed : excerpt->scope.threads;
    choose_bands(plot, display);
}

/* The height comes first in the file but is known last, so the body is drawn into memory. */
static bool write_svg(const ExportJob *job) {
    const ExportRequest *request = job->request;
    const Trace *trace = request_trace(request);
    const int width = request->width ? request->width : USUAL_WIDTH;
    if (width < LEAST_WIDTH || width > LIMIT_WIDTH_COLUMNS)
        return FAIL_USAGE(job->error, "the width of a figure is in pixels, from %d to %d; %d is outside that",
                          LEAST_WIDTH, LIMIT_WIDTH_COLUMNS, width);
    Figure figure = {.job = job, .plot_count = request->excerpt_count};
    if (!layout_set(&figure.layout, request, job->task, job->error)) {
        layout_free(&figure.layout);
        return false;
    }
    char *body;
    size_t body_bytes;
    figure.canvas = (Canvas){memory_require(open_memstream(&body, &body_bytes)), request->theme.light};
    figure.shown.key_count =
        MAX(trace->threads.count, LIMIT_CPUS) + (request->code ? request->code->functions.count : 0);
    figure.shown.key_pixels = NEW(double, figure.shown.key_count);
    bool *followed = request->arrangement.followed && request->picture != PICTURE_CODE
                         ? NEW(bool, trace->threads.count)
                         : NULL;
    if (followed)
        followed[figure.layout.displays[0].followed] = true;
    for (size_t i = 0; i < figure.plot_count; i++)
        set_plot(&figure, i, followed);
    task_begin(job->task, "Drawing the figure", figure.plots[0].bands.count + figure.plots[1].bands.count,
               false);
    lay_out(&figure, width);
    draw_figure(&figure, trace);
    const bool drawn = !ferror(figure.canvas.out);
    memory_require(fclose(figure.canvas.out) == 0 && drawn ? body : NULL);

    figure.canvas.out = job->out;
    if (!task_cancelled(job->task)) {
        canvas_open(&figure.canvas, width, (int)figure.y + MARGIN / 2, trace->name);
        fwrite(body, 1, body_bytes, job->out);
        canvas_close(&figure.canvas);
    }
    for (size_t i = 0; i < figure.plot_count; i++)
        ARRAY_FREE(&figure.plots[i].bands);
    free(figure.shown.key_pixels);
    free(followed);
    free(body);
    layout_free(&figure.layout);
    return true;
}

const ExportFormat SVG_FORMAT = {
    "svg", ".svg", "a vector figure for a paper", .write = write_svg, .is_picture = true, .for_paper = true};
