/* The svg format. */
#include "export/svg/figure.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "export/pictures.h"

enum { USUAL_WIDTH = 1100, LEAST_WIDTH = 400 };

static bool figure_open(Figure *figure, const ExportJob *job) {
    const int width = job->request->width ? job->request->width : USUAL_WIDTH;
    if (width < LEAST_WIDTH || width > LIMIT_WIDTH_COLUMNS)
        return FAIL_USAGE(job->error, "the width of a figure is in pixels, from %d to %d; %d is outside that",
                          LEAST_WIDTH, LIMIT_WIDTH_COLUMNS, width);
    *figure = (Figure){job, .width = width, width - FIGURE_MARGIN, FIGURE_MARGIN};
    figure->canvas = (Canvas){memory_require(open_memstream(&figure->body, &figure->body_bytes)),
                              job->request->theme.light};
    return true;
}

static bool figure_close(Figure *figure, bool complete) {
    const ExportRequest *request = figure->job->request;
    const bool drawn = !ferror(figure->canvas.out);
    memory_require(fclose(figure->canvas.out) == 0 && drawn ? figure->body : NULL);
    figure->canvas.out = figure->job->out;
    if (complete && !task_cancelled(figure->job->task)) {
        canvas_open(&figure->canvas, figure->width,
                    MAX((int)figure->y + FIGURE_MARGIN / 2, request->style.height),
                    request->style.title ? request->style.title : request_trace(request)->name);
        ARRAY_EACH (caveat, figure->job->caveats) {
            fputs("<desc>", figure->job->out);
            write_xml_text(figure->job->out, *caveat);
            fputs("</desc>\n", figure->job->out);
        }
        fwrite(figure->body, 1, figure->body_bytes, figure->job->out);
        canvas_close(&figure->canvas);
    }
    free(figure->body);
    return complete;
}

void figure_heading(Figure *figure, double size, const char *strong, const char *soft) {
    const Font font = {size, canvas_ink(&figure->canvas, INK_TEXT), ALIGN_START, true};
    const Font beside = soft_font(&figure->canvas, 12, ALIGN_END),
               below = soft_font(&figure->canvas, 12, ALIGN_START);
    const double room = figure->right - FIGURE_MARGIN;
    const bool one_line = font_width(font, strong) + 12 + font_width(beside, soft) <= room;
    canvas_text_within(&figure->canvas, FIGURE_MARGIN, figure->y + size / 2, font, strong, room);
    figure->y += one_line ? size : size + 18;
    canvas_text_within(&figure->canvas, one_line ? figure->right : FIGURE_MARGIN, figure->y - 6,
                       one_line ? beside : below, soft, room);
    figure->y += 14;
}

void figure_title(Figure *figure, const char *facts) {
    const char *title = figure->job->request->style.title;
    if (title && !*title)
        return;
    figure_heading(figure, 20, title ? title : request_trace(figure->job->request)->name, title ? "" : facts);
    canvas_box(&figure->canvas, (Box){FIGURE_MARGIN, figure->y - 5, figure->right - FIGURE_MARGIN, 1},
               canvas_ink(&figure->canvas, INK_RULE), NULL);
    figure->y += 8;
}

void figure_paragraph(Figure *figure, double left, Font font, const char *words) {
    while (*words) {
        char *line = memory_format("%s", words);
        while (font_width(font, line) > figure->right - left && strchr(line, ' '))
            *strrchr(line, ' ') = '\0';
        canvas_text(&figure->canvas, left, figure->y + font.size / 2, font, line);
        figure->y += font.size + 5;
        words += strlen(line);
        words += *words == ' ';
        free(line);
    }
}

void figure_warning(Figure *figure, const char *warning) {
    char *words = memory_format("Warning: %s", warning);
    figure->y += 4;
    figure_paragraph(figure, FIGURE_MARGIN, soft_font(&figure->canvas, 11, ALIGN_START), words);
    free(words);
}

/* With less than the full legend, the caveats are only in the file's description. */
static bool draw(Figure *figure) {
    const ExportRequest *request = figure->job->request;
    if (!(request->screen ? draw_text_figure : PICTURES[request->picture].draw)(figure))
        return false;
    for (size_t i = 0;
         !request->screen && request->style.legend == LEGEND_FULL && i < figure->job->caveats->count; i++)
        figure_warning(figure, figure->job->caveats->at[i]);
    return true;
}

/* With a height to meet, it is drawn once to learn how much of it does not stretch. */
static bool write_svg(const ExportJob *job) {

    Figure figure;
    double stretch = 1;
    if (job->request->style.height) {
        if (!figure_open(&figure, job))
            return false;
        figure.stretch = 1;
        const bool drawn = draw(&figure);
        stretch = (job->request->style.height - FIGURE_MARGIN / 2.0 - figure.y + figure.elastic) /
                  MAX(figure.elastic, 1);
        figure_close(&figure, false);
        if (!drawn)
            return false;
        if (stretch * MAX(figure.elastic, 1) < figure.elastic / 8)
            return FAIL_USAGE(job->error, "this figure needs a height of at least %.0f pixels",
                              figure.y + FIGURE_MARGIN - figure.elastic * 7 / 8);
    }
    if (!figure_open(&figure, job))
        return false;
    figure.stretch = stretch;
    return figure_close(&figure, draw(&figure));
}

const ExportFormat SVG_FORMAT = {"svg",
                                 ".svg",
                                 "a vector figure for a paper",
                                 .write = write_svg,
                                 .takes = TAKES_WHAT_PICTURES_DO | TAKES_FIGURE_STYLE,
                                 .for_paper = true,
                                 .has_notes = true};
