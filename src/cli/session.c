#include "cli/session.h"

#include "base/files.h"
#include "base/limits.h"
#include "cli/commands.h"
#include "cli/demos.h"
#include "cli/json_parts.h"
#include "model/timeline/explain.h"

#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { PIPE_COLUMNS = 100 };

void session_free(Session *session) {
    for (size_t i = 0; i < COUNT_OF(session->timelines); i++) {
        summary_free(session->summaries[i]);
        timeline_free(session->timelines[i]);
    }
    difference_free(session->difference);
    opened_free(&session->opened);
    opened_free(&session->against);
    free(session->partners);
    free(session->cpus);
    free(session->threads);
    ARRAY_EACH (path, &session->paths)
        free((char *)path->path);
    ARRAY_FREE(&session->paths);
    free(session->cache_folder);
    messages_free(&session->caveats);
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

void session_warn(Session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (messages_add(&session->caveats, memory_format_list(format, arguments)))
        session_say(session, "warning: %s", *ARRAY_LAST(&session->caveats));
    va_end(arguments);
}

void session_warn_all(Session *session, const Messages *caveats) {
    ARRAY_EACH (caveat, caveats)
        session_warn(session, "%s", *caveat);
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

static bool add_path(Session *session, TracePath path) {
    ARRAY_PUSH(&session->paths, (TracePath){resolve_trace_path(path.path, &session->error), path.workload});
    return ARRAY_LAST(&session->paths)->path != NULL;
}

bool session_sources(Session *session, Source sources[SIDES]) {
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
        options->paths.at[0] = (TracePath){MAIN_DEMO, 0};
    }
    const size_t count = options->paths.count;
    for (size_t i = 0; i < count + options->against.count; i++)
        if (!add_path(session, i < count ? options->paths.at[i] : options->against.at[i - count]))
            return false;
    if (!option_given(options, OPTION_NO_CACHE))
        session->cache_folder =
            options->cache_folder ? memory_format("%s", options->cache_folder) : cache_default_folder();
    const SearchFolders binaries = {options->binaries.at, options->binaries.count};
    sources[BEFORE] = (Source){{session->paths.at, count, session->cache_folder,
                                .any_runs = COMMANDS[options->command].ignores_times, .binaries = binaries},
                               options->paths.at,
                               options->machine};
    sources[AFTER] = (Source){
        {session->paths.at + count, options->against.count, session->cache_folder, .binaries = binaries},
        options->against.at,
        options->machine};
    return true;
}

static bool load(Session *session, Opened *opened, const Source *source) {
    show_progress(session);
    if (!opened_load(opened, source, &session->task, &session->error))
        return false;
    session->damaged |= opened->trace->damaged;
    ARRAY_EACH (warning, &opened->trace->warnings) {
        ARRAY_PUSH(&session->caveats, memory_format("%s", warning->message));
        session_say(session, "%s: %s", warning->damage ? "damaged" : "warning", warning->message);
    }
    return session_need(session, 0);
}

static bool find_difference(Session *session) {
    if (!session_need(session, BIT(ANALYSIS_TIMING)))
        return false;
    session->difference = difference_new(opened_causes(&session->opened), opened_causes(&session->against),
                                         session->against.trace);
    session->partners = partners_of(session->difference, BEFORE, session->threads);
    session_warn_all(session, &session->difference->caveats);
    return true;
}

bool session_load(Session *session) {
    const Options *options = &session->options;
    Source sources[SIDES];
    if (options->cpus.count && !(session->cpus = choose_cpus(options->cpus.at, &session->error)))
        return error_prefix(&session->error, "--cpus");
    if (!session_sources(session, sources) || !load(session, &session->opened, &sources[BEFORE]))
        return false;
    if (options->threads.count &&
        !(session->threads = choose_threads(session->opened.trace, options->threads.at, &session->error)))
        return error_prefix(&session->error, "--threads");
    return !options->against.count ||
           (load(session, &session->against, &sources[AFTER]) && find_difference(session));
}

bool session_need(Session *session, AnalysisSet wanted) {
    Opened *const sides[SIDES] = {&session->opened, &session->against};
    Messages caveats = {0};
    bool ok = true;
    show_progress(session);
    for (int side = BEFORE; ok && side < SIDES && sides[side]->trace; side++) {
        ok = opened_need(sides[side], wanted, &session->task, &session->error);
        opened_caveats(sides[side], wanted, &caveats);
    }
    session_warn_all(session, &caveats);
    messages_free(&caveats);
    show_progress(session);
    return ok;
}

bool session_require_code(Session *session) {
    const char *obstacle = why_no_code(session->opened.trace);
    return obstacle ? FAIL(&session->error, "%s", obstacle) : session_need(session, BIT(ANALYSIS_CODE));
}

static ScheduleSpec nth_spec(const Session *session, size_t nth, size_t count) {
    const size_t given = session->options.specs.count;
    if (session->difference)
        return spec_for_both(session->difference, given ? session->options.specs.at[0] : spec_of(NULL));
    if (given == 0 && nth == 1) {
        /* Without a recorded schedule the first is the standard one already. */
        ScheduleSpec spec = spec_of(&SYNTHETIC_SOURCE);
        spec.knobs.value[KNOB_CORES].count =
            why_not_recorded(session->opened.trace)
                ? MIN(2 * default_core_count(session->opened.trace), LIMIT_CPUS)
                : 0;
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
    if (session->excerpt_count == 1 &&
        !(moment_equal(options->from[0], options->from[1]) && moment_equal(options->to[0], options->to[1])))
        return FAIL_USAGE(&session->error, "two times, as in --to A,B, are for comparing two schedules");
    for (size_t i = 0; i < session->excerpt_count; i++) {
        Excerpt *excerpt = &session->excerpts[i];
        const Schedule *schedule = excerpt->timeline->schedule;
        excerpt->scope = (Scope){.cpus = session->cpus,
                                 .threads = schedule->trace == session->opened.trace ? session->threads
                                                                                     : session->partners};
        const TimeBase base = time_base_of(excerpt->timeline);
        if (!choose_range(options->from[i], options->to[i], &base, &excerpt->scope.range, &session->error)) {
            /* A shared axis takes the range of either. */
            if (++refused == session->excerpt_count || !options->request.arrangement.shared_axis)
                return session->excerpt_count > 1 && error_prefix(&session->error, schedule->name);
            excerpt->scope.range = (Range){0};
            session->error = (Error){0};
        }
    }
    return excerpts_have_lanes(session->excerpts, session->excerpt_count) ||
           FAIL_USAGE(&session->error, "--cpus: the schedule has none of the CPUs %s", options->cpus.at);
}

static Timeline *build_timeline(Session *session, Opened *opened, const ScheduleSpec *spec) {
    const Trace *trace = opened->trace;
    if (why_not_recorded(trace) && (!spec->source || (session->difference && !session->options.specs.count)))
        session_say(session, "%s, so this is a synthetic schedule with cores=%u", why_not_recorded(trace),
                    default_core_count(session->opened.trace));
    show_progress(session);
    Timeline *timeline = opened_schedule(opened, spec, &session->task, &session->error);
    if (!timeline)
        return NULL;
    Messages caveats = {0};
    schedule_caveats(timeline->schedule, &caveats);
    opened_caveats(opened, timeline->schedule->sync ? BIT(ANALYSIS_SYNC) : 0, &caveats);
    session_warn_all(session, &caveats);
    messages_free(&caveats);
    return timeline;
}

bool session_schedule(Session *session, size_t count) {
    if (!session->opened.trace && !session_load(session))
        return false;
    for (size_t i = 0; i < count; i++) {
        const ScheduleSpec spec = nth_spec(session, i, count);
        Opened *opened = session->difference && i == AFTER ? &session->against : &session->opened;
        session->excerpts[i].timeline = session->timelines[i] = build_timeline(session, opened, &spec);
        if (!session->timelines[i])
            return session->difference && error_prefix(&session->error, opened->trace->name);
    }
    session->excerpt_count = count;
    show_progress(session);
    return set_scopes(session);
}

Misses *session_misses(Session *session, size_t nth, MissRequest request, const Scope *scope) {
    if (request.in_full && !why_no_references(session->opened.trace) &&
        !session_need(session, BIT(ANALYSIS_CODE)))
        return NULL;
    request.timeline = session->timelines[nth];
    request.machine = opened_machine(&session->opened);
    request.code = request.in_full ? session->opened.code : NULL;
    request.exact = request.exact ? request.exact : &(InstrRanges){0};
    Misses *misses = misses_of_scope(&request, scope, &session->task, &session->error);
    Messages caveats = {0};
    if (misses)
        misses_caveats(misses, &caveats);
    session_warn_all(session, &caveats);
    messages_free(&caveats);
    return misses;
}

bool session_summarise(Session *session, bool in_full) {
    if (in_full && !session_need(session, BIT(ANALYSIS_TIMING)))
        return false;
    for (size_t i = 0; i < session->excerpt_count; i++) {
        const Excerpt *excerpt = &session->excerpts[i];
        session->summaries[i] =
            in_full ? summary_in_full(excerpt->timeline, &excerpt->scope, opened_causes(&session->opened),
                                      &session->task, &session->error)
                    : summary_new(excerpt->timeline, &excerpt->scope, false, &session->task, &session->error);
        if (!session->summaries[i])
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
                   option_given(options, OPTION_THEME) ? options->background == BACKGROUND_LIGHT : says_light,
                   options->ascii};
}

int session_width(const Session *session) {
    struct winsize size;
    if (session->options.request.width)
        return session->options.request.width;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : PIPE_COLUMNS;
}

Page session_page(const Session *session) {
    return page_new(session_theme(session), session_width(session));
}

void session_print(Session *session, Page *page) {
    progress_stop(&session->progress);
    if (!isatty(STDOUT_FILENO))
        page_warnings(page, &session->caveats);
    grid_write(page, stdout);
    grid_free(page);
}

void session_begin_rows(Session *session) {
    if (isatty(STDOUT_FILENO))
        progress_stop(&session->progress);
}

Sheet *session_sheet(Session *session, const Table *table, json_t *head, const char *list_key) {
    session_begin_rows(session);
    head = head ? head : json_object();
    json_put(head, "warnings", json_messages(&session->caveats));
    return sheet_open(stdout, session->options.output_kind == OUTPUT_JSON ? SHEET_JSON : SHEET_CSV, table,
                      head, list_key);
}

void session_print_table(Session *session, Table table, json_t *head, const char *list_key) {
    Sheet *sheet = session_sheet(session, &table, head, list_key);
    sheet_add_all(sheet, &table);
    sheet_close(sheet);
    table_free(&table);
}

void session_print_json(Session *session, json_t *root) {
    progress_stop(&session->progress);
    json_put(root, "warnings", json_messages(&session->caveats));
    json_print(stdout, root);
}
