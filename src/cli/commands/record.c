#include "cli/commands.h"

#include "cli/status_line.h"
#include "record/record.h"
#include "view/reports/reports.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    Session *session;
    bool is_shown;
    double shown_seconds;
} Watcher;

static void show(void *context, uint64_t bytes, double seconds) {
    const double first_seconds = 0.5, pause_seconds = 0.2;
    Watcher *watcher = context;
    if (seconds < first_seconds || seconds < watcher->shown_seconds + pause_seconds)
        return;
    watcher->shown_seconds = seconds;
    status_line_show(&watcher->is_shown, format_word(" Recording: %s in %.0f s. Ctrl-C stops, and keeps it",
                                                     format_bytes((double)bytes).text, seconds)
                                             .text);
}

static void tell(void *context, const char *message) {
    session_say(((Watcher *)context)->session, "%s", message);
}

/* Standard output is the program's. */
static bool print_verdict(Session *session) {
    if (!session_load(session) || !session_need(session, BIT(ANALYSIS_TIMING)))
        return false;
    Text verdict = {0};
    describe_verdict(opened_causes(&session->opened), &verdict);
    session_say(session, "%s", text_string(&verdict));
    ARRAY_FREE(&verdict);
    return true;
}

bool run_record(Session *session) {
    Options *options = &session->options;
    RecordRequest *request = &options->recording;
    request->folder = options->request.path;
    options->request.path = NULL;
    if (request->program.count == 0)
        return FAIL_USAGE(&session->error, "name the program, as in: corelanes record -- xz -T4 -k FILE");
    if (request->untraced_instrs && !request->traced_instrs)
        return FAIL_USAGE(&session->error, "--every needs --length, which says how long each window is");

    Watcher watcher = {session};
    Recording recording = {0};
    const bool recorded =
        record_program(request, (RecordListener){&watcher, show, tell}, &recording, &session->error);
    status_line_hide(&watcher.is_shown);
    session->program_status = recording.status;
    bool ok = recorded;
    if (recorded) {
        Text command = {0};
        text_append_argument(&command, recording.folder);
        session_say(session, "recorded %s; open it again with: corelanes%s",
                    format_bytes((double)recording.bytes).text, command.at);
        ARRAY_FREE(&command);
        ARRAY_PUSH(&options->paths, (TracePath){recording.folder});
        ok = has_terminal() ? run_browse(session) : print_verdict(session);
        session->damaged = false; /* it has been said, and the status is the program's */
    }
    free(recording.folder);
    return ok;
}
