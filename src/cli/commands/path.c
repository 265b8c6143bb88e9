#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/json_parts.h"
#include "view/reports/causes.h"

static json_t *functions_of(const Profile *profile) {
    json_t *functions = json_array();
    for (size_t i = 0; profile && i < profile->functions.count; i++) {
        const FunctionCost *row = &profile->functions.at[i];
        const Function *function = &profile->code->functions.at[row->function];
        json_array_append_new(functions,
                              json_pack("{so so so so}", "function", json_printable(function->name), "module",
                                        json_printable(function->module), "self",
                                        json_figure((double)row->cost.self), "total",
                                        json_figure((double)row->cost.total)));
    }
    return functions;
}

static json_t *locks_of(const Forecast *forecast) {
    const Sync *sync = forecast->causes->sync;
    json_t *locks = json_array();
    ARRAY_EACH (lock, &forecast->locks) {
        char *name = lock_name(sync, lock->lock);
        json_array_append_new(locks, json_pack("{so ss so so}", "name", json_printable(name), "kind",
                                               lock_kind_name(sync->locks.at[lock->lock].kind),
                                               "instructions", json_figure((double)lock->instrs),
                                               "hand_overs", json_figure((double)lock->hand_overs)));
        free(name);
    }
    return locks;
}

static json_t *json_head(const Forecast *forecast) {
    const Causes *causes = forecast->causes;
    const Path *path = forecast->path;
    json_t *head = json_object();
    json_put_number(head, "work", (double)path->work);
    json_put_number(head, "span", (double)path->span);
    json_put_number(head, "parallelism", path_parallelism(path));
    json_put(head, "what_if",
             forecast->changed ? json_printable(forecast->what_if.description.at) : json_null());
    json_put_number(head, "unchanged_span", (double)causes->path->span);
    json_put_verdict(head, causes);
    json_put_number(head, "dropped_links", (double)path->playout.dropped_gates);
    json_put_number(head, "outside_waits_us", (double)causes->outside_waits_us);
    json_put(head, "functions", functions_of(forecast->profile));
    json_put(head, "locks", locks_of(forecast));
    return head;
}

static void print_sheet(Session *session, const Forecast *forecast) {
    static const char *const NAMES[] = {"tid", "from_instruction", "to_instruction", "after"};
    const Sync *sync = forecast->causes->sync;
    session_say_missing(session);
    Sheet *sheet = session_sheet(session, NAMES, COUNT_OF(NAMES), json_head(forecast), "segments");
    ARRAY_EACH (segment, &forecast->path->segments) {
        char *name =
            segment->after && segment->after->lock != NO_LOCK ? lock_name(sync, segment->after->lock) : NULL;
        sheet_text(sheet, thread_tid_text(&sync->trace->threads.at[segment->instrs.thread]).text);
        sheet_integer(sheet, (int64_t)segment->instrs.from + 1);
        sheet_integer(sheet, (int64_t)segment->instrs.to);
        sheet_text(sheet, name ? name : "");
        free(name);
    }
    sheet_close(sheet);
}

bool run_path(Session *session) {
    if (!session_load(session) || !session_causes(session))
        return false;
    if (session->opened.causes->sync->no_forecast)
        return FAIL(&session->error, "%s: there is no critical path: %s", session->opened.trace->name,
                    session->opened.causes->sync->no_forecast);
    Forecast *forecast =
        forecast_new(session->opened.causes, &session->options.changes, &session->task, &session->error);
    const bool ok = forecast && (session->options.output_kind == OUTPUT_CSV ||
                                 forecast_name(forecast, &session->task, &session->error));
    if (ok && session->options.output_kind == OUTPUT_FOR_PEOPLE) {
        Page page = session_page(session);
        report_forecast(&page, forecast);
        session_print(session, &page);
    } else if (ok) {
        print_sheet(session, forecast);
    }
    forecast_free(forecast);
    return ok;
}
