/* Every option, and how its value is read. */
#include "cli/options.h"

#include "base/files.h"
#include "base/limits.h"
#include "export/pictures.h"

#include <string.h>

const char *const COLOR_WORDS[] = {
    [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never", NULL};
static const char *const THEME_WORDS[] = {[BACKGROUND_DARK] = "dark", [BACKGROUND_LIGHT] = "light", NULL};
static const char *const LEGEND_WORDS[] = {
    [LEGEND_FULL] = "full", [LEGEND_KEYS] = "keys", [LEGEND_NONE] = "none", NULL};

bool choose_word(const char *text, const char *const *words, int *place, Error *error) {
    for (int i = 0; words[i]; i++) {
        if (strcmp(text, words[i]) == 0) {
            *place = i;
            return true;
        }
    }
    Text list = {0};
    for (const char *const *word = words; *word; word++)
        text_append(&list, "%s%s", word == words ? "" : word[1] ? ", " : " or ", *word);
    error_set(error, ERROR_USAGE, "'%s' is not %s", text, text_string(&list));
    ARRAY_FREE(&list);
    return false;
}

/* Into the option's field */

static void *field_of(const OptionInfo *option, Options *options) {
    return (char *)options + option->offset;
}

static bool read_flag(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)text;
    (void)error;
    *(bool *)field_of(option, options) = true;
    return true;
}

static bool read_text(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)error;
    *(const char **)field_of(option, options) = text;
    return true;
}

static bool read_path(const OptionInfo *option, const char *text, Options *options, Error *error) {
    return *text ? read_text(option, text, options, error) : FAIL_USAGE(error, "the path is empty");
}

static bool add_text(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)error;
    Words *words = field_of(option, options);
    ARRAY_PUSH(words, text);
    return true;
}

/* A list that is given twice is both lists. */
static bool add_to_list(const OptionInfo *option, const char *text, Options *options, Error *error) {
    Text *list = field_of(option, options);
    text_append(list, "%s%s", list->count ? "," : "", text);
    return *text || FAIL_USAGE(error, "the list is empty");
}

static bool parse_within(const OptionInfo *option, const char *text, uint64_t *count, Error *error) {
    return (parse_count(text, count) && *count >= option->least && *count <= option->most) ||
           FAIL_USAGE(error, "'%s' is not a whole number from %s to %s", text,
                      format_count(option->least).text, format_count(option->most).text);
}

static bool read_count(const OptionInfo *option, const char *text, Options *options, Error *error) {
    return parse_within(option, text, field_of(option, options), error);
}

static bool read_int(const OptionInfo *option, const char *text, Options *options, Error *error) {
    uint64_t count;
    if (!parse_within(option, text, &count, error))
        return false;
    *(int *)field_of(option, options) = (int)count;
    return true;
}

/* The field is an enum. */
static bool read_word(const OptionInfo *option, const char *text, Options *options, Error *error) {
    return choose_word(text, option->words, field_of(option, options), error);
}

/* One time for every schedule, or two with a comma between for the two being compared. */
static bool read_moments(const OptionInfo *option, const char *text, Options *options, Error *error) {
    Moment *moments = field_of(option, options);
    size_t length = strcspn(text, ",");
    while (text[length] && comma_groups_digits(text, text + length))
        length += 1 + strcspn(text + length + 1, ",");
    return moment_parse(format_word("%.*s", (int)length, text).text, &moments[0], error) &&
           moment_parse(text[length] ? text + length + 1 : text, &moments[1], error);
}

/* Those with a place of their own */

static bool add_workload(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)option;
    ARRAY_PUSH(&options->paths, (TracePath){text, (uint32_t)options->paths.count + 1});
    return options->paths.count < LIMIT_WORKLOADS ||
           FAIL_USAGE(error, "the limit is %d workloads", LIMIT_WORKLOADS);
}

static bool add_against(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)option;
    (void)error;
    ARRAY_PUSH(&options->against, (TracePath){text});
    return true;
}

static bool add_test(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)option;
    ARRAY_PUSH(&options->tests, text);
    return threshold_parse(text, &(Threshold){0}, error);
}

static bool add_binaries(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)option;
    ARRAY_PUSH(&options->binaries, text);
    return path_is_folder(text) || FAIL_USAGE(error, "%s is no folder", text);
}

static bool add_schedule(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)option;
    ARRAY_PUSH(&options->specs, (ScheduleSpec){0});
    return spec_parse(text, ARRAY_LAST(&options->specs), error);
}

