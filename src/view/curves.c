#include "view/curves.h"

#include <math.h>

#include <string.h>

#include "model/tables/tables.h"
#include "view/chart.h"

enum { MOST_CURVES = 8, PLOT_LINES = 12, SCALE_COLUMNS = 8, MOST_PLOT_COLUMNS = 72 };

static Curve *add_curve(Curves *curves, Word name, CurveWeight weight) {
    ARRAY_PUSH(&curves->curves, (Curve){name, weight});
    return ARRAY_LAST(&curves->curves);
}

static Curves chart_over(const Axis *axis, const char *title, const char *unit) {
    Curves curves = {format_word("%s", title), format_word("%s", KNOBS[axis->knob].name), unit};
    ARRAY_EACH (value, &axis->values)
        ARRAY_PUSH(&curves.steps, format_word("%s", KNOBS[axis->knob].type->text(*value).text));
    return curves;
}

static Curves speedups(const Sweep *sweep) {
    const SweepPoint *first = sweep->points.at;
    const bool forecasts = !isnan(first->causal_end);
    const struct {
        const char *name;
        CurveWeight weight;
        bool applies;
    } series[] = {{sweep->what_if ? "after the change" : "forecast", CURVE_MAIN, forecasts},
                  {"if doubts keep their order", CURVE_MAIN, sweep_is_in_doubt(sweep)},
                  {"as it is", CURVE_MAIN, forecasts && sweep->what_if},
                  {"with caches", CURVE_MAIN, timing_of(sweep->causes)},
                  {"DynamoRIO's schedule", CURVE_SECOND, !first->knobs.value[KNOB_CAUSAL].flag},
                  {"ideal", CURVE_GUIDE, true}};
    Curves curves = chart_over(sweep->axes.at, "Speed-up", "×");
    for (size_t i = 0; i < COUNT_OF(series); i++) {
        Curve *curve = series[i].applies
                           ? add_curve(&curves, format_word("%s", series[i].name), series[i].weight)
                           : NULL;
        for (const SweepPoint *point = first; curve && point < first + sweep->points.count; point++) {
            const double values[] = {
                sweep_speedup(sweep, point->causal_end),
                sweep_speedup(sweep, point->causal_end_at_most),
                sweep_speedup(sweep, point->unchanged_end),
                timing_of(sweep->causes) ? (double)sweep->causes->timing->one_core / point->memory_end : NAN,
                (double)sweep->trace->total.instrs / point->total.length,
                point_cores(point)};
            ARRAY_PUSH(&curve->values, isfinite(values[i]) ? values[i] : NAN);
        }
    }
    return curves;
}

static Word other_settings(const Sweep *sweep, const SweepPoint *point) {
    Word name = {""};
    for (const Axis *axis = sweep->axes.at + 1; axis < sweep->axes.at + sweep->axes.count; axis++)
        name = format_word("%s%s%s=%s", name.text, *name.text ? "," : "", KNOBS[axis->knob].name,
                           knob_text(&point->knobs, axis->knob).text);
    return name;
}

static bool can_chart(const TableColumn *column) {
    return column->name && column->type >= COLUMN_COUNT && column->type <= COLUMN_SPEEDUP;
}

bool check_charted(const Sweep *sweep, Error *error) {
    if (!sweep->charted)
        return true;
    Table table =
        sweep_table(&(Sweep){sweep->trace, sweep->causes, .machine = sweep->machine, .axes = sweep->axes});
    Spelling spelling = {sweep->charted};
    ARRAY_EACH (column, &table.columns)
        if (can_chart(column))
            spelling_offer(&spelling, column->name);
    const bool ok = (spelling.nearest && strcmp(spelling.nearest, sweep->charted) == 0) ||
                    FAIL_USAGE(error, "--chart: '%s' is none of the columns of figures that --csv gives%s",
                               sweep->charted,
                               spelling.nearest ? format_word("; did you mean %s?", spelling.nearest).text
                                                : "; those of misses need --memory");
    table_free(&table);
    return ok;
}

