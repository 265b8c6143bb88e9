#include "cli/commands.h"

#include "cli/json_parts.h"
#include "view/reports/reports.h"

#include <inttypes.h>
#include <math.h>

static double known_count(uint64_t count) {
    return count ? (double)count : NAN;
}

static json_t *trace_facts(const Trace *trace) {
    json_t *facts = json_object(), *cpus = json_array();
    ARRAY_EACH (place, &trace->cpus)
        json_array_append_new(
            cpus, json_pack("{sI sI}", "cpu", (json_int_t)place->cpu, "node", (json_int_t)place->node));

    json_put(facts, "trace", json_printable(trace->name));
    json_put_number(facts, "version", trace->version);
    json_put(facts, "architecture", json_string(trace_architectures(trace).text));
    json_put_number(facts, "files", (double)trace->files.count);
    json_put(facts, "core_sharded", json_boolean(trace->core_sharded));
    json_put(facts, "first_timestamp", json_string(format_word("%" PRIu64, trace->first_timestamp_us).text));
    json_put_number(facts, "duration_us", trace->times_real ? (double)trace->duration_us : NAN);
    json_put_number(facts, "timestamps", (double)trace->timestamps);
    json_put_number(facts, "instructions", (double)trace->total.instrs);
    json_put_number(facts, "unfiltered_instructions", known_count(trace->unfiltered_instrs));
    json_put(facts, "times_estimated", json_boolean(trace_times_estimated(trace)));
    json_put(facts, "cpus", cpus);
    json_put(facts, "damaged", json_boolean(trace->damaged));

    return facts;
}

static void report_additions(Page *page, const Opened *opened) {
    if (opened->kept.count || opened->bundled_notes.count)
        page_heading(page, "Also in the bundle", "");
    ARRAY_EACH (kept, &opened->kept)
        page_fact(page, "Schedule", "%s", kept->name);
    ARRAY_EACH (note, &opened->bundled_notes)
        page_fact(page, "Note", "%s", note->text);
}

bool run_info(Session *session) {

    if (!session_load(session))
        return false;
    const Trace *trace = session->opened.trace;
    if (session->options.output_kind == OUTPUT_FOR_PEOPLE) {
        Page page = session_page(session);
        report_trace(&page, trace);
        report_additions(&page, &session->opened);
        session_print(session, &page);
        return true;
    }
    session_print_table(session, info_table(trace), trace_facts(trace), "threads");
    return true;
}
