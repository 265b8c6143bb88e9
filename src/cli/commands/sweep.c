#include <math.h>

#include "cli/commands.h"
#include "cli/json_parts.h"
#include "model/stats/figures.h"
#include "view/curves.h"
#include "view/reports/causes.h"

static void print_sheet(Session *session, const Sweep *sweep) {
    if (session->options.output_kind == OUTPUT_CSV)
        session_say(session, "%s Only %s", SWEEP_NOTE, CAUSAL_NOTE);
    json_t *head = json_object();
    json_put(head, "note", json_string(SWEEP_NOTE " Only " CAUSAL_NOTE));
    json_put(head, "what_if", sweep->what_if ? json_printable(sweep->what_if->description.at) : json_null());
    session_print_table(session, sweep_table(sweep), json_put_verdict(head, sweep->causes), "rows");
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
    sweep->machine = options_count_misses(options) ? opened_machine(&session->opened) : NULL;
    sweep->charted = options->charted;
    return check_charted(sweep, &session->error) && sweep_plan(sweep, knobs, &session->error);
}

static bool run_fit(Session *session, const ScheduleSpec *base) {
    const Options *options = &session->options;
    Fit fit;
    if (options->varied.count || options->cores.count || changes_any(&options->request.changes) ||
        options->request.format || options->request.path || options->charted || options_count_misses(options))
        return FAIL_USAGE(&session->error,
                          "--fit turns the knobs itself; only --schedule may hold some of them still");
    if (!session_load(session) || !session_need(session, BIT(ANALYSIS_CAUSES)) ||
        !fit_knobs(&fit, session->opened.trace, session->opened.causes, base, &session->task,
                   &session->error))
        return false;
    Text schedule = {0};
    knobs_describe(&fit.best.knobs, &schedule);
    ScheduleSpec best = *base;
    best.knobs = fit.best.knobs;
    if (fit_count(&fit) < FIT_FIGURE_COUNT)
        session_warn(
            session,
            "no schedule fits the recording: the nearest matches %zu of %d figures. To simulate the recording as it was, export it with --format replay",
            fit_count(&fit), FIT_FIGURE_COUNT);
    session->options.specs.count = 0;
    ARRAY_PUSH(&session->options.specs, best);
    if (!session_schedule(session, 1)) { /* for its caveats */
        ARRAY_FREE(&schedule);
        return false;
    }
    if (options->output_kind == OUTPUT_FOR_PEOPLE) {
        Page page = session_page(session);
        report_fit(&page, &fit, schedule.at);
        session_print(session, &page);
    } else {
        json_t *head =
            json_pack("{so sb so}", "schedule", json_printable(schedule.at), "fits",
                      fit_count(&fit) == FIT_FIGURE_COUNT, "tried", json_figure((double)fit.tried));
        session_print_table(session, fit_table(&fit, schedule.at), head, "figures");
    }
    ARRAY_FREE(&schedule);
    return true;
}

bool run_sweep(Session *session) {
    const Options *options = &session->options;
    const ScheduleSpec spec = options->specs.count ? options->specs.at[0] : spec_of(&SYNTHETIC_SOURCE);
    ExportRequest *figure = &session->options.request;
    const bool draws = figure->format || figure->path;
    if (!spec.source || !spec.source->from_knobs)
        return FAIL_USAGE(&session->error,
                          "sweep makes synthetic schedules, so --schedule may only set knobs");
    if (options->charted && options->output_kind != OUTPUT_FOR_PEOPLE)
        return FAIL_USAGE(&session->error,
                          "--chart does not apply to --csv or --json, which have every column");
    figure->picture = PICTURE_FORECAST;
    figure->counts_misses = options_count_misses(options);
    if (!draws && !options_all_act(options, TAKES_WIDTH | TAKES_WHAT_IF | TAKES_MISSES,
                                   "sweep's table; --output writes its chart", &session->error))
        return false;
    if (option_given(options, OPTION_FIT))
        return run_fit(session, &spec);
    if (draws && !choose_format(session))
        return false;
    if (draws && (!(figure->format->takes & TAKES_VIEW) || options->output_kind != OUTPUT_FOR_PEOPLE))
        return FAIL_USAGE(
            &session->error,
            "sweep writes its chart as svg, text or ansi; its rows go to standard output with --csv or --json");
    if ((draws && !check_request_options(session)) || !session_load(session) ||
        !session_need(session, BIT(ANALYSIS_TIMING)))
        return false;

    Forecast *forecast = forecast_new(opened_causes(&session->opened), &options->request.changes,
                                      &session->task, &session->error);
    bool ok = forecast && plan(session, &forecast->sweep, &spec.knobs) &&
              sweep_run(&forecast->sweep, &session->task, &session->error);
    if (ok)
        session_warn_all(session, &forecast->sweep.warnings);
    if (ok && draws) {
        figure->forecast = forecast;
        ok = write_export(session);
    } else if (ok && options->output_kind == OUTPUT_FOR_PEOPLE) {
        Page page = session_page(session);
        report_sweep(&page, forecast);
        session_print(session, &page);
    } else if (ok) {
        print_sheet(session, &forecast->sweep);
    }
    forecast_free(forecast);
    return ok;
}