static Curves column_over_knob(const Sweep *sweep, const char *title, const char *name) {
    Table table = sweep_table(sweep);
    const TableColumn *column = table_column(&table, name);
    Curves curves = chart_over(sweep->axes.at, title,
                               column->type == COLUMN_TIME      ? " ms"
                               : column->type == COLUMN_SPEEDUP ? "×"
                               : column->type == COLUMN_PERCENT ? "%"
                                                                : "");
    const size_t settings = sweep->points.count / curves.steps.count;
    for (size_t nth = 0; nth < MIN(settings, MOST_CURVES); nth++) {
        Curve *curve = add_curve(&curves, other_settings(sweep, &sweep->points.at[nth]), CURVE_MAIN);
        for (size_t i = nth; i < sweep->points.count; i += settings) {
            const double value = cell_number(column, table_row(&table, i));
            ARRAY_PUSH(&curve->values, column->type == COLUMN_TIME
                                           ? clock_ns(sweep->points.at[i].clock, value) / 1e6
                                           : value);
        }
    }
    table_free(&table);
    if (settings > MOST_CURVES)
        curves.title = format_word("%s (%d of %zu settings)", curves.title.text, MOST_CURVES, settings);
    return curves;
}

size_t curves_of_sweep(const Sweep *sweep, Curves charts[SWEEP_MOST_CHARTS]) {
    if (sweep->charted || (sweep->axes.count == 1 && sweep->axes.at[0].knob == KNOB_CORES)) {
        charts[0] =
            sweep->charted ? column_over_knob(sweep, sweep->charted, sweep->charted) : speedups(sweep);
        return 1;
    }
    const bool varies_kind = sweep_axis(sweep, KNOB_CAUSAL),
               is_plain = !varies_kind && !sweep->points.at->knobs.value[KNOB_CAUSAL].flag;
    size_t count = 0;
    if (!isnan(sweep->points.at->causal_end))
        charts[count++] = column_over_knob(
            sweep, sweep->what_if ? "Forecast length after the change" : "Forecast length", "causal_end");
    if (is_plain || varies_kind || count == 0)
        charts[count++] =
            column_over_knob(sweep, is_plain ? "Length of DynamoRIO's schedule" : "Length", "length");
    charts[count++] =
        column_over_knob(sweep, is_plain ? "Switches in DynamoRIO's schedule" : "Switches", "switches");
    return count;
}

Curves curve_of_misses(const Misses *misses) {
    enum { FROM_SIZE = 5, SIZES_PER_UNIT = 10 };
    Curves curves = {format_word("Data misses per thousand instructions"), format_word("a cache's size"), ""};
    Curve *curve = add_curve(&curves, (Word){""}, CURVE_MAIN);
    for (size_t size = misses->curve.count > FROM_SIZE + 1 ? FROM_SIZE : 0; size < misses->curve.count;
         size++) {
        const size_t bits = size + 1 + CACHE_LINE_BITS;
        ARRAY_PUSH(&curves.steps,
                   format_word("%d%.1s", 1 << bits % SIZES_PER_UNIT, &"\0KMGTP"[bits / SIZES_PER_UNIT]));
        ARRAY_PUSH(&curve->values, per_thousand(misses->curve.at[size], misses->total.instrs));
    }
    return curves;
}

void curves_free(Curves *curves) {
    ARRAY_EACH (curve, &curves->curves)
        ARRAY_FREE(&curve->values);
    ARRAY_FREE(&curves->curves);
    ARRAY_FREE(&curves->steps);
}

double curves_top(const Curves *curves, int most_steps, double *step) {
    const double finest = 1e-6, headroom = 1.1;
    double highest = finest;
    ARRAY_EACH (curve, &curves->curves)
        ARRAY_EACH (value, &curve->values)
            highest = curve->weight != CURVE_GUIDE && *value > highest ? *value : highest;
    *step = round_step(headroom * highest / most_steps / finest) * finest;
    return ceil(headroom * highest / *step) * *step;
}

