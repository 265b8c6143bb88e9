#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/json_parts.h"
#include "view/reports/causes.h"

static json_t *json_head(const Forecast *forecast) {
    const Causes *causes = forecast->causes;
    const Path *path = forecast->path;
    json_t *head = json_object();
    json_put_number(head, "work", (double)path->work);
    json_put_number(head, "spinning", (double)path->spinning);
    json_put_number(head, "span", (double)path->span);
    json_put_number(head, "span_at_most", (double)path->span_at_most);
    json_put_number(head, "parallelism", path_parallelism(path));
    json_put_number(head, "parallelism_at_least", path_parallelism_at_least(path));
    json_put(head, "what_if",
             forecast->changed ? json_printable(forecast->what_if.description.at) : json_null());
    json_put_number(head, "unchanged_span", (double)causes->path->span);
    json_put_verdict(head, causes);
    json_put_number(head, "dropped_links", (double)path->playout.dropped_gates);
    json_put_number(head, "outside_waits_us", (double)causes->outside_waits.all_us);
    json_put_number(head, "sleeps_us", (double)causes->outside_waits.sleeps_us);
    Table functions = table_new(&PATH_FUNCTION_TABLE, (Clock){0});
    if (forecast->profile)
        add_function_rows(&functions, forecast->profile, NO_THREAD, 0, SIZE_MAX);
    json_put(head, "functions", json_rows(functions));
    json_put(head, "locks", json_rows(path_lock_table(forecast)));
    json_put(head, "doubts", json_rows(doubt_table(forecast)));
    json_put(head, "pools", json_rows(pool_table(causes->sync)));
    return head;
}

bool run_path(Session *session) {
    const bool counts_cycles =
        option_given(&session->options, OPTION_PAD) || option_given(&session->options, OPTION_MACHINE);
    if (counts_cycles && session->options.output_kind == OUTPUT_CSV)
        return FAIL_USAGE(
            &session->error,
            "--pad and --machine change cycles, which are not among the segments; sweep has them as memory_end");
    if (!session_load(session) ||
        !session_need(session, BIT(counts_cycles ? ANALYSIS_TIMING : ANALYSIS_CAUSES)))
        return false;
    if (session->opened.causes->sync->no_forecast)
        return FAIL(&session->error, "%s: there is no critical path: %s", session->opened.trace->name,
                    session->opened.causes->sync->no_forecast);
    Forecast *forecast =
        forecast_new(counts_cycles ? opened_causes(&session->opened) : session->opened.causes,
                     &session->options.request.changes, &session->task, &session->error);
    const bool ok = forecast && (session->options.output_kind == OUTPUT_CSV ||
                                 forecast_name(forecast, &session->task, &session->error));
    if (ok && session->options.output_kind == OUTPUT_FOR_PEOPLE) {
        Page page = session_page(session);
        report_forecast(&page, forecast);
        session_print(session, &page);
    } else if (ok) {
        session_print_table(session, segment_table(forecast), json_head(forecast), "segments");
    }
    forecast_free(forecast);
    return ok;
}
