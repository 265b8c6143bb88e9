#include "cli/commands.h"

#include "cli/json_parts.h"
#include "model/timeline/instr_ranges.h"
#include "view/reports/reports.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { FINDINGS_PRINTED = 6, SEQUENCE_MOST_ENTRIES = 10000 };

static json_t *sequence_of(const SliceList *list, Range window) {
    const size_t end = slices_starting_before(list, window.end);
    Text text = {0};
    size_t i = slices_first_from(list, window.start);
    for (size_t entries = 0; i < end && entries < SEQUENCE_MOST_ENTRIES; i++) {
        const Slice *slice = slices_at(list, i);
        if (!slice->switches && i + 1 < end)
            continue;
        const bool idle_follows =
            slice->switches && (i + 1 == list->count || slice[1].time.start > slice->time.end);
        text_append(&text, "%s%s%s", entries++ ? " " : "", slice_thread(list->schedule, slice)->label,
                    idle_follows ? " _" : "");
    }
    text_append(&text, "%s", i < end ? " ..." : "");
    json_t *sequence = json_string(text.at);
    ARRAY_FREE(&text);
    return sequence;
}

static json_t *cores_of(const Summary *summary) {
    const Schedule *schedule = summary->timeline->schedule;
    json_t *cores = json_array();
    for (uint32_t i = 0; i < schedule->lane_count; i++) {
        if (!scope_has_cpu(&summary->scope, schedule->lanes[i].cpu))
            continue;
        json_t *core = json_pack("{sI sI}", "cpu", (json_int_t)schedule->lanes[i].cpu, "node",
                                 (json_int_t)schedule->lanes[i].node);
        json_put_figures(core, &summary->stats->cores[i], false);
        json_put(core, "sequence",
                 sequence_of(&summary->timeline->lanes[i], window_of(schedule, summary->scope.range)));
        json_array_append_new(cores, core);
    }
    return cores;
}

static json_t *call_tally(CallTally tally) {
    return json_pack("{so so}", "count", json_figure((double)tally.count), "mean_latency_us",
                     json_figure(tally.timed ? (double)tally.latency_us / (double)tally.timed : NAN));
}

static json_t *json_data_name(const Code *code, ThreadId thread, uint64_t address) {
    char *name = code_data_name(code, thread, address);
    json_t *value = name ? json_printable(name) : json_null();
    free(name);
    return value;
}

static void put_calls(json_t *root, const Summary *summary) {
    json_t *calls = json_array(), *futexes = json_array();
    ARRAY_EACH (call, &summary->stats->calls)
        json_array_append_new(
            calls,
            json_pack(
                "{ss so so so so so}", "name", syscall_name(call->architecture, call->number).text, "number",
                json_figure(call->number == NO_NUMBER ? NAN : (double)call->number), "count",
                json_figure((double)(call->switched.count + call->stayed.count)), "switched",
                call_tally(call->switched), "stayed", call_tally(call->stayed), "longest_latency_us",
                json_figure(call->switched.timed + call->stayed.timed ? (double)call->longest_us : NAN)));
    ARRAY_EACH (futex, &summary->stats->futexes)
        json_array_append_new(futexes, json_pack("{so ss so so so}", "name",
                                                 json_data_name(summary->code, futex->thread, futex->address),
                                                 "address", format_word("0x%" PRIx64, futex->address).text,
                                                 "pid", json_figure((double)futex->pid), "waits",
                                                 json_figure((double)futex->waits), "blocked",
                                                 json_figure((double)futex->blocked)));
    json_put(root, "system_calls", calls);
    json_put(root, "futexes", futexes);
}

static json_t *migrations_of(const Summary *summary) {
    const Schedule *schedule = summary->timeline->schedule;
    json_t *pairs = json_array();
    for (uint32_t from = 0; from < schedule->lane_count; from++) {
        for (uint32_t to = 0; to < schedule->lane_count; to++) {
            const uint64_t count = map_get(&summary->stats->migrations, migration_key(from, to));
            if (count)
                json_array_append_new(
                    pairs, json_pack("{sI sI sI}", "from", (json_int_t)schedule->lanes[from].cpu, "to",
                                     (json_int_t)schedule->lanes[to].cpu, "count", (json_int_t)count));
        }
    }
    return pairs;
}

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