static bool add_cores(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)option;
    return parse_number_list(text, 1, LIMIT_CPUS, &options->cores, error);
}

static bool read_format(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)option;
    return (options->request.format = format_from_name(text, error)) != NULL;
}

static bool read_cache(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)option;
    return cache_shape_parse(text, &options->request.cache, error);
}

static bool read_machine(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)option;
    return machine_parse(text, &options->machine, error);
}

static bool read_view(const OptionInfo *option, const char *text, Options *options, Error *error) {
    (void)option;
    const char *words[PICTURE_COUNT + 1] = {0};
    for (PictureKind kind = 0; kind < PICTURE_COUNT; kind++)
        words[kind] = PICTURES[kind].word;
    return choose_word(text, words, (int *)&options->request.picture, error);
}

#define AT(field) offsetof(Options, field)
#define MOST (LIMIT_EXACT_NUMBER - 1)
#define EVERY_COMMAND BITS(0, COMMAND_COUNT - 1)
#define OPENING (EVERY_COMMAND & ~BIT(COMMAND_RECORD))
#define PICTURING (BIT(COMMAND_BROWSE) | BIT(COMMAND_EXPORT))
#define SCOPED                                                                                               \
    (PICTURING | BIT(COMMAND_STATS) | BIT(COMMAND_INTERVALS) | BIT(COMMAND_COMPARE) |                        \
     BIT(COMMAND_FUNCTIONS) | BIT(COMMAND_LINKS) | BIT(COMMAND_LOCKS) | BIT(COMMAND_MEMORY) |                \
     BIT(COMMAND_REGIONS))
#define DRAWING (BIT(COMMAND_EXPORT) | BIT(COMMAND_SWEEP))
#define CUTTING (BIT(COMMAND_EXPORT) | BIT(COMMAND_REGIONS))
#define FORECASTING (PICTURING | BIT(COMMAND_SWEEP) | BIT(COMMAND_PATH))
#define COUNTING_MISSES (DRAWING | BIT(COMMAND_INTERVALS) | BIT(COMMAND_COMPARE) | BIT(COMMAND_FUNCTIONS))
#define TABULAR BITS(COMMAND_INFO, COMMAND_RECORDS)

