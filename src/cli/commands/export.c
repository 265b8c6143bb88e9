#include "cli/commands.h"

#include "export/pictures.h"

#include <string.h>
#include <unistd.h>

bool choose_format(Session *session) {
    ExportRequest *request = &session->options.request;
    if (!request->format && !request->path)
        return FAIL_USAGE(
            &session->error,
            "export needs --format, or an --output whose ending names one; see corelanes export --help");
    request->format = request->format ? request->format : format_from_path(request->path, &session->error);
    if (request->format && request->format->binary && !request->path && isatty(STDOUT_FILENO))
        return FAIL_USAGE(&session->error, "%s is not text; name a file with --output",
                          request->format->name);
    return request->format != NULL;
}

bool check_request_options(Session *session) {
    const ExportRequest *request = &session->options.request;
    const ExportFormat *format = request->format;
    const Word what = format->takes & TAKES_VIEW
                          ? format_word("the %s view as %s", PICTURES[request->picture].word, format->name)
                          : format_word("%s", format->name);
    return options_all_act(&session->options, request_takes(request), what.text, &session->error);
}

static bool check_options(Session *session) {
    const Options *options = &session->options;
    const ExportRequest *request = &options->request;
    const Settings takes = request_takes(request);
    if ((request->format == &CSV_FORMAT || request->format == &JSON_FORMAT) &&
        request->picture > PICTURE_COMPARE)
        return FAIL_USAGE(
            &session->error,
            "export writes slices as %s, whatever the view; for a table, give --%s to a command such as locks, functions or stats",
            request->format->name, request->format->name);
    if (changes_any(&request->changes) && !(takes & TAKES_WHAT_IF))
        return FAIL_USAGE(&session->error,
                          "a what-if changes only the forecast; export --view forecast, or a report");
    if (options->against.count && !(takes & TAKES_TWO_TRACES))
        return FAIL_USAGE(
            &session->error,
            takes & TAKES_VIEW
                ? "--against needs --view compare or --view code; the other views show one trace"
                : "a %s file is of one trace, not two",
            request->format->name);
    if (options->specs.count && !options->specs.at[0].source->in_trace && !(takes & TAKES_SCHEDULE))
        return FAIL_USAGE(&session->error,
                          "--schedule does not apply to the %s view, which is about the whole trace",
                          PICTURES[request->picture].word);
    if (!check_request_options(session))
        return false;
    if (options->microseconds && options->instr_count)
        return FAIL_USAGE(&session->error, "choose one of --microseconds and --instr-count");
    return !(takes & TAKES_ROI) || !request->roi.region == !options->instr_count ||
           FAIL_USAGE(&session->error,
                      "--region and --instr-count go together, as corelanes regions gives them");
}

bool write_export(Session *session) {
    const Options *options = &session->options;
    ExportRequest *request = &session->options.request;
    request->opened = session->opened;
    request->against = session->against;
    request->difference = session->difference;
    request->theme = session_theme(session);
    /* A file's bytes do not follow the terminal that it was made in. Figures are for paper. */
    if (!option_given(options, OPTION_THEME) && options->command != COMMAND_BROWSE)
        request->theme.light = request->format->for_paper;
    if (!request->path && !request->format->fills_folder)
        session_begin_rows(session);

    Text note = {0};
    const bool ok = export_run(request, &note, &session->task, &session->error);
    progress_stop(&session->progress);
    FILE *out = request->path && strcmp(request->path, "/dev/stdout") != 0 ? stdout : stderr;
    for (char *rest = note.at, *line; ok && (line = strsep(&rest, "\n")) && *line;) {
        text_write(out, line, false);
        fputc('\n', out);
    }
    ARRAY_FREE(&note);
    return ok;
}

static bool choose_picture(Session *session) {
    const Options *options = &session->options;
    ExportRequest *request = &session->options.request;
    const ExportFormat *format = request->format;
    const bool reports_both = options->against.count && !(format->takes & TAKES_VIEW);
    const bool comparing = !format->keeps_all &&
                           (options->specs.count == 2 || request->picture == PICTURE_COMPARE || reports_both);
    if (!format->keeps_all && options->specs.count > 2)
        return FAIL_USAGE(&session->error, "export takes at most 2 --schedule, except for a bundle");
    if (comparing && option_given(options, OPTION_VIEW) && request->picture != PICTURE_COMPARE)
        return FAIL_USAGE(&session->error, "two schedules need --view compare");
    request->excerpt_count = comparing ? 2 : 1;
    request->picture = comparing ? PICTURE_COMPARE : request->picture;
    return true;
}

/* Each is built once, so that a bundle keeps none that would not open. */
static bool name_schedules(Session *session, Messages *names) {
    ARRAY_EACH (spec, &session->options.specs) {
        Timeline *timeline = opened_schedule(&session->opened, spec, &session->task, &session->error);
        if (!timeline)
            return false;
        ARRAY_PUSH(names, memory_format("%s", timeline->schedule->name));
        timeline_free(timeline);
    }
    return true;
}

static void read_notes(Session *session) {
    Messages warnings = {0};
    opened_read_notes(&session->opened, &warnings);
    if (session->against.trace)
        opened_read_notes(&session->against, &warnings);
    session_warn_all(session, &warnings);
    messages_free(&warnings);
}

bool run_export(Session *session) {
    ExportRequest *request = &session->options.request;
    if (!choose_format(session) || !choose_picture(session) || !check_options(session))
        return false;
    request->counts_misses = options_count_misses(&session->options) && request->format->takes & TAKES_MISSES;
    if (!session_schedule(session, request->excerpt_count))
        return false;
    request->opened = session->opened;
    if (!check_options(session) /* again, since a bundle takes fewer */ ||
        !choose_followed(session->opened.trace, session->options.follow, &request->arrangement.followed,
                         &session->error) ||
        !session_need(session, request_uses(request)))
        return false;
    memcpy(request->excerpts, session->excerpts, sizeof request->excerpts);
    if (request->format->has_notes)
        read_notes(session);

    bool *pins[ROWS_KIND_COUNT] = {0};
    bool ok = choose_pins(session->opened.trace, request->pins, pins, &session->error) &&
              (!request->format->keeps_all || name_schedules(session, &request->kept));
    memcpy((void *)request->arrangement.pins, (void *)pins, sizeof pins);
    ok = ok && write_export(session);
    free(pins[ROWS_LANES]);
    free(pins[ROWS_THREADS]);
    messages_free(&request->kept);
    return ok;
}
