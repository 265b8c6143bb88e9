#include "cli/commands.h"

#include "view/reports/interval_rows.h"

#include <math.h>

static const char *const NAMES[] = {"tid",           "interval", "start",      "end",       "unit",
                                    "instructions",  "loads",    "stores",     "syscalls",  "idle_percent",
                                    "stall_percent", "switches", "migrations", "estimated", "start_time",
                                    "end_time",      "time_unit"};

typedef struct {
    Session *session;
    const IntervalRequest *request;
    Clock clock;
    Sheet *sheet; /* NULL: lines for people */
    Text line;
} Printer;

static void add_to_sheet(const Printer *printer, const Interval *interval) {
    Sheet *sheet = printer->sheet;
    const LaneUse *use = &interval->use;
    sheet_text(sheet,
               interval->thread == NO_THREAD
                   ? "all"
                   : thread_tid_text(&printer->session->opened.trace->threads.at[interval->thread]).text);
    sheet_integer(sheet, (int64_t)interval->number);
    sheet_integer(sheet, interval->extent.start);
    sheet_integer(sheet, interval->extent.end);
    sheet_text(sheet,
               printer->request->kind == INTERVALS_BY_INSTRS ? "instruction" : clock_unit(printer->clock));
    sheet_integer(sheet, (int64_t)interval->counts.instrs);
    sheet_integer(sheet, (int64_t)interval->counts.loads);
    sheet_integer(sheet, (int64_t)interval->counts.stores);
    sheet_integer(sheet, (int64_t)interval->syscalls);
    sheet_number(sheet, use->span ? percent_of((double)use->idle, (double)use->span) : NAN);
    sheet_number(sheet, use->span ? percent_of((double)use->sums.stall, (double)use->span) : NAN);
    sheet_number(sheet, interval->has_use ? (double)use->sums.switches : NAN);
    sheet_number(sheet, interval->has_use ? (double)use->sums.arrivals : NAN);
    sheet_integer(sheet, interval->estimated);
    sheet_integer(sheet, interval->time.start);
    sheet_integer(sheet, interval->time.end);
    sheet_text(sheet, clock_unit(printer->clock));
}

static void print_line(Printer *printer, const Interval *interval) {
    printer->line.count = 0;
    interval_row(&printer->line, printer->session->opened.trace, printer->request, printer->clock, interval);
    text_write(stdout, printer->line.at, printer->session->options.ascii);
    putchar('\n');
}

static bool print_interval(void *context, const Interval *interval) {
    Printer *printer = context;
    if (printer->sheet) {
        add_to_sheet(printer, interval);
        return !ferror(stdout);
    }
    if (printer->line.count == 0) {
        session_begin_rows(printer->session);
        print_line(printer, NULL);
    }
    print_line(printer, interval);
    return !ferror(stdout);
}

/* Without --schedule, intervals follow the trace's own timestamps, which even a trace with unknown CPUs
 * has. The schedule that is built for it then plays no part. */
static bool follow_timestamps_alone(Session *session, IntervalRequest *request) {
    Options *options = &session->options;
    const Trace *trace = session->opened.trace;
    if (options->cpus)
        return FAIL_USAGE(&session->error, "--cpus needs a --schedule, since %s", why_not_recorded(trace));
    const TimeBase base = {trace, {false, NS_PER_US}, trace->duration_us * NS_PER_US};
    if (!choose_range(options->from[0], options->to[0], &base, &request->scope.range, &session->error))
        return false;
    request->scope.range.end = options->to[0].kind == MOMENT_UNSET ? INT64_MAX : request->scope.range.end;
    request->scope.threads = session->threads;
    request->by_timestamps = true;
    options->from[0] = options->to[0] = (Moment){0};
    ARRAY_PUSH(&options->specs, spec_of(&SYNTHETIC_SOURCE));
    return session_schedule(session, 1);
}

bool run_intervals(Session *session) {
    const Options *options = &session->options;
    if (!options->microseconds == !options->instr_count)
        return FAIL_USAGE(&session->error, "intervals needs one of --microseconds N and --instr-count N");
    IntervalRequest request = {
        .kind = options->microseconds ? INTERVALS_BY_TIME : INTERVALS_BY_INSTRS,
        .size = options->microseconds + options->instr_count,
        .per_thread = option_given(options, OPTION_PER_THREAD),
    };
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
        session, &request, lanes_unknown ? (Clock){false, NS_PER_US} : timeline->schedule->clock, NULL, {0}};
    if (options->output_kind != OUTPUT_FOR_PEOPLE)
        printer.sheet = session_sheet(
            session, NAMES, COUNT_OF(NAMES),
            json_pack("{so}", "schedule", lanes_unknown ? json_null() : json_schedule(timeline->schedule)),
            "intervals");
    const bool ok =
        intervals_stream(timeline, &request, print_interval, &printer, &session->task, &session->error);
    if (printer.sheet)
        sheet_close(printer.sheet);
    ARRAY_FREE(&printer.line);
    return ok;
}
