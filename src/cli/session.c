#include "cli/session.h"

#include "base/files.h"
#include "base/limits.h"
#include "cli/commands.h"
#include "cli/demos.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PIPE_COLUMNS = 100 };

void session_free(Session *session) {
    for (size_t i = 0; i < COUNT_OF(session->timelines); i++) {
        analysis_free(session->analyses[i]);
        timeline_free(session->timelines[i]);
    }
    causes_free(session->causes);
    code_free(session->code);
    trace_free(session->trace);
    free(session->cpus);
    free(session->threads);
    ARRAY_EACH (path, &session->paths)
        free((char *)path->path);
    ARRAY_FREE(&session->paths);
    free(session->cache_folder);
    options_free(&session->options);
    *session = (Session){0};
}

void session_say(Session *session, const char *format, ...) {
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    progress_stop(&session->progress);
    fputs("corelanes: ", stderr);
    text_write(stderr, message, false); /* names stay as they are, so that they can be copied */
    fputc('\n', stderr);
}

static void show_progress(Session *session) {
    progress_start(&session->progress, &session->task, session->options.ascii);
}

/* A misspelt command would otherwise be reported as a missing trace. */
static bool check_first_path(Session *session) {
    const Options *options = &session->options;
    Spelling spelling = {.word = options->paths.at[0].path};
    if (options->command_named || strchr(spelling.word, '/') || access(spelling.word, F_OK) == 0)
        return true;
    for (CommandId id = COMMAND_INFO; id < COMMAND_COUNT; id++)
        spelling_offer(&spelling, COMMANDS[id].name);
    return !spelling.nearest ||
           FAIL_USAGE(&session->error, "'%s' is neither a command nor a trace; did you mean '%s'?",
                      spelling.word, spelling.nearest);
}

bool session_source(Session *session, TraceSource *source) {
    Options *options = &session->options;
    const bool has_paths = options->paths.count && options->paths.at[0].workload == 0;
    if (has_paths && !check_first_path(session))
        return false;
    if (has_paths == option_given(options, OPTION_DEMO))
        return FAIL_USAGE(&session->error, has_paths ? "give a trace or --demo, not both"
                                                     : "no trace given; name one, or try corelanes " MAIN_DEMO
                                                       " (corelanes --help has more)");
    if (!has_paths) {
        ARRAY_PUSH(&options->paths, (TracePath){0});
        memmove(options->paths.at + 1, options->paths.at, (options->paths.count - 1) * sizeof(TracePath));
        options->paths.at[0] = (TracePath){FIRST_DEMO, 0};
    }
    ARRAY_EACH (path, &options->paths) {
        ARRAY_PUSH(&session->paths,
                   (TracePath){resolve_trace_path(path->path, &session->error), path->workload});
        if (!ARRAY_LAST(&session->paths)->path)
            return false;
    }
    if (!option_given(options, OPTION_NO_CACHE))
        session->cache_folder =
            options->cache_folder ? memory_format("%s", options->cache_folder) : cache_default_folder();
    *source = (TraceSource){session->paths.at, session->paths.count, session->cache_folder,
                            .any_runs = COMMANDS[options->command].ignores_times};
    return true;
}

bool session_load(Session *session) {
    const Options *options = &session->options;
    TraceSource source;
    if ((options->cpus && !(session->cpus = choose_cpus(options->cpus, &session->error))))
        return error_prefix(&session->error, "--cpus");
    if (!session_source(session, &source))
        return false;
    show_progress(session);
    session->trace = trace_load(&source, &session->task, &session->error);
    if (!session->trace)
        return false;
    session->damaged = session->trace->damaged;
    ARRAY_EACH (warning, &session->trace->warnings)
        session_say(session, "%s: %s", warning->damage ? "damaged" : "warning", warning->message);
    show_progress(session);
    if (options->threads &&
        !(session->threads = choose_threads(session->trace, options->threads, &session->error)))
        return error_prefix(&session->error, "--threads");
    return true;
}

CodeSource session_code_source(const Session *session) {
    return (CodeSource){session->cache_folder,
                        {session->options.binaries.at, session->options.binaries.count}};
}

bool session_code(Session *session, bool required) {
    if (session->code || (!required && why_no_code(session->trace)))
        return true;
    const CodeSource source = session_code_source(session);
    show_progress(session);
    session->code = code_load(session->trace, &source, &session->task, &session->error);
    for (size_t i = 0; session->code && required && i < session->code->warnings.count; i++)
        session_say(session, "warning: %s", session->code->warnings.at[i]);
    show_progress(session);
    return session->code != NULL;
}

bool session_causes(Session *session) {
    if (!session->causes && session_code(session, false))
        session->causes = causes_find(session->trace, session->code, &session->task, &session->error);
    return session->causes != NULL;
}

void session_say_missing(Session *session) {
    const Sync *sync = session->causes->sync;
    if (sync->no_forecast)
        session_say(session, "warning: %s", sync->no_forecast);
    ARRAY_EACH (missing, &sync->missing)
        session_say(session, "warning: %s", *missing);
}

