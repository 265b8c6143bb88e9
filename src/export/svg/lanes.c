/* The figure of a chart of lanes or threads: a title, a panel for each schedule, and a legend. */
#include "base/limits.h"
#include "export/layout.h"
#include "export/svg/figure.h"
#include "export/svg/legend.h"
#include "export/svg/table.h"
#include "export/svg/time.h"
#include "model/timeline/explain.h"
#include "view/reports/difference.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* In pixels. */
enum {

    LABEL_GAP = 8,
    FIGURE_COLUMN = 44,
    THREAD_FIGURE_COLUMN = 58,
    GROUP_HEADING = 17,
    LEAST_PLOT_WIDTH = 80,
    LEAST_LABEL_PITCH = 9,
};

enum { SLICE_BUDGET = 4000, MOST_GROUPS = 32, MOST_LABELLED_BANDS = 512 };

typedef struct {
    Figure *figure;
    PictureLayout layout;
    Plot plots[2];
    size_t plot_count;
    Shown shown;
    double pitch; /* from one band to the next */
} Panels;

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

static Font band_font(const Panels *panels) {
    return (Font){CLAMP(panels->pitch - 1, 8, 12), canvas_ink(&panels->figure->canvas, INK_TEXT), ALIGN_END};
}

static double figure_column(const Plot *plot) {
    return plot->by_thread ? THREAD_FIGURE_COLUMN : FIGURE_COLUMN;
}

/* Both panels get the same edges and the same bands. */
static void lay_out(Panels *panels) {
    size_t bands = 0;
    double label_width = font_width(soft_font(&panels->figure->canvas, 11, ALIGN_END), "running");
    for (size_t i = 0; i < panels->plot_count; i++)
        bands += panels->plots[i].bands.count;
    panels->pitch =
        bands > MOST_LABELLED_BANDS ? 4 : CLAMP(floor(560 / (double)MAX(bands, 1)), LEAST_LABEL_PITCH, 30);
    panels->figure->elastic = panels->pitch * (double)bands;
    panels->pitch *= panels->figure->stretch;
    for (Plot *plot = panels->plots; plot < panels->plots + panels->plot_count; plot++)
        ARRAY_EACH (band, &plot->bands)
            label_width = MAX(label_width, font_width(band_font(panels), band_name(plot, band).text));
    const bool two_columns = panels->plots[0].by_thread || panels->plots[0].excerpt->timeline->has_stalls ||
                             panels->plots[panels->plot_count - 1].excerpt->timeline->has_stalls;
    for (Plot *plot = panels->plots; plot < panels->plots + panels->plot_count; plot++) {
        plot->left = ceil(FIGURE_MARGIN + label_width + LABEL_GAP);
        plot->width = MAX(panels->figure->right - figure_column(plot) * (two_columns ? 2 : 1) - plot->left,
                          LEAST_PLOT_WIDTH);
        plot->band_height = panels->pitch - MIN(ceil(panels->pitch / 9), panels->pitch / 2);
    }
}

/* Gives each band its place, with headings if there are several NUMA nodes or processes. */
static void place_bands(Panels *panels, Plot *plot) {
    size_t groups = 0;
    ARRAY_EACH (band, &plot->bands)
        groups += starts_group(plot, band);
    const Arrangement *arrangement = &panels->figure->job->request->arrangement;
    const bool grouped = plot->by_thread ? arrangement->thread_order == THREAD_ORDER_PROCESS
                                         : arrangement->lane_order <= LANE_ORDER_NODE;
    const bool headed = grouped && groups > 1 && groups <= MOST_GROUPS &&
                        (plot->by_thread || 2 * groups <= plot->bands.count);
    ARRAY_EACH (band, &plot->bands) {
        if (headed && starts_group(plot, band)) {
            canvas_text(&panels->figure->canvas, FIGURE_MARGIN, panels->figure->y + GROUP_HEADING / 2.0,
                        soft_font(&panels->figure->canvas, 10, ALIGN_START), group_name(plot, band).text);
            panels->figure->y += GROUP_HEADING;
        }
        band->y = panels->figure->y;
        panels->figure->y += panels->pitch;
    }
}

/* The one or two figures to the right of a band. */
static void draw_figures(const Panels *panels, const Plot *plot, double y, Font font, const char *first,
                         const char *second) {
    const double x = plot->left + plot->width + figure_column(plot);
    canvas_text(&panels->figure->canvas, x, y, font, first);
    if (plot->by_thread || plot->excerpt->timeline->has_stalls)
        canvas_text(&panels->figure->canvas, x + figure_column(plot), y, font, second);
}

static Word share_text(Time part, Time whole) {
    return whole ? format_percent(percent_of((double)part, (double)whole)) : format_word("–");
}

static void draw_use(const Panels *panels, const Plot *plot, double y, Font font, LaneUse use) {
    draw_figures(panels, plot, y, font, share_text(use.idle, use.span).text,
                 share_text(use.sums.stall, use.span).text);
}

