#include "cli/commands.h"

#include "model/tables/tables.h"
#include "model/timeline/instr_ranges.h"
#include "view/table.h"

#include <math.h>

typedef struct {
    Session *session;
    const IntervalRequest *request;
    Table table;
    Sheet *sheet; /* NULL: lines for people */
    bool has_titles;
    Misses *misses;     /* or NULL */
    InstrRanges ranges; /* of all intervals while the misses are still to come, and then of the one at hand */
} Printer;

static bool add_ranges(void *context, const Interval *interval) {
    Printer *printer = context;
    const Timeline *timeline = printer->session->timelines[0];
    const Scope scope = {interval->time, printer->request->scope.cpus, printer->request->scope.threads};
    for (size_t i = 0; i < interval->range_count; i++)
        ARRAY_PUSH(&printer->ranges, interval->ranges[i]);
    for (ThreadId id = 0;
         printer->request->kind == INTERVALS_BY_TIME && id < timeline->schedule->trace->threads.count; id++)
        if (interval->thread == id || interval->thread == NO_THREAD)
            scope_instr_ranges(timeline, &scope, id, &printer->ranges);
    return true;
}

static bool count_misses(Printer *printer) {
    Session *session = printer->session;
    const Timeline *timeline = session->timelines[0];
    table_add_miss_columns(&printer->table, offsetof(IntervalRow, misses));
    return intervals_stream(timeline, printer->request, add_ranges, printer, &session->task,
                            &session->error) &&
           (printer->misses = session_misses(session, 0, (MissRequest){.exact = &printer->ranges},
                                             &(Scope){timeline_whole(timeline)}));
}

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
    IntervalRow row =
        interval_row(printer->session->opened.trace, printer->request, printer->table.clock, interval);
    printer->ranges.count = 0;
    if (printer->misses)
        add_ranges(printer, interval);
    ARRAY_EACH (range, &printer->ranges) {
        const MissCounts counts = misses_between(printer->misses, *range);
        miss_counts_add(&row.misses, &counts);
    }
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
    if (options->cpus.count || options_count_misses(options))
        return FAIL_USAGE(&session->error, "%s needs a --schedule, since %s",
                          options->cpus.count ? "--cpus" : "--memory", why_not_recorded(trace));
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
    bool ok = !options_count_misses(options) || count_misses(&printer);
    if (ok && options->output_kind != OUTPUT_FOR_PEOPLE)
        printer.sheet = session_sheet(
            session, &printer.table,
            json_pack("{so}", "schedule", lanes_unknown ? json_null() : json_schedule(timeline->schedule)),
            "intervals");
    ok =
        ok && intervals_stream(timeline, &request, print_interval, &printer, &session->task, &session->error);
    if (printer.sheet) {
        sheet_close(printer.sheet);
    } else if (ok) {
        Page end = session_page(session);
        print_rows(&printer);
        session_print(session, &end);
    }
    table_free(&printer.table);
    misses_free(printer.misses);
    ARRAY_FREE(&printer.ranges);
    return ok;
}
