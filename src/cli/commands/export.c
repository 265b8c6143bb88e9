#include "cli/commands.h"

#include <string.h>
#include <unistd.h>

bool choose_format(Session *session, ExportRequest *request) {
    const Options *options = &session->options;
    if (!options->format && !options->output)
        return FAIL_USAGE(
            &session->error,
            "export needs --format, or an --output whose ending names one; see corelanes export --help");
    request->format = options->format ? options->format : format_from_path(options->output, &session->error);
    if (request->format && request->format->binary && !options->output && isatty(STDOUT_FILENO))
        return FAIL_USAGE(&session->error, "%s is not text; name a file with --output",
                          request->format->name);
    return request->format != NULL;
}

static bool check_arrangement(Session *session, const ExportRequest *request) {
    for (OptionId id = OPTION_SORT; id <= OPTION_SHARED_AXIS; id++)
        if (option_given(&session->options, id) &&
            !(id == OPTION_DENSE ? request->format->in_cells : request->format->is_picture))
            return FAIL_USAGE(&session->error, "--%s does not apply to %s", OPTIONS[id].name,
                              request->format->name);
    for (OptionId id = OPTION_HEIGHT; id <= OPTION_LEGEND; id++)
        if (option_given(&session->options, id) && !request->format->for_paper)
            return FAIL_USAGE(&session->error, "--%s is for figures, and does not apply to %s",
                              OPTIONS[id].name, request->format->name);
    if ((request->format == &CSV_FORMAT || request->format == &JSON_FORMAT) &&
        request->picture > PICTURE_COMPARE)
        return FAIL_USAGE(
            &session->error,
            "export writes slices as %s, whatever the view; for a table, give --%s to a command such as locks, functions or stats",
            request->format->name, request->format->name);
    if (changes_any(&session->options.changes) &&
        !(request->format->is_picture ? request->picture == PICTURE_FORECAST : request->format->for_paper))
        return FAIL_USAGE(&session->error,
                          "a what-if changes only the forecast; export --view forecast, or a report");
    return true;
}

static bool check_cut(Session *session, const ExportRequest *request) {
    const Options *options = &session->options;
    const ExportFormat *format = request->format;
    const bool charts_intervals = format->is_picture && request->picture == PICTURE_INTERVALS;
    const struct {
        OptionId id;
        bool applies;
    } uses[] = {
        {OPTION_REGION, format->cuts},         {OPTION_WARMUP, format->cuts},
        {OPTION_PER_CORE, format->compresses}, {OPTION_CACHE, format == &STL_FORMAT},
        {OPTION_ANONYMOUS, format->keeps_all}, {OPTION_MICROSECONDS, charts_intervals},
        {OPTION_PER_THREAD, charts_intervals}, {OPTION_INSTR_COUNT, charts_intervals || format->cuts}};
    for (size_t i = 0; i < COUNT_OF(uses); i++)
        if (option_given(options, uses[i].id) && !uses[i].applies)
            return FAIL_USAGE(&session->error, "--%s does not apply to %s%s", OPTIONS[uses[i].id].name,
                              format->name, format->is_picture ? " of this view" : "");
    if (options->microseconds && options->instr_count)
        return FAIL_USAGE(&session->error, "choose one of --microseconds and --instr-count");
    return !format->cuts || !options->cut.region == !options->instr_count ||
           FAIL_USAGE(&session->error,
                      "--region and --instr-count go together, as corelanes regions gives them");
}