/* Beside a thread's busy time: the figure that the bands are sorted by, or else its migrations. */
static ThreadOrder second_thread_figure(const Panels *panels) {
    const ThreadOrder order = panels->figure->job->request->arrangement.thread_order;
    return order == THREAD_ORDER_PROCESS || order == THREAD_ORDER_CPU_TIME ? THREAD_ORDER_MIGRATIONS : order;
}

static void label_band(const Panels *panels, const Plot *plot, const Band *band) {
    const Range range = plot->excerpt->scope.range;
    const Font font = band_font(panels);
    const double y = band->y + plot->band_height / 2;
    canvas_text(&panels->figure->canvas, plot->left - LABEL_GAP, y, font, band_name(plot, band).text);
    if (plot->by_thread) {
        const ThreadUsage *usage = &plot->stats->threads[band->id];
        draw_figures(panels, plot, y, font, share_text(usage->run + usage->stall, range_length(range)).text,
                     thread_order_text(second_thread_figure(panels), usage, plot_schedule(plot)->clock).text);
    } else {
        draw_use(panels, plot, y, font, lane_use(plot->excerpt->timeline, band->id, range));
    }
}

static void draw_bands(const Panels *panels, const Plot *plot) {
    const Canvas *canvas = &panels->figure->canvas;
    const size_t label_step = (size_t)ceil(LEAST_LABEL_PITCH / panels->pitch);
    ARRAY_EACH (band, &plot->bands) {
        const Time end =
            plot->by_thread ? plot_schedule(plot)->length : plot_schedule(plot)->lanes[band->id].end;
        canvas_box(canvas, plot_box(plot, band, (Range){0, end}), canvas_ink(canvas, INK_BAND), NULL);
        if (plot->by_thread && band->list->count)
            canvas_box(canvas, box_thinned(plot_box(plot, band, thread_life(band->list)), 1),
                       canvas_ink(canvas, INK_CHART), NULL);
        if ((size_t)(band - plot->bands.at) % label_step == 0)
            label_band(panels, plot, band);
    }
}

/* As many as fit on a line. */
static void list_facts(const Panels *panels, const Plot *plot, uint32_t cpus, LaneUse use, Text *text) {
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
    const Font font = soft_font(&panels->figure->canvas, 12, ALIGN_START);
    text_append(text, "%s", format_plural(cpus, "CPU").text);
    for (size_t i = 0; i < (use.span ? COUNT_OF(facts) : 1); i++) {
        const Word more = format_word(" · %s", facts[i].text);
        if (font_width(font, text->at) + font_width(font, more.text) <= panels->figure->right - FIGURE_MARGIN)
            text_append(text, "%s", more.text);
    }
}

static void draw_notes(const Plot *plot, double top, double bottom) {
    enum { AXIS_PIXELS = 41 };
    const Notes *notes = plot->display->notes;
    const Font font = {11, canvas_ink(plot->canvas, INK_TEXT), ALIGN_START, true};
    for (size_t i = 0; notes && i < notes->count; i++) {
        Range time;
        if (!note_time(plot_schedule(plot), &notes->at[i], &time) || time.end < plot->range.start ||
            time.start > plot->range.end)
            continue;
        const double x = plot_x(plot, time.start), width = plot_x(plot, time.end) - x;
        canvas_box(plot->canvas, (Box){x, top - 5, MAX(width, 1.5), 2}, font.colour, notes->at[i].text);
        canvas_box(plot->canvas, (Box){x, top - 16, 1, bottom - AXIS_PIXELS - top + 16}, font.colour,
                   notes->at[i].text);
        canvas_text(plot->canvas, x + 3, top - 13, font, format_word("#%zu", i + 1).text);
    }
}

static void draw_panel(Panels *panels, Plot *plot) {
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
    if (panels->plot_count > 1)
        text_append(&name, "%c: ", (int)('A' + (plot - panels->plots)));
    if (plot->display->difference)
        text_append(&name, "%s, ", schedule->trace->name);
    explain_schedule(schedule, &name);
    list_facts(panels, plot, cpus, use, &facts);
    figure_heading(panels->figure, 14, text_string(&name), text_string(&facts));
    ARRAY_FREE(&name);
    ARRAY_FREE(&facts);

    const double base = plot_activity(plot, panels->figure->y, cpus);
    draw_figures(panels, plot, base - 5, soft_font(&panels->figure->canvas, 11, ALIGN_END),
                 plot->by_thread ? "busy" : "idle",
                 plot->by_thread ? THREAD_HEADINGS[second_thread_figure(panels)] : "stall");
    panels->figure->y = base + 7;
    const double top = panels->figure->y;
    place_bands(panels, plot);
    draw_bands(panels, plot);
    panels->figure->y = plot_time_axis(plot, top, panels->figure->y);
    plot_slices(plot, SLICE_BUDGET / panels->plot_count, panels->figure->job->task);
    draw_notes(plot, top, panels->figure->y);
    panels->shown.migrations += use.sums.arrivals;
    panels->figure->y += 16;
}

