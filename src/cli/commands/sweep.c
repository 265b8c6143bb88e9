#include <math.h>

#include "cli/commands.h"
#include "cli/json_parts.h"
#include "model/stats/figures.h"
#include "view/reports/causes.h"

static void add_row(Sheet *sheet, const Sweep *sweep, const SweepPoint *point) {
    sheet_integer(sheet, point_cores(point));
    sheet_text(sheet, clock_unit(point->clock));
    if (point->last_thread == NO_THREAD)
        sheet_blank(sheet);
    else
        sheet_text(sheet, thread_tid_text(&sweep->trace->threads.at[point->last_thread]).text);
    sheet_number(sheet, point->last_thread_blocked_percent);
    for (FigureId id = 0; id < FIGURE_COUNT; id++)
        sheet_number(sheet, figure_value(id, &point->total));
    sheet_number(sheet, point->causal_end);
    sheet_number(sheet, point->causal_end > 0 ? causal_speedup(sweep, point) : NAN);
    ARRAY_EACH (axis, &sweep->axes) {
        const KnobType *type = KNOBS[axis->knob].type;
        if (axis->knob != KNOB_CORES && type->number)
            sheet_number(sheet, type->number(point->knobs.value[axis->knob]));
        else if (axis->knob != KNOB_CORES)
            sheet_text(sheet, knob_text(&point->knobs, axis->knob).text);
    }
}

static void print_sheet(Session *session, const Sweep *sweep, json_t *head) {
    const char *names[6 + FIGURE_COUNT + KNOB_COUNT] = {"cores", "unit", "last_thread",
                                                        "last_thread_blocked_percent"};
    size_t count = 4;
    for (size_t id = 0; id < FIGURE_COUNT; id++)
        names[count++] = FIGURES[id].key;
    names[count++] = "causal_end";
    names[count++] = "causal_speedup";
    ARRAY_EACH (axis, &sweep->axes)
        if (axis->knob != KNOB_CORES)
            names[count++] = KNOBS[axis->knob].name;
    if (session->options.output_kind == OUTPUT_CSV) {
        session_say(session, "%s Only %s", SWEEP_NOTE, CAUSAL_NOTE);
        session_say_missing(session);
    }
    json_put(head, "note", json_string(SWEEP_NOTE " Only " CAUSAL_NOTE));
    json_put(head, "what_if", sweep->what_if ? json_printable(sweep->what_if->description.at) : json_null());
    Sheet *sheet = session_sheet(session, names, count, json_put_verdict(head, sweep->causes), "rows");
    ARRAY_EACH (point, &sweep->points)
        add_row(sheet, sweep, point);
    sheet_close(sheet);
}

/* The cores are an axis if they are listed, or if nothing else is. */
static bool plan(Session *session, Sweep *sweep, const Knobs *knobs) {
    const Options *options = &session->options;
    const uint32_t set_cores = (uint32_t)knobs->value[KNOB_CORES].count;
    ARRAY_EACH (text, &options->varied)
        if (!sweep_add_axis(sweep, *text, &session->error))
            return error_prefix(&session->error, "--vary");
    if (options->cores.count && sweep_axis(sweep, KNOB_CORES))
        return FAIL_USAGE(&session->error, "choose one of --cores and --vary cores");
    if (options->cores.count)
        sweep_add_cores(sweep, options->cores.at, options->cores.count);
    else if (sweep->axes.count == 0)
        sweep_add_cores(sweep, &set_cores, set_cores > 0);
    return sweep_plan(sweep, knobs, &session->error);
}

static bool write_figure(Session *session, const Forecast *forecast, const ExportFormat *format) {
    ExportRequest request = {format, .picture = PICTURE_FORECAST, .forecast = forecast};
    return write_export(session, &request);
}

static void print_fit_sheet(Session *session, const Fit *fit, const char *schedule) {
    static const char *const NAMES[] = {"figure", "recorded", "start", "fitted", "matched", "schedule"};
    Sheet *sheet = session_sheet(
        session, NAMES, COUNT_OF(NAMES),
        json_pack("{so so}", "schedule", json_printable(schedule), "tried", json_figure((double)fit->tried)),
        "figures");
    for (const FigureId *id = FIT_FIGURES; id < FIT_FIGURES + FIT_FIGURE_COUNT; id++) {
        sheet_text(sheet, FIGURES[*id].key);
        sheet_number(sheet, figure_value(*id, &fit->recorded));
        sheet_number(sheet, figure_value(*id, &fit->start.total));
        sheet_number(sheet, figure_value(*id, &fit->best.total));
        sheet_integer(sheet, fit_matches(fit, *id));
        sheet_text(sheet, schedule);
    }
    sheet_close(sheet);
}

static bool run_fit(Session *session, const ScheduleSpec *base) {
    const Options *options = &session->options;
    Fit fit;
    if (options->varied.count || options->cores.count || changes_any(&options->changes) || options->format ||
        options->output || base->knobs.value[KNOB_CAUSAL].flag)
        return FAIL_USAGE(
            &session->error,
            "--fit turns DynamoRIO's knobs itself; only --schedule may hold some of them still");
    if (!session_load(session) ||
        !fit_knobs(&fit, session->opened.trace, base, &session->task, &session->error))
        return false;
    Text schedule = {0};
    knobs_describe(&fit.best.knobs, &schedule);
    if (options->output_kind == OUTPUT_FOR_PEOPLE) {
        Page page = session_page(session);
        report_fit(&page, &fit, schedule.at);
        session_print(session, &page);
    } else {
        print_fit_sheet(session, &fit, schedule.at);
    }
    ARRAY_FREE(&schedule);
    return true;
}

bool run_sweep(Session *session) {
    const Options *options = &session->options;
    const ScheduleSpec spec = options->specs.count ? options->specs.at[0] : spec_of(&SYNTHETIC_SOURCE);
    ExportRequest figure = {0};
    if (!spec.source || !spec.source->from_knobs)
        return FAIL_USAGE(&session->error,
                          "sweep makes synthetic schedules, so --schedule may only set knobs");
    if (option_given(options, OPTION_FIT))
        return run_fit(session, &spec);
    if ((options->format || options->output) && !choose_format(session, &figure))
        return false;
    if (figure.format && (!figure.format->is_picture || options->output_kind != OUTPUT_FOR_PEOPLE))
        return FAIL_USAGE(
            &session->error,
            "sweep writes its chart as svg, text or ansi; its rows go to standard output with --csv or --json");
    if (!session_load(session) || !session_causes(session))
        return false;

    Forecast *forecast =
        forecast_new(session->opened.causes, &options->changes, &session->task, &session->error);
    bool ok = forecast && plan(session, &forecast->sweep, &spec.knobs) &&
              sweep_run(&forecast->sweep, &session->task, &session->error);
    for (size_t i = 0; ok && options->output_kind != OUTPUT_FOR_PEOPLE && i < forecast->sweep.warnings.count;
         i++)
        session_say(session, "warning: %s", forecast->sweep.warnings.at[i]);
    if (ok && figure.format) {
        ok = write_figure(session, forecast, figure.format);
    } else if (ok && options->output_kind == OUTPUT_FOR_PEOPLE) {
        Page page = session_page(session);
        report_sweep(&page, forecast);
        session_print(session, &page);
    } else if (ok) {
        print_sheet(session, &forecast->sweep, json_object());
    }
    forecast_free(forecast);
    return ok;
}