static json_t *findings_of(const Summary *summary) {
    json_t *findings = json_array();
    for (const Finding *finding = summary->findings.at;
         finding < summary->findings.at + summary->findings.count; finding++) {
        Text text = {0};
        finding_describe(finding, summary->timeline, summary->code, &text);
        json_t *thread = finding->thread == NO_THREAD
                             ? json_null()
                             : json_thread(&summary->timeline->schedule->trace->threads.at[finding->thread]);
        json_array_append_new(findings, json_pack("{ss so so so so}", "title", finding_title(finding->kind),
                                                  "start", json_figure((double)finding->time.start), "end",
                                                  json_figure((double)finding->time.end), "thread", thread,
                                                  "text", json_printable(text_string(&text))));
        ARRAY_FREE(&text);
    }
    return findings;
}

static json_t *instr_ranges_of(const Summary *summary) {
    const Trace *trace = summary->timeline->schedule->trace;
    InstrRanges ranges = scope_all_instr_ranges(summary->timeline, &summary->scope);
    json_t *list = json_instr_ranges(trace, &ranges);
    ARRAY_FREE(&ranges);
    return list;
}

static json_t *workloads_of(const Summary *summary) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < summary->timeline->schedule->trace->workload_count; i++) {
        const WorkloadUsage *usage = &summary->workloads[i];
        json_t *object = json_object();
        json_put_number(object, "workload", i);
        json_put_number(object, "threads", (double)usage->threads);
        json_put_number(object, "instructions", (double)usage->instrs);
        json_put_number(object, "switches", (double)usage->switches);
        json_put_number(object, "migrations", (double)usage->migrations);
        json_put_number(object, "queue_wait", (double)usage->queued);
        json_put_number(object, "end", (double)usage->end);
        json_put_number(object, "end_alone", usage->end_alone);
        json_put_number(object, "slowdown", workload_slowdown(usage));
        json_array_append_new(list, object);
    }
    return list;
}

static void print_json(const Summary *summary) {
    const Trace *trace = summary->timeline->schedule->trace;
    json_t *root = json_excerpt(summary), *threads = json_array();
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if (scope_has_thread(&summary->scope, id))
            json_array_append_new(threads, json_thread_usage(summary, id));
    const Schedule *schedule = summary->timeline->schedule;
    json_put_number(json_object_get(root, "total"), "order_violations",
                    can_check_order(schedule, summary->causes->sync) ? (double)summary->violations.count
                                                                     : NAN);
    json_put_verdict(root, summary->causes);
    json_put(root, "cores", cores_of(summary));
    json_put(root, "threads", threads);
    json_put(root, "workloads", workloads_of(summary));
    put_calls(root, summary);
    json_put(root, "migration_matrix", migrations_of(summary));
    put_distributions(root, summary);
    json_put(root, "findings", findings_of(summary));
    json_put(root, "instruction_ranges", instr_ranges_of(summary));
    json_put(root, "code_warnings",
             summary->code ? json_messages(&summary->code->warnings) : json_pack("[s]", why_no_code(trace)));
    json_print(stdout, root);
}

/* A row for each core, and a last one, "all", for the total. */
static void print_csv(Session *session, const Summary *summary) {
    const Schedule *schedule = summary->timeline->schedule;
    const char *names[2 + FIGURE_COUNT] = {"cpu", "unit"};
    for (size_t id = 0; id < FIGURE_COUNT; id++)
        names[2 + id] = FIGURES[id].key;
    Sheet *sheet = session_sheet(session, names, COUNT_OF(names), NULL, "cores");
    for (uint32_t lane = 0; lane <= schedule->lane_count; lane++) {
        const bool is_total = lane == schedule->lane_count;
        if (!is_total && !scope_has_cpu(&summary->scope, schedule->lanes[lane].cpu))
            continue;
        sheet_text(sheet, is_total ? "all" : format_word("%u", schedule->lanes[lane].cpu).text);
        sheet_text(sheet, clock_unit(schedule->clock));
        for (FigureId id = 0; id < FIGURE_COUNT; id++)
            sheet_number(sheet, is_total                 ? figure_value(id, &summary->stats->total)
                                : FIGURES[id].total_only ? NAN
                                                         : figure_value(id, &summary->stats->cores[lane]));
    }
    sheet_close(sheet);
}

bool run_stats(Session *session) {
    const OutputKind kind = session->options.output_kind;
    if (!session_schedule(session, 1) || !session_summarise(session, kind != OUTPUT_CSV))
        return false;
    progress_stop(&session->progress);
    if (kind == OUTPUT_JSON) {
        print_json(session->summaries[0]);
    } else if (kind == OUTPUT_CSV) {
        print_csv(session, session->summaries[0]);
    } else {
        Page page = session_page(session);
        report_stats(&page, session->summaries[0], FINDINGS_PRINTED);
        session_print(session, &page);
    }
    return true;
}