static ScheduleSpec nth_spec(const Session *session, size_t nth, size_t count) {
    const size_t given = session->options.specs.count;
    if (given == 0 && nth == 1) {
        /* Without a recorded schedule the first is the standard one already. */
        ScheduleSpec spec = spec_of(&SYNTHETIC_SOURCE);
        spec.knobs.value[KNOB_CORES].count =
            why_not_recorded(session->trace) ? MIN(2 * default_core_count(session->trace), LIMIT_CPUS) : 0;
        return spec;
    }
    const ScheduleSource *first = given ? session->options.specs.at[0].source : NULL;
    if (given == 1 && count == 2 && first && first->in_trace)
        return nth == 0 ? session->options.specs.at[0] : spec_of(&SYNTHETIC_SOURCE);
    return nth + given < count ? spec_of(NULL) : session->options.specs.at[nth + given - count];
}

static bool set_scopes(Session *session) {
    const Options *options = &session->options;
    size_t refused = 0;
    for (size_t i = 0; i < session->excerpt_count; i++) {
        Excerpt *excerpt = &session->excerpts[i];
        const Schedule *schedule = excerpt->timeline->schedule;
        excerpt->scope = (Scope){.cpus = session->cpus, .threads = session->threads};
        const TimeBase base = time_base_of(excerpt->timeline);
        if (!choose_range(options->from[i], options->to[i], &base, &excerpt->scope.range, &session->error)) {
            /* A shared axis takes the range of either. */
            if (++refused == session->excerpt_count || !options->arrangement.shared_axis)
                return session->excerpt_count > 1 && error_prefix(&session->error, schedule->name);
            excerpt->scope.range = (Range){0};
            session->error = (Error){0};
        }
    }
    return excerpts_have_lanes(session->excerpts, session->excerpt_count) ||
           FAIL_USAGE(&session->error, "--cpus: the schedule has none of the CPUs %s", options->cpus);
}

bool session_schedule(Session *session, size_t count) {
    if (!session->trace && !session_load(session))
        return false;
    for (size_t i = 0; i < count; i++) {
        ScheduleSpec spec = nth_spec(session, i, count);
        if (spec_needs_sync(&spec) && !session_causes(session))
            return false;
        spec.sync = session->causes ? session->causes->sync : NULL;
        if (!spec.source && why_not_recorded(session->trace))
            session_say(session, "%s, so this is a synthetic schedule with cores=%u",
                        why_not_recorded(session->trace), default_core_count(session->trace));
        show_progress(session);
        session->excerpts[i].timeline = session->timelines[i] =
            timeline_build(session->trace, &spec, &session->task, &session->error);
        if (!session->timelines[i])
            return false;
        const Schedule *schedule = session->timelines[i]->schedule;
        ARRAY_EACH (warning, &schedule->warnings)
            session_say(session, "warning: %s", *warning);
        if (schedule_is_partial(schedule))
            session_say(session, "warning: %s is a partial schedule, with %s of %s instructions",
                        schedule->name, format_count(schedule->instrs).text,
                        format_count(session->trace->total.instrs).text);
    }
    session->excerpt_count = count;
    show_progress(session);
    return set_scopes(session);
}

bool session_analyse(Session *session, bool in_full) {
    if (in_full && !session_causes(session))
        return false;
    for (size_t i = 0; i < session->excerpt_count; i++) {
        const Excerpt *excerpt = &session->excerpts[i];
        session->analyses[i] = in_full ? analysis_in_full(excerpt->timeline, &excerpt->scope, session->causes,
                                                          &session->task, &session->error)
                                       : analysis_new(excerpt->timeline, &excerpt->scope, false,
                                                      &session->task, &session->error);
        if (!session->analyses[i])
            return false;
    }
    return true;
}

Theme session_theme(const Session *session) {
    const Options *options = &session->options;
    const char *no_color = getenv("NO_COLOR"), *terminal = getenv("TERM"), *palette = getenv("COLORFGBG");
    const bool automatic =
        isatty(STDOUT_FILENO) && !(no_color && *no_color) && terminal && strcmp(terminal, "dumb") != 0;
    const bool colours = options->color == COLOR_ALWAYS || (options->color == COLOR_AUTO && automatic);
    const bool says_light =
        palette && isatty(STDOUT_FILENO) && (text_ends_with(palette, ";15") || text_ends_with(palette, ";7"));
    return (Theme){colours ? COLOURS_256 : COLOURS_NONE,
                   option_given(options, OPTION_THEME) ? options->light : says_light, options->ascii};
}

int session_width(const Session *session) {
    struct winsize size;
    if (session->options.width)
        return session->options.width;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : PIPE_COLUMNS;
}

Page session_page(const Session *session) {
    return page_new(session_theme(session), session_width(session));
}

void session_print(Session *session, Page *page) {
    progress_stop(&session->progress);
    grid_write(page, stdout);
    grid_free(page);
}

void session_begin_rows(Session *session) {
    if (isatty(STDOUT_FILENO))
        progress_stop(&session->progress);
}

Sheet *session_sheet(Session *session, const char *const *names, size_t count, json_t *head,
                     const char *list_key) {
    session_begin_rows(session);
    return sheet_open(stdout, session->options.output_kind == OUTPUT_JSON ? SHEET_JSON : SHEET_CSV, names,
                      count, head, list_key);
}

void session_append_opening(const Session *session, Text *command) {
    ARRAY_EACH (path, &session->options.paths) {
        text_append(command, "%s", path->workload ? " --workload" : "");
        text_append_argument(command, path->path);
    }
    ARRAY_EACH (folder, &session->options.binaries)
        text_append_option(command, "--binaries", *folder);
}