static void draw_figure(Panels *panels, const Trace *trace) {
    const Display *display = &panels->layout.displays[0];
    Text facts = {0};
    if (display->threads)
        text_append(&facts, "%s of ", format_count(display->rows[ROWS_THREADS].ids.count).text);
    panels->shown.some_threads = display->threads;
    text_append(&facts, "%s · %s instructions", format_plural(trace->threads.count, "thread").text,
                format_compact((double)trace->total.instrs).text);
    figure_title(panels->figure, text_string(&facts));
    ARRAY_FREE(&facts);
    /* Two traces have different threads, and so a legend each. */
    for (size_t i = 0; i < panels->plot_count; i++) {
        draw_panel(panels, &panels->plots[i]);
        if (display->difference || i + 1 == panels->plot_count)
            legend_draw(panels->figure, &panels->plots[display->difference ? i : 0]);
        if (display->difference) {
            memset(panels->shown.key_pixels, 0, panels->shown.key_count * sizeof(double));
            panels->shown = (Shown){panels->shown.key_pixels, panels->shown.key_count};
            panels->figure->y += LABEL_GAP;
        }
    }
    if (display->difference) {
        Text outcome = {0};
        describe_difference(display->difference, &outcome);
        figure_paragraph(panels->figure, FIGURE_MARGIN,
                         (Font){12, canvas_ink(&panels->figure->canvas, INK_TEXT)}, outcome.at);
        ARRAY_FREE(&outcome);
    }
    if (panels->figure->job->request->picture == PICTURE_CODE)
        panels->figure->y = plot_flame(&panels->plots[0], panels->figure->y + 8);
    if (panels->plot_count > 1)
        panels->figure->y =
            table_draw(&panels->figure->canvas, panels->layout.summaries[0], panels->layout.summaries[1],
                       (Box){FIGURE_MARGIN, panels->figure->y + 8, panels->figure->right - FIGURE_MARGIN, 0});
}

/* A figure may be narrower in time than any screen. */
static Viewport axis_of(const Display *display, Range range, bool shared) {
    if (display->viewport.gaps || shared)
        return display->viewport;
    const Time end = MAX(range.end, range.start + 1);
    return (Viewport){end, NULL, {range.start, end}};
}

/* `followed` marks the one thread to draw in colour, or is NULL. */
static void set_plot(Panels *panels, size_t nth, const bool *followed) {
    const ExportRequest *request = panels->figure->job->request;
    Excerpt *excerpt = &panels->layout.excerpts[nth];
    const Display *display = &panels->layout.displays[nth];
    Plot *plot = &panels->plots[nth];
    *plot = (Plot){.canvas = &panels->figure->canvas,
                   .excerpt = excerpt,
                   .display = display,
                   .stats = panels->layout.summaries[nth] ? panels->layout.summaries[nth]->stats : NULL,
                   .by_thread = request->picture == PICTURE_THREADS,
                   .axis = axis_of(display, excerpt->scope.range, request->arrangement.shared_axis),
                   .shown = &panels->shown};
    plot->range = viewport_visible(&plot->axis);
    plot->filtered = followed || (plot->by_thread ? excerpt->scope.cpus : excerpt->scope.threads);
    excerpt->scope.threads = followed ? followed : excerpt->scope.threads;
    choose_bands(plot, display);
}

bool draw_lanes_figure(Figure *figure) {
    const ExportJob *job = figure->job;
    const ExportRequest *request = job->request;
    const Trace *trace = request_trace(request);
    const size_t plot_count = request->excerpt_count > 1 ? 2 : 1;
    Panels panels = {figure, .plot_count = plot_count};
    if (!layout_set(&panels.layout, request, job->task, job->error)) {
        layout_free(&panels.layout);
        return false;
    }
    panels.shown.key_count = LIMIT_CPUS;
    for (size_t i = 0; i < panels.plot_count; i++)
        panels.shown.key_count +=
            request->excerpts[i].timeline->schedule->trace->threads.count +
            (panels.layout.displays[i].code ? panels.layout.displays[i].code->functions.count : 0);
    panels.shown.key_pixels = NEW(double, panels.shown.key_count);
    bool *followed[2] = {NULL, NULL};
    for (size_t i = 0; i < plot_count; i++) {
        const Display *display = &panels.layout.displays[i];
        if (display->followed != NO_THREAD && request->picture != PICTURE_CODE) {
            followed[i] = NEW(bool, display_schedule(display)->trace->threads.count);
            followed[i][display->followed] = true;
        }
        set_plot(&panels, i, followed[i]);
    }

    task_begin(job->task, "Drawing the figure", panels.plots[0].bands.count + panels.plots[1].bands.count,
               false);
    lay_out(&panels);
    draw_figure(&panels, trace);

    for (size_t i = 0; i < panels.plot_count; i++)
        ARRAY_FREE(&panels.plots[i].bands);
    free(panels.shown.key_pixels);
    free(followed[0]);
    free(followed[1]);
    layout_free(&panels.layout);
    return true;
}
