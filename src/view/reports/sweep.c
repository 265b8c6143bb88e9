#include <math.h>

#include "model/stats/figures.h"
#include "view/curves.h"
#include "view/reports/causes.h"
#include "view/table.h"

/* When one thread that is mostly blocked finishes last, more cores cannot help; the table alone hides that.
 */
static void report_limiting_thread(Page *page, const Sweep *sweep) {
    const SweepPoint *widest = sweep->points.at;
    ARRAY_EACH (point, &sweep->points)
        widest = point_cores(point) > point_cores(widest) ? point : widest;
    if (widest->last_thread == NO_THREAD || widest->knobs.value[KNOB_CAUSAL].flag)
        return;
    const Thread *thread = &sweep->trace->threads.at[widest->last_thread];
    const double running_percent = percent_of((double)thread_instrs(thread), widest->total.length);
    if (widest->last_thread_blocked_percent + running_percent < 75)
        return;
    Text text = {0};
    text_append(
        &text,
        "In DynamoRIO's schedule on %s one thread sets the length: %s is blocked for %s of it and runs for %s. 90%% of all instructions are done after %s of %s.",
        format_plural(point_cores(widest), "core").text, thread_name(thread).text,
        format_percent(widest->last_thread_blocked_percent).text, format_percent(running_percent).text,
        clock_duration(widest->clock, (Time)widest->total.time_to_90_percent).text,
        clock_duration(widest->clock, (Time)widest->total.length).text);
    page_line(page);
    page_paragraph(page, ROLE_TEXT, text.at);
    ARRAY_FREE(&text);
}

void report_sweep_curves(Page *page, const Sweep *sweep) {
    Curves charts[SWEEP_MOST_CHARTS];
    for (size_t i = 0, count = curves_of_sweep(sweep, charts); i < count; i++) {
        report_curves(page, &charts[i]);
        curves_free(&charts[i]);
    }
}

void report_sweep(Page *page, const Forecast *forecast) {
    const Sweep *sweep = &forecast->sweep;
    report_verdict(page, forecast->causes);
    if (forecast->changed) {
        Text gain = {0};
        describe_gain(forecast, &gain);
        page_paragraph(page, ROLE_ACCENT, gain.at);
        ARRAY_FREE(&gain);
    }
    page_line(page);
    report_table(page, sweep_table(sweep), SIZE_MAX);
    if (!sweep->points.at[0].knobs.value[KNOB_CAUSAL].flag || sweep_axis(sweep, KNOB_CAUSAL))
        page_paragraph(page, ROLE_SOFT, "About length and the columns after it. " SWEEP_NOTE);

    report_sweep_curves(page, sweep);
    report_limiting_thread(page, sweep);
    report_forecast_limits(page, forecast->causes);
}

void report_fit(Page *page, const Fit *fit, const char *schedule) {
    Text text = {0};
    page_heading(page,
                 fit_count(fit) == FIT_FIGURE_COUNT
                     ? "This fits the recorded schedule"
                     : "Nothing fits the recorded schedule; this is the nearest",
                 format_word("of %s tried", format_count(fit->tried).text).text);
    text_append(&text, "--schedule");
    text_append_argument(&text, schedule);
    page_command(page, ROLE_STRONG, text.at);
    page_line(page);

    report_table(page, fit_table(fit, schedule), SIZE_MAX);
    text.count = 0;
    for (const FigureId *id = FIT_FIGURES; id < FIT_FIGURES + FIT_FIGURE_COUNT; id++)
        if (!fit_matches(fit, *id))
            text_append(&text, "%s%s", text.count ? " or " : "No setting that was tried also matches ",
                        FIGURES[*id].title);

    page_line(page);
    text_append(
        &text,
        "%sClose is within 15%%, or 5 points of idle time. The length is not fitted, since recorded time includes tracing overhead.",
        text.count ? ". " : "");
    page_paragraph(page, ROLE_SOFT, text.at);
    ARRAY_FREE(&text);
}
