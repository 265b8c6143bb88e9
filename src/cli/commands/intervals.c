#include "cli/commands.h"

#include "model/tables/tables.h"
#include "view/table.h"

#include <math.h>

typedef struct {
    Session *session;
    const IntervalRequest *request;
    Table table;
    Sheet *sheet; /* NULL: lines for people */
    bool has_titles;
} Printer;

/* People get the rows a page at a time, under the first page's titles. */
static void print_rows(Printer *printer) {
    Page page = session_page(printer->session);
    session_begin_rows(printer->session);
    report_rows(&page, &printer->table, !printer->has_titles);
    grid_write(&page, stdout);
    grid_free(&page);
    printer->table.rows.count = 0;
    printer->has_titles = true;
}

static bool print_interval(void *context, const Interval *interval) {
    enum { ROWS_AT_A_TIME = 1000 };
    Printer *printer = context;
    const IntervalRow row =
        interval_row(printer->session->opened.trace, printer->request, printer->table.clock, interval);
    if (printer->sheet)
        sheet_add(printer->sheet, &row);
    else
        table_add(&printer->table, &row);
    if (table_count(&printer->table) == ROWS_AT_A_TIME)
        print_rows(printer);
    return !ferror(stdout);
}

/* Without --schedule, intervals follow the trace's own timestamps, which even a trace with unknown CPUs
 * has. The schedule that is built for it then plays no part. */
static bool follow_timestamps_alone(Session *session, IntervalRequest *request) {
    const Options *options = &session->options;
    const Trace *trace = session->opened.trace;
    if (options->cpus.count)
        return FAIL_USAGE(&session->error, "--cpus needs a --schedule, since %s", why_not_recorded(trace));
    const TimeBase base = {trace, {false, NS_PER_US}, trace->duration_us * NS_PER_US};
    if (!choose_range(options->from[0], options->to[0], &base, &request->scope.range, &session->error))
        return false;
    request->scope.range.end = options->to[0].kind == MOMENT_UNSET ? INT64_MAX : request->scope.range.end;
    request->scope.threads = session->threads;
    request->by_timestamps = true;
    const ScheduleSpec spec = spec_of(&SYNTHETIC_SOURCE);
    return (session->timelines[0] = timeline_build(trace, &spec, &session->task, &session->error)) != NULL;
}

bool run_intervals(Session *session) {
    const Options *options = &session->options;
    if (!options->microseconds == !options->instr_count)
        return FAIL_USAGE(&session->error, "intervals needs one of --microseconds N and --instr-count N");
    IntervalRequest request = options->request.intervals;
    if (!session_load(session))
        return false;
    const bool lanes_unknown = options->specs.count == 0 && why_not_recorded(session->opened.trace) &&
                               session->opened.trace->workload_count == 1 &&
                               session->opened.trace->times_real;
    if (lanes_unknown ? !follow_timestamps_alone(session, &request) : !session_schedule(session, 1))
        return false;
    if (!lanes_unknown)
        request.scope = session->excerpts[0].scope;

    const Timeline *timeline = session->timelines[0];
    Printer printer = {
        session, &request,
        interval_table(&request, lanes_unknown ? (Clock){false, NS_PER_US} : timeline->schedule->clock)};
    if (options->output_kind != OUTPUT_FOR_PEOPLE)
        printer.sheet = session_sheet(
            session, &printer.table,
            json_pack("{so}", "schedule", lanes_unknown ? json_null() : json_schedule(timeline->schedule)),
            "intervals");
    const bool ok =
        intervals_stream(timeline, &request, print_interval, &printer, &session->task, &session->error);
    if (printer.sheet) {
        sheet_close(printer.sheet);
    } else if (ok) {
        Page end = session_page(session);
        print_rows(&printer);
        session_print(session, &end);
    }
    table_free(&printer.table);
    return ok;
}
