/* A line chart: a few series over evenly spaced, labelled steps. The terminal and SVG draw the same one. */
#pragma once

#include "model/compare/sweep.h"
#include "view/page.h"

typedef enum { CURVE_MAIN, CURVE_SECOND, CURVE_GUIDE } CurveWeight;

typedef struct {
    Word name;
    CurveWeight weight;   /* a guide does not set the scale, and may run off the top */
    ARRAY(double) values; /* one for each step; NAN for none */
} Curve;

typedef struct {
    Word title, step_title;
    const char *unit; /* after each value */
    ARRAY(Word) steps;
    ARRAY(Curve) curves;
} Curves;

enum { SWEEP_MOST_CHARTS = 3 };

/* The column that the sweep names, over its first axis, with a curve for each of the first few settings of
 * the others. If it names none: over cores alone the speed-ups, and otherwise the forecast, length and
 * switches. Returns how many it made. */
size_t curves_of_sweep(const Sweep *sweep, Curves charts[SWEEP_MOST_CHARTS]);
/* Whether the sweep names no column, or one of figures that it has. */
bool check_charted(const Sweep *sweep, Error *error);
/* Misses by the size of a cache. */
Curves curve_of_misses(const Misses *misses);
void curves_free(Curves *curves);

/* The top of the scale, which is a whole number of `*step`s. */
double curves_top(const Curves *curves, int most_steps, double *step);
Word curves_value_text(const Curves *curves, double value);

void report_curves(Page *page, const Curves *curves);
