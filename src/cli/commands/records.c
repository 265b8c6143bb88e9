#include "cli/commands.h"

#include "cli/json_parts.h"
#include "view/reports/record_rows.h"

#include <inttypes.h>

enum { STANDARD_COUNT = 100 };

typedef struct {
    Session *session;
    Sheet *sheet; /* NULL: lines for people */
    Namer *namer;
    Text line;
} Printer;

static bool print_record(void *context, const ListingLine *line) {
    Printer *printer = context;
    const InstructionWords words = words_of_line(printer->namer, line);
    if (printer->sheet) {
        sheet_add(printer->sheet, &(RecordRow){*line, words, line->kind == LINE_MARKER ? line->detail : ""});
    } else {
        if (printer->line.count == 0)
            session_begin_rows(printer->session);
        printer->line.count = 0;
        record_row(&printer->line, line, words);
        text_write(stdout, printer->line.at, printer->session->options.ascii);
        putchar('\n');
    }
    return !ferror(stdout);
}

static ThreadId choose_thread(Session *session) {
    const Trace *trace = session->opened.trace;
    if (session->options.thread)
        return trace_find_thread(trace, session->options.thread, &session->error);
    if (trace->threads.count == 1)
        return 0;
    error_set(&session->error, ERROR_USAGE,
              "records needs --thread, such as --thread %s; corelanes info lists them",
              thread_tid_text(trace->threads.at).text);
    return NO_THREAD;
}

bool run_records(Session *session) {

    const Options *options = &session->options;
    const ThreadId id = session_load(session) && trace_has_records(session->opened.trace, &session->error)
                            ? choose_thread(session)
                            : NO_THREAD;
    if (id == NO_THREAD)
        return false;
    const Thread *thread = &session->opened.trace->threads.at[id];
    const uint64_t from = options->from_instr - (options->from_instr > 0);
    if (from > 0 && from >= thread_instrs(thread))
        return FAIL_USAGE(&session->error, "--from-instr: thread %s has only %s",
                          thread_tid_text(thread).text,
                          format_plural(thread_instrs(thread), "instruction").text);

    const uint64_t to = from + (options->count ? options->count : STANDARD_COUNT);
    Programs *programs = programs_new(session->opened.trace, session->opened.source.trace.binaries);
    Printer printer = {session, .namer = namer_new(session->opened.trace, programs, id)};
    bool ok = namer_check(printer.namer, from, to, &session->task, &session->error);
    Messages warnings = {0};
    if (program_module_count(program_of(programs, id)))
        programs_explain(programs, &warnings);
    session_warn_all(session, &warnings);
    Table table = table_new(&RECORD_TABLE, (Clock){0});
    const ThreadIdentity identity = thread_identity(thread);
    if (ok && options->output_kind != OUTPUT_FOR_PEOPLE)
        printer.sheet = session_sheet(session, &table, json_object_of(&IDENTITY_TABLE, &identity), "records");
    ok = ok && list_records(session->opened.trace, id, from, to, print_record, &printer, &session->task,
                            &session->error);
    if (printer.sheet)
        sheet_close(printer.sheet);
    table_free(&table);
    ARRAY_FREE(&printer.line);
    messages_free(&warnings);
    namer_free(printer.namer);
    programs_free(programs);
    return ok;
}
