/* The forecast or a sweep as a figure: its curves, and in words what limits them. */
#include "view/curves.h"

#include <math.h>

#include "export/pictures.h"
#include "export/svg/figure.h"

enum { PLOT_PIXELS = 300, SCALE_PIXELS = 56, MOST_SCALE_STEPS = 6, LEAST_LABEL_PIXELS = 50, KEY_PIXELS = 26 };

typedef struct {
    const Canvas *canvas;
    const Curves *curves;
    Box box;
    double top; /* of the scale */
} Graph;

static double step_x(const Graph *graph, size_t step) {
    return graph->box.x + graph->box.width * ((double)step + 0.5) / (double)graph->curves->steps.count;
}

static double value_y(const Graph *graph, double value) {
    return graph->box.y + graph->box.height * (1 - value / graph->top);
}

static Word curve_paint(const Graph *graph, const Curve *curve) {
    return curve->weight == CURVE_MAIN
               ? key_paint((uint32_t)(curve - graph->curves->curves.at), false)
               : format_word("%s",
                             canvas_ink(graph->canvas, curve->weight == CURVE_GUIDE ? INK_CHART : INK_SOFT));
}

static void begin_line(const Graph *graph, const Curve *curve) {
    static const char *const STROKES[] = {[CURVE_MAIN] = "2.5\"",
                                          [CURVE_SECOND] = "1.5\" stroke-dasharray=\"7 4\"",
                                          [CURVE_GUIDE] = "1.2\" stroke-dasharray=\"2 3\""};
    fprintf(graph->canvas->out, "<path fill=\"none\" stroke=\"%s\" stroke-width=\"%s d=\"",
            curve_paint(graph, curve).text, STROKES[curve->weight]);
}

/* A guide stops where it leaves the plot. */
static void draw_curve(const Graph *graph, const Curve *curve) {
    const double *values = curve->values.at;
    begin_line(graph, curve);
    for (size_t i = 0; i < curve->values.count; i++) {
        const bool joins = i > 0 && values[i - 1] <= graph->top;
        const double share =
            joins && values[i] > graph->top ? (graph->top - values[i - 1]) / (values[i] - values[i - 1]) : 1;
        if (values[i] <= graph->top || share < 1)
            fprintf(graph->canvas->out, "%c%.1f %.1f", joins ? 'L' : 'M',
                    step_x(graph, i) - (1 - share) * (step_x(graph, 1) - step_x(graph, 0)),
                    value_y(graph, MIN(values[i], graph->top)));
    }
    fputs("\"/>\n", graph->canvas->out);
    for (size_t i = 0; curve->weight != CURVE_GUIDE && i < curve->values.count; i++)
        if (!isnan(values[i]))
            canvas_box(
                graph->canvas, (Box){step_x(graph, i) - 3, value_y(graph, values[i]) - 3, 6, 6},
                curve_paint(graph, curve).text,
                format_word("%s: %.4g%s", graph->curves->steps.at[i].text, values[i], graph->curves->unit)
                    .text);
}

static void draw_axes(const Graph *graph, double step) {
    const Canvas *canvas = graph->canvas;
    const Curves *curves = graph->curves;
    const double bottom = graph->box.y + graph->box.height;
    for (long mark = 0; mark <= lround(graph->top / step); mark++) {
        const double y = value_y(graph, (double)mark * step);
        canvas_box(canvas, (Box){graph->box.x, y, graph->box.width, mark ? 0.5 : 1},
                   canvas_ink(canvas, mark ? INK_RULE : INK_SOFT), NULL);
        canvas_text(canvas, graph->box.x - 8, y, soft_font(canvas, 11, ALIGN_END),
                    curves_value_text(curves, (double)mark * step).text);
    }
    const size_t stride = (size_t)ceil(LEAST_LABEL_PIXELS / (step_x(graph, 1) - step_x(graph, 0)));
    for (size_t i = 0; i < curves->steps.count; i += stride)
        canvas_text(canvas, step_x(graph, i), bottom + 13,
                    (Font){11, canvas_ink(canvas, INK_TEXT), ALIGN_MIDDLE}, curves->steps.at[i].text);
    canvas_text(canvas, graph->box.x + graph->box.width / 2, bottom + 31, soft_font(canvas, 12, ALIGN_MIDDLE),
                curves->step_title.text);
}

static void draw_keys(Figure *figure, const Graph *graph) {
    const Font font = {11, canvas_ink(graph->canvas, INK_TEXT)};
    double x = graph->box.x;
    ARRAY_EACH (curve, &graph->curves->curves) {
        if (!*curve->name.text)
            return;
        const double width = KEY_PIXELS + 24 + font_width(font, curve->name.text);
        figure->y += x + width > figure->right ? 18 : 0;
        x = x + width > figure->right ? graph->box.x : x;
        begin_line(graph, curve);
        fprintf(graph->canvas->out, "M%.1f %.1fh%d\"/>\n", x, figure->y + 6, KEY_PIXELS);
        canvas_text(graph->canvas, x + KEY_PIXELS + 6, figure->y + 6, font, curve->name.text);
        x += width;
    }
    figure->y += 26;
}

static void draw_graph(Figure *figure, const Curves *curves) {
    double step;
    figure_heading(figure, 14, curves->title.text, "");
    const Graph graph = {&figure->canvas,
                         curves,
                         {FIGURE_MARGIN + SCALE_PIXELS, figure->y,
                          figure->right - FIGURE_MARGIN - SCALE_PIXELS, PLOT_PIXELS * figure->stretch},
                         curves_top(curves, MOST_SCALE_STEPS, &step)};
    draw_axes(&graph, step);
    for (size_t i = curves->curves.count; i-- > 0;)
        draw_curve(&graph, &curves->curves.at[i]);
    figure->elastic += PLOT_PIXELS;
    figure->y += graph.box.height + 44;
    if (figure->job->request->style.legend != LEGEND_NONE)
        draw_keys(figure, &graph);
}

static void draw_words(Figure *figure, const Forecast *forecast) {
    Text text = {0};
    describe_verdict(forecast->causes, &text);
    if (forecast->changed) {
        text_append(&text, " ");
        describe_gain(forecast, &text);
    }
    figure_paragraph(figure, FIGURE_MARGIN, (Font){12, canvas_ink(&figure->canvas, INK_TEXT)}, text.at);
    if (!forecast->causes->sync->no_forecast)
        figure_paragraph(figure, FIGURE_MARGIN, soft_font(&figure->canvas, 11, ALIGN_START),
                         forecast_leaves_out(forecast->causes));
    ARRAY_FREE(&text);
}

bool draw_forecast_figure(Figure *figure) {
    Forecast *made;
    const Forecast *forecast = job_forecast(figure->job, &made);
    if (!forecast)
        return false;
    Curves charts[SWEEP_MOST_CHARTS];
    figure_title(figure, format_plural(forecast->sweep.trace->threads.count, "thread").text);
    for (size_t i = 0, count = curves_of_sweep(&forecast->sweep, charts); i < count; i++) {
        draw_graph(figure, &charts[i]);
        curves_free(&charts[i]);
    }
    if (figure->job->request->style.legend == LEGEND_FULL)
        draw_words(figure, forecast);
    for (size_t i = 0;
         made && figure->job->request->style.legend == LEGEND_FULL && i < made->sweep.warnings.count; i++)
        figure_warning(figure, made->sweep.warnings.at[i]);
    forecast_free(made);
    return true;
}