Word curves_value_text(const Curves *curves, double value) {
    return format_word("%s%s", (value < 1000 ? format_word("%g", value) : format_compact(value)).text,
                       curves->unit);
}

/* In the terminal */

static Cell marker_of(const Theme *theme, const Curves *curves, const Curve *curve) {
    const size_t nth = (size_t)(curve - curves->curves.at);
    if (curve->weight == CURVE_GUIDE)
        return (Cell){theme_glyph(theme, GLYPH_IDLE), theme_style(theme, ROLE_SOFT)};
    return (Cell){(theme->ascii ? L"*o#x^+%@" : L"●○■□▲△◆◇")[nth % MOST_CURVES],
                  curve->weight == CURVE_MAIN ? theme_ink(theme, (uint32_t)nth)
                                              : theme_style(theme, ROLE_SOFT)};
}

/* Either the marker at each step, or the dashes between. */
static void paint_curve(Page *page, const Curves *curves, const Curve *curve, Area plot, double top,
                        bool markers) {
    const Cell marker = marker_of(&page->theme, curves, curve);
    const int pitch = plot.width / (int)curves->steps.count;
    for (int x = 0; x <= pitch * ((int)curve->values.count - 1); x++) {
        const double *at = &curve->values.at[x / pitch];
        const double value = x % pitch ? at[0] + (at[1] - at[0]) * (x % pitch) / pitch : at[0];
        const double level = round(value / top * plot.height);
        if (level >= 0 && level <= plot.height && x % pitch % 2 == 0 && markers == (x % pitch == 0))
            grid_put(page, plot.x + x, plot.y + plot.height - (int)level,
                     x % pitch && curve->weight != CURVE_GUIDE ? '-' : marker.glyph, marker.style);
    }
}

static void paint_keys(Page *page, const Curves *curves) {
    Pen pen = {0};
    ARRAY_EACH (curve, &curves->curves) {
        if (!*curve->name.text)
            continue;
        if (!pen.grid || pen.x + 2 + text_columns(curve->name.text) > pen.end) {
            pen = page_line(page);
            pen.x = SCALE_COLUMNS + 3;
        }
        const Cell marker = marker_of(&page->theme, curves, curve);
        grid_put(page, pen.x++, pen.y, marker.glyph, marker.style);
        pen_print(&pen, ROLE_SOFT, " %s", curve->name.text);
        pen.x += 3;
    }
}

void report_curves(Page *page, const Curves *curves) {
    const int columns = MIN(page->width - SCALE_COLUMNS - 4, MOST_PLOT_COLUMNS),
              steps = (int)curves->steps.count;
    if (steps < 2 || steps > columns)
        return;
    double step;
    const double top = curves_top(curves, PLOT_LINES / 2, &step);
    const int marks = (int)round(top / step), lines_per_mark = PLOT_LINES / marks;
    page_heading(page, curves->title.text, format_word("by %s", curves->step_title.text).text);
    const Area plot = {SCALE_COLUMNS + 4, page->height, columns, marks * lines_per_mark};
    for (int level = plot.height; level >= 0; level--) {
        Pen pen = page_line(page);
        const int mark = level / lines_per_mark;
        pen_right(&pen, ROLE_SOFT, SCALE_COLUMNS,
                  level % lines_per_mark ? "" : curves_value_text(curves, mark * step).text);
        pen_print(&pen, ROLE_FAINT, " │");
    }
    for (int markers = 0; markers < 2; markers++)
        for (size_t i = curves->curves.count; i-- > 0;)
            paint_curve(page, curves, &curves->curves.at[i], plot, top, markers);
    Pen pen = page_line(page);
    for (int i = 0; i < steps; i++) {
        const int x = plot.x + i * (columns / steps);
        if (x > pen.x) {
            pen.x = x;
            pen_print(&pen, ROLE_TEXT, "%s", curves->steps.at[i].text);
        }
    }
    paint_keys(page, curves);
}