const OptionInfo OPTIONS[OPTION_COUNT] = {
    [OPTION_DEMO] = {"demo", NULL, "Use demo:indexer as the trace", OPENING},
    [OPTION_WORKLOAD] = {"workload", "PATH", "Add another workload, to be scheduled alongside", OPENING,
                         .read = add_workload, .repeats = true},
    [OPTION_AGAINST] = {"against", "TRACE", "A later recording, to see what changed",
                        PICTURING | BIT(COMMAND_COMPARE), .read = add_against, .repeats = true,
                        .needs = TAKES_TWO_TRACES},
    [OPTION_FAIL_IF] = {"fail-if", "TEST", "Exit with 4 if it changed so, as in 'span>+5%'",
                        BIT(COMMAND_COMPARE), .read = add_test, .repeats = true},
    [OPTION_BINARIES] = {"binaries", "DIR", "Look here first for the traced binaries; may be repeated",
                         EVERY_COMMAND, .read = add_binaries, .repeats = true},
    [OPTION_SCHEDULE] = {"schedule", "SPEC", "recorded, replay=FILE, or knobs such as cores=8,quantum=1M",
                         SCOPED | BIT(COMMAND_SWEEP), 's', .read = add_schedule, .repeats = true},
    [OPTION_FROM] = {"from", "TIME", "Start of the range shown: 1.5ms, 200us or 40%", SCOPED,
                     .read = read_moments, AT(from), .needs = TAKES_SCOPE},
    [OPTION_TO] = {"to", "TIME", "End of the range shown; A,B gives one for each of two schedules", SCOPED,
                   .read = read_moments, AT(to), .needs = TAKES_SCOPE},
    [OPTION_CPUS] = {"cpus", "LIST", "CPUs shown, such as 0-3,8", SCOPED, .read = add_to_list, AT(cpus),
                     .repeats = true, .needs = TAKES_SCOPE},
    [OPTION_THREADS] = {"threads", "LIST", "Threads shown, by tid, label or pid=N", SCOPED,
                        .read = add_to_list, AT(threads), .repeats = true, .needs = TAKES_SCOPE},
    [OPTION_MICROSECONDS] = {"microseconds", "N", "Intervals of N microseconds",
                             BIT(COMMAND_INTERVALS) | BIT(COMMAND_EXPORT), .read = read_count,
                             AT(microseconds), 1, MOST / NS_PER_US, .needs = TAKES_INTERVALS},
    [OPTION_INSTR_COUNT] = {"instr-count", "N", "Intervals of N instructions",
                            BIT(COMMAND_INTERVALS) | BIT(COMMAND_REGIONS) | BIT(COMMAND_EXPORT),
                            .read = read_count, AT(instr_count), 1, MOST,
                            .needs = TAKES_INTERVALS | TAKES_ROI},
    [OPTION_PER_THREAD] = {"per-thread", NULL, "Rows for each thread",
                           BIT(COMMAND_EXPORT) | BIT(COMMAND_INTERVALS) | BIT(COMMAND_FUNCTIONS),
                           .read = read_flag, AT(request.intervals.per_thread), .needs = TAKES_INTERVALS},
    [OPTION_LIST] = {"list", "FUNCTION", "List a function with a count beside each instruction",
                     BIT(COMMAND_FUNCTIONS), .read = read_text, AT(listed_function)},
    [OPTION_INLINED] = {"inlined", NULL, "Functions as they were written, with those that were inlined",
                        BIT(COMMAND_FUNCTIONS) | BIT(COMMAND_EXPORT), .read = read_flag, AT(request.inlined),
                        .needs = TAKES_INLINED},
    [OPTION_SOURCE] = {"source", "FUNCTION", "List a function with a count beside each source line",
                       BIT(COMMAND_FUNCTIONS), .read = read_text, AT(listed_function)},
    [OPTION_CALLERS] = {"callers", "FUNCTION", "Who calls a function", BIT(COMMAND_FUNCTIONS),
                        .read = read_text, AT(listed_function)},
    [OPTION_TOGETHER] = {"together", NULL, "One row for the locks of one array or function",
                         BIT(COMMAND_LOCKS)},
    [OPTION_CORES] = {"cores", "LIST", "Core counts to try, such as 1,2,4,8", BIT(COMMAND_SWEEP),
                      .read = add_cores, .repeats = true},
    [OPTION_VARY] = {"vary", "KNOB=LIST", "Values to try, such as quantum=100K,1M; repeat it for a grid",
                     BIT(COMMAND_SWEEP), .read = add_text, AT(varied), .repeats = true},
    [OPTION_FIT] = {"fit", NULL, "Find the knobs most like the recorded schedule", BIT(COMMAND_SWEEP)},
    [OPTION_CHART] = {"chart", "COLUMN", "Chart this column, such as migrations", BIT(COMMAND_SWEEP),
                      .read = read_text, AT(charted)},
    [OPTION_WITHOUT_LOCK] = {"without-lock", "NAME", "Forecast as if nobody waited for this lock",
                             FORECASTING, .read = add_text, AT(request.changes.without_locks),
                             .repeats = true, .needs = TAKES_WHAT_IF},
    [OPTION_FASTER] = {"faster", "FUNCTION:N", "Forecast as if this function were N times as fast",
                       FORECASTING, .read = add_text, AT(request.changes.faster), .repeats = true,
                       .needs = TAKES_WHAT_IF},
    [OPTION_PAD] = {"pad", "VARIABLE", "Forecast as if this variable had no false sharing", FORECASTING,
                    .read = add_text, AT(request.changes.padded), .repeats = true, .needs = TAKES_WHAT_IF},
    [OPTION_MEMORY] = {"memory", NULL, "Count cache misses too, which reads the trace again", COUNTING_MISSES,
                       .needs = TAKES_MISSES},
    [OPTION_MACHINE] = {"machine", "CACHES", "host, or levels such as l1d=32K:8,ll=8M:16",
                        COUNTING_MISSES | BIT(COMMAND_BROWSE) | BIT(COMMAND_PATH) | BIT(COMMAND_STATS) |
                            BIT(COMMAND_MEMORY) | BIT(COMMAND_REGIONS),
                        .read = read_machine, .needs = TAKES_MACHINE | TAKES_MISSES},
    [OPTION_TABLE] = {"table", "NAME", "One part in full: functions, variables, sharing, curve, ...",
                      BIT(COMMAND_MEMORY), .read = read_word, AT(memory_part), .words = MEMORY_PART_WORDS},
    [OPTION_THREAD] = {"thread", "TID", "The thread to list", BIT(COMMAND_RECORDS), .read = read_text,
                       AT(thread)},
    [OPTION_FROM_INSTR] = {"from-instr", "N", "First instruction listed, counted from 1",
                           BIT(COMMAND_RECORDS), .read = read_count, AT(from_instr), 0, MOST},
    [OPTION_HOW_MANY] = {"count", "N", "Instructions listed, 100 by default; or regions, 8 by default",
                         BIT(COMMAND_RECORDS) | BIT(COMMAND_REGIONS), .read = read_count, AT(count), 1, MOST},
    [OPTION_FORMAT] = {"format", "NAME", "One of the formats below; by default from the output's ending",
                       DRAWING | BIT(COMMAND_REGIONS), .read = read_format},
    [OPTION_OUTPUT] = {"output", "PATH", "Where to write; by default standard output, or a new folder",
                       DRAWING | BIT(COMMAND_REGIONS) | BIT(COMMAND_RECORD), 'o', .read = read_path,
                       AT(request.path)},
    [OPTION_REGION] = {"region", "N", "Cut out interval N of --instr-count instructions", BIT(COMMAND_EXPORT),
                       .read = read_count, AT(request.roi.region), 1, MOST, .needs = TAKES_ROI},
    [OPTION_WARMUP] = {"warmup", "N", "Instructions before a region, to warm up", CUTTING, .read = read_count,
                       AT(request.roi.warmup_instrs), 0, MOST, .needs = TAKES_ROI},
    [OPTION_PER_CORE] = {"per-core", NULL, "A simulator's file for each core, not each thread", CUTTING,
                         .read = read_flag, AT(request.per_core), .needs = TAKES_PER_CORE},
    [OPTION_CACHE] = {"cache", "SIZE,WAYS", "Write only what such a cache misses, as in 1M,16", CUTTING,
                      .read = read_cache, .needs = TAKES_CACHE},
    [OPTION_ANONYMOUS] = {"anonymous", NULL, "Leave names and paths out of a bundle", BIT(COMMAND_EXPORT),
                          .read = read_flag, AT(request.anonymous), .needs = TAKES_ANONYMOUS},
    [OPTION_VIEW] = {"view", "NAME", "Any of the viewer's: lanes, threads, code, locks, forecast, ...",
                     PICTURING, .read = read_view, .needs = TAKES_VIEW},
    [OPTION_SORT] = {"sort", "KEY", "Order of the view's rows, such as migrations", PICTURING,
                     .read = read_text, AT(sort), .needs = TAKES_ARRANGEMENT},
    [OPTION_FOLLOW] = {"follow", "TID", "Follow a thread, dimming the rest", PICTURING, .read = read_text,
                       AT(follow), .needs = TAKES_ARRANGEMENT},
    [OPTION_COLOR_BY] = {"color-by", "NAME", "Colour slices by thread, function, module or misses", PICTURING,
                         .read = read_word, AT(request.arrangement.colouring), .words = COLOURING_WORDS,
                         .needs = TAKES_ARRANGEMENT},
    [OPTION_MARK] = {"mark", "NAME", "Light the critical 'path' or a lock, dimming the rest", PICTURING,
                     .read = read_text, AT(request.arrangement.lit), .needs = TAKES_ARRANGEMENT},
    [OPTION_SPINNING] = {"spinning", NULL, "Mark where threads spin, as the viewer does", BIT(COMMAND_EXPORT),
                         .read = read_flag, AT(request.arrangement.marks_spinning),
                         .needs = TAKES_ARRANGEMENT},
    [OPTION_PIN] = {"pin", "LIST", "Rows that stay at the top, such as cpu3,145", PICTURING,
                    .read = add_to_list, AT(pins), .repeats = true, .needs = TAKES_ARRANGEMENT},
    [OPTION_DENSE] = {"dense", NULL, "Two lanes to a line of text", PICTURING, .read = read_flag,
                      AT(request.arrangement.dense), .needs = TAKES_DENSE},
    [OPTION_COLLAPSE_GAPS] = {"collapse-gaps", NULL, "Shorten long gaps in which nothing runs", PICTURING,
                              .read = read_flag, AT(request.arrangement.collapse_gaps),
                              .needs = TAKES_ARRANGEMENT},
    [OPTION_SHARED_AXIS] = {"shared-axis", NULL, "Compare two schedules on one time axis", PICTURING,
                            .read = read_flag, AT(request.arrangement.shared_axis),
                            .needs = TAKES_SHARED_AXIS},
    [OPTION_WIDTH] = {"width", "N", "Columns of text, or pixels of an SVG figure",
                      (SCOPED | TABULAR) & ~BIT(COMMAND_RECORDS), .read = read_int, AT(request.width), 40,
                      LIMIT_WIDTH_COLUMNS, .needs = TAKES_WIDTH},
    [OPTION_HEIGHT] = {"height", "N", "Pixels of an SVG figure", DRAWING, .read = read_int,
                       AT(request.style.height), 100, LIMIT_WIDTH_COLUMNS, .needs = TAKES_HEIGHT},
    [OPTION_TITLE] = {"title", "TEXT", "The title of a figure or report; '' for none", DRAWING,
                      .read = read_text, AT(request.style.title), .needs = TAKES_TITLE},
    [OPTION_LEGEND] = {"legend", "KIND", "A figure's legend: full, keys or none", DRAWING, .read = read_word,
                       AT(request.style.legend), .words = LEGEND_WORDS, .needs = TAKES_LEGEND},
    [OPTION_PRUNE] = {"prune", NULL, "Remove cache entries whose files are gone or changed",
                      BIT(COMMAND_INDEX)},
    [OPTION_FUNCTIONS] = {"functions", NULL, "Cache the functions and stacks too", BIT(COMMAND_INDEX)},
    [OPTION_SKIP] = {"skip", "N", "Start recording after N instructions", BIT(COMMAND_RECORD),
                     .read = read_count, AT(recording.skipped_instrs), 0, MOST},
    [OPTION_LENGTH] = {"length", "N", "Record N instructions; the program then goes on", BIT(COMMAND_RECORD),
                       .read = read_count, AT(recording.traced_instrs), 1, MOST},
    [OPTION_EVERY] = {"every", "N", "Record --length more after every N that are left out",
                      BIT(COMMAND_RECORD), .read = read_count, AT(recording.untraced_instrs), 1, MOST},
    [OPTION_MAX_SIZE] = {"max-size", "BYTES", "Stop recording at about this size, as in 2G",
                         BIT(COMMAND_RECORD), .read = read_count, AT(recording.most_bytes), 1, MOST},
    [OPTION_TRACER] = {"tracer", "OPTIONS", "Pass these to DynamoRIO's tracer, as in '-record_heap'",
                       BIT(COMMAND_RECORD), .read = add_text, AT(recording.tracer_options), .repeats = true},
    [OPTION_DYNAMORIO] = {"dynamorio", "DIR", "Where it is installed; by default DYNAMORIO_HOME, or the PATH",
                          BIT(COMMAND_RECORD), .read = read_path, AT(recording.dynamorio)},
    [OPTION_JSON] = {"json", NULL, "Write JSON", TABULAR},
    [OPTION_CSV] = {"csv", NULL, "Write CSV", TABULAR},
    [OPTION_JOBS] = {"jobs", "N", "Worker threads; by default one per CPU", EVERY_COMMAND, 'j',
                     .read = read_int, AT(jobs), 1, LIMIT_WORKERS, .repeats = true},
    [OPTION_NO_CACHE] = {"no-cache", NULL, "Neither read nor write the index cache",
                         EVERY_COMMAND & ~BIT(COMMAND_INDEX)},
    [OPTION_CACHE_DIR] = {"cache-dir", "PATH", "Keep the index cache here, not in ~/.cache/corelanes",
                          EVERY_COMMAND, .read = read_path, AT(cache_folder), .repeats = true},
    [OPTION_ASCII] = {"ascii", NULL, "Draw with ASCII only", EVERY_COMMAND, .read = read_flag, AT(ascii)},
    [OPTION_COLOR] = {"color", "WHEN", "auto, always or never; alone it means always", EVERY_COMMAND,
                      .read = read_word, AT(color), .words = COLOR_WORDS, .repeats = true},
    [OPTION_THEME] = {"theme", "NAME", "The background: dark or light", EVERY_COMMAND, .read = read_word,
                      AT(background), .words = THEME_WORDS, .repeats = true},
    [OPTION_HELP] = {"help", NULL, "Show this help", EVERY_COMMAND, 'h'},
    [OPTION_VERSION] = {"version", NULL, "Show the version", EVERY_COMMAND},
};
