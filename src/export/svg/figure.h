/* What every figure has: a width, a title, and a body that is drawn before its height is known. */
#pragma once

#include "export/pictures.h"
#include "export/svg/canvas.h"

enum { FIGURE_MARGIN = 20 };

struct Figure {
    const ExportJob *job;
    Canvas canvas;
    int width;
    double right;
    double y;       /* how far down it is drawn */
    double stretch; /* of its plots, to meet a height */
    double elastic; /* the pixels of those, unstretched */
    char *body;
    size_t body_bytes;
};

/* Strong words and then soft ones, on one line if they fit. */
void figure_heading(Figure *figure, double size, const char *strong, const char *soft);
/* The user's title, or else the trace's name with `facts`, over a rule. */
void figure_title(Figure *figure, const char *facts);
/* Wraps at spaces, from `left` to the right margin. */
void figure_paragraph(Figure *figure, double left, Font font, const char *words);

void figure_warning(Figure *figure, const char *warning);

/* Each draws one kind of picture under the title. */
bool draw_lanes_figure(Figure *figure);
bool draw_forecast_figure(Figure *figure);
bool draw_intervals_figure(Figure *figure);
/* Any other, as its text in a fixed font. */
bool draw_text_figure(Figure *figure);
