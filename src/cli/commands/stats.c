#include "cli/commands.h"

#include "cli/json_parts.h"
#include "model/timeline/instr_ranges.h"
#include "view/reports/reports.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { FINDINGS_PRINTED = 6 };

static void put_distributions(json_t *root, const Summary *summary) {
    const Occupancy *occupancy = &summary->occupancy;
    json_t *buckets = json_array(), *runnable = json_array();
    for (size_t i = 0; i < SWITCH_BUCKETS; i++)
        json_array_append_new(buckets, json_pack("{so so}", "from",
                                                 json_figure(i ? pow(10, (double)i - 1) : 0), "switches",
                                                 json_figure((double)summary->stats->instrs_per_switch[i])));
    ARRAY_EACH (time, &occupancy->time_by_runnable)
        json_array_append_new(runnable, json_figure((double)*time));
    json_put(root, "instructions_per_switch_histogram", buckets);
    json_put(root, "time_by_runnable_threads", runnable);
    json_put(root, "idle_causes",
             json_pack("{so so so}", "all_blocked", json_figure(occupancy->idle_blocked), "waiting_elsewhere",
                       json_figure(occupancy->idle_waiting_elsewhere), "too_few_threads",
                       json_figure(occupancy->idle_too_few)));
}

static void print_json(Session *session, const Summary *summary) {
    const Schedule *schedule = summary->timeline->schedule;
    const Trace *trace = schedule->trace;
    InstrRanges ranges = scope_all_instr_ranges(summary->timeline, &summary->scope);
    json_t *root = json_excerpt(summary);
    json_put_number(json_object_get(root, "total"), "order_violations",
                    can_check_order(schedule, summary->causes->sync) ? (double)summary->violations.count
                                                                     : NAN);
    json_put_verdict(root, summary->causes);
    json_put(root, "cores", json_rows(core_table(summary, true)));
    json_put(root, "threads", json_rows(thread_table(summary, true)));
    json_put(root, "workloads", json_rows(workload_table(summary)));
    json_put(root, "system_calls", json_rows(call_table(summary)));
    json_put(root, "futexes", json_rows(futex_table(summary)));
    json_put(root, "migration_matrix", json_rows(migration_table(summary)));
    put_distributions(root, summary);
    json_put(root, "findings", json_rows(finding_table(summary, &summary->findings)));
    json_put(root, "instruction_ranges", json_rows(instr_range_table(trace, &ranges)));
    json_put(root, "code_warnings",
             summary->code ? json_messages(&summary->code->warnings) : json_pack("[s]", why_no_code(trace)));
    session_print_json(session, root);
    ARRAY_FREE(&ranges);
}

bool run_stats(Session *session) {
    const OutputKind kind = session->options.output_kind;
    if ((kind == OUTPUT_CSV && !options_all_act(&session->options, ~(Settings)(TAKES_MACHINE | TAKES_MISSES),
                                                "stats --csv", &session->error)) ||
        !session_schedule(session, 1) || !session_summarise(session, kind != OUTPUT_CSV))
        return false;

    if (kind == OUTPUT_JSON) {
        print_json(session, session->summaries[0]);
    } else if (kind == OUTPUT_CSV) {
        session_print_table(session, totals_table(session->summaries[0]), NULL, "cores");
    } else {
        Page page = session_page(session);
        report_stats(&page, session->summaries[0], FINDINGS_PRINTED);
        session_print(session, &page);
    }
    return true;
}