bool write_export(Session *session, ExportRequest *request) {
    const Options *options = &session->options;
    request->code = session->opened.code;
    request->causes = session->opened.causes;
    request->changes = options->changes;
    request->style = options->style;
    request->width = options->width;
    request->theme = session_theme(session);
    request->path = options->output;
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

static bool choose_picture(Session *session, ExportRequest *request) {
    const Options *options = &session->options;
    const bool keeps_all = request->format->keeps_all;
    const bool reports_both =
        options->against.count && request->format->for_paper && !request->format->is_picture;
    const bool comparing =
        !keeps_all && (options->specs.count == 2 || options->picture == PICTURE_COMPARE || reports_both);
    request->excerpt_count = comparing ? 2 : 1;
    request->picture = comparing ? PICTURE_COMPARE : options->picture;
    if (!keeps_all && options->specs.count > 2)
        return FAIL_USAGE(&session->error, "export takes at most 2 --schedule, except for a bundle");
    if (comparing && option_given(options, OPTION_VIEW) && options->picture != PICTURE_COMPARE)
        return FAIL_USAGE(&session->error, "two schedules need --view compare");
    return !options->against.count || comparing || request->picture == PICTURE_CODE || keeps_all ||
           FAIL_USAGE(&session->error,
                      "--against needs --view compare or --view code; the other views show one trace");
}

/* Each is built once, so that a bundle keeps none that would not open. */
static bool name_schedules(Session *session, Messages *names) {
    const CodeSource source = session_code_source(session);
    ARRAY_EACH (spec, &session->options.specs) {
        Timeline *timeline =
            opened_schedule(&session->opened, spec, &source, &session->task, &session->error);
        if (!timeline)
            return false;
        ARRAY_PUSH(names, memory_format("%s", timeline->schedule->name));
        timeline_free(timeline);
    }
    return true;
}

/* Adds what the user has put beside the trace, and how they opened it. */
static bool write_with_additions(Session *session, ExportRequest plain) {
    ExportRequest *request = &plain;
    const Options *options = &session->options;
    Messages warnings = {0}, kept = {0};
    Text opening = {0}, later_opening = {0}, choices = {0};
    bool *pins[ROWS_KIND_COUNT] = {0};
    Notes notes = request->format->has_notes ? opened_notes(&session->opened, &warnings) : (Notes){0};
    Notes later_notes = request->format->has_notes && request->difference
                            ? opened_notes(&session->against, &warnings)
                            : (Notes){0};
    ARRAY_EACH (path, &options->against)
        text_append_argument(&later_opening, path->path);
    ARRAY_EACH (folder, &options->binaries)
        text_append_option(&later_opening, "--binaries", *folder);
    ARRAY_EACH (warning, &warnings)
        session_say(session, "warning: %s", *warning);
    session_append_opening(session, &opening);
    if (options->cpus)
        text_append_option(&choices, "--cpus", options->cpus);
    if (options->threads)
        text_append_option(&choices, "--threads", options->threads);
    bool ok = choose_pins(session->opened.trace, options->pins, pins, &session->error) &&
              (!request->format->keeps_all || name_schedules(session, &kept));
    memcpy((void *)request->arrangement.pins, (void *)pins, sizeof pins);
    request->notes = &notes;
    request->opening = opening.at;
    request->later_notes = &later_notes;
    request->later_opening = later_opening.at;
    request->choices = choices.at;
    request->kept = (const char *const *)kept.at;
    request->kept_count = kept.count;
    request->bundled = &session->opened.kept;
    ok = ok && write_export(session, request);
    free(pins[ROWS_LANES]);
    free(pins[ROWS_THREADS]);
    notes_free(&notes);
    notes_free(&later_notes);
    ARRAY_FREE(&later_opening);
    messages_free(&warnings);
    messages_free(&kept);
    ARRAY_FREE(&opening);
    ARRAY_FREE(&choices);
    return ok;
}

bool run_export(Session *session) {
    const Options *options = &session->options;
    ExportRequest request = {
        .arrangement = options->arrangement,
        .cut = {options->cut.region, options->instr_count, options->cut.warmup_instrs},
        .per_core = option_given(options, OPTION_PER_CORE),
        .anonymous = option_given(options, OPTION_ANONYMOUS),
        .cache = options->cache,
        .intervals = {options->instr_count ? INTERVALS_BY_INSTRS : INTERVALS_BY_TIME,
                      options->microseconds + options->instr_count, option_given(options, OPTION_PER_THREAD)},
    };
    if (!choose_format(session, &request) || !choose_picture(session, &request) ||
        !check_arrangement(session, &request) || !check_cut(session, &request) ||
        !session_schedule(session, request.excerpt_count) ||
        !choose_followed(session->opened.trace, options->follow, &request.arrangement.followed,
                         &session->error))
        return false;
    if (export_wants_code(&request) && !session_code(session, export_needs_code(&request)))
        return false;
    memcpy(request.excerpts, session->excerpts, sizeof request.excerpts);
    request.difference = session->difference;
    return (!export_wants_causes(&request) || session_causes(session)) &&
           write_with_additions(session, request);
}
