#include "cli/options.h"

#include "base/limits.h"
#include "cli/commands.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>
#include <sys/stat.h>

#define EVERY_COMMAND BITS(0, COMMAND_COUNT - 1)
#define PICTURING (BIT(COMMAND_BROWSE) | BIT(COMMAND_EXPORT))
#define SCOPED                                                                                               \
    (PICTURING | BIT(COMMAND_STATS) | BIT(COMMAND_INTERVALS) | BIT(COMMAND_COMPARE) |                        \
     BIT(COMMAND_FUNCTIONS) | BIT(COMMAND_LINKS) | BIT(COMMAND_LOCKS) | BIT(COMMAND_REGIONS))
#define DRAWING (BIT(COMMAND_EXPORT) | BIT(COMMAND_SWEEP))
#define FORECASTING (PICTURING | BIT(COMMAND_SWEEP) | BIT(COMMAND_PATH))
#define TABULAR BITS(COMMAND_INFO, COMMAND_RECORDS)

const OptionInfo OPTIONS[OPTION_COUNT] = {
    [OPTION_DEMO] = {"demo", NULL, "Use demo:pipeline as the trace", EVERY_COMMAND},
    [OPTION_WORKLOAD] = {"workload", "PATH", "Add another workload, to be scheduled alongside",
                         EVERY_COMMAND},
    [OPTION_AGAINST] = {"against", "TRACE", "A later recording, to see what changed",
                        PICTURING | BIT(COMMAND_COMPARE)},
    [OPTION_FAIL_IF] = {"fail-if", "TEST", "Exit with 4 if it changed so, as in 'span>+5%'",
                        BIT(COMMAND_COMPARE)},
    [OPTION_BINARIES] = {"binaries", "DIR", "Look here first for the traced binaries; may be repeated",
                         EVERY_COMMAND},
    [OPTION_SCHEDULE] = {"schedule", "SPEC", "recorded, replay=FILE, or knobs such as cores=8,quantum=1M",
                         SCOPED | BIT(COMMAND_SWEEP), 's'},
    [OPTION_FROM] = {"from", "TIME", "Start of the range shown: 1.5ms, 200us or 40%", SCOPED},
    [OPTION_TO] = {"to", "TIME", "End of the range shown; A,B gives one for each of two schedules", SCOPED},
    [OPTION_CPUS] = {"cpus", "LIST", "CPUs shown, such as 0-3,8", SCOPED},
    [OPTION_THREADS] = {"threads", "LIST", "Threads shown, by tid, label or pid=N", SCOPED},
    [OPTION_MICROSECONDS] = {"microseconds", "N", "Intervals of N microseconds",
                             BIT(COMMAND_INTERVALS) | BIT(COMMAND_EXPORT)},
    [OPTION_INSTR_COUNT] = {"instr-count", "N", "Intervals of N instructions",
                            BIT(COMMAND_INTERVALS) | BIT(COMMAND_REGIONS) | BIT(COMMAND_EXPORT)},
    [OPTION_PER_THREAD] = {"per-thread", NULL, "Rows for each thread",
                           BIT(COMMAND_EXPORT) | BIT(COMMAND_INTERVALS) | BIT(COMMAND_FUNCTIONS)},
    [OPTION_LIST] = {"list", "FUNCTION", "List a function with a count beside each instruction",
                     BIT(COMMAND_FUNCTIONS)},
    [OPTION_CORES] = {"cores", "LIST", "Core counts to try, such as 1,2,4,8", BIT(COMMAND_SWEEP)},
    [OPTION_VARY] = {"vary", "KNOB=LIST", "Values to try, such as quantum=100K,1M; repeat it for a grid",
                     BIT(COMMAND_SWEEP)},
    [OPTION_FIT] = {"fit", NULL, "Find the knobs most like the recorded schedule", BIT(COMMAND_SWEEP)},
    [OPTION_WITHOUT_LOCK] = {"without-lock", "NAME", "Forecast as if nobody waited for this lock",
                             FORECASTING},
    [OPTION_FASTER] = {"faster", "FUNCTION:N", "Forecast as if this function were N times as fast",
                       FORECASTING},
    [OPTION_THREAD] = {"thread", "TID", "The thread to list", BIT(COMMAND_RECORDS)},
    [OPTION_FROM_INSTR] = {"from-instr", "N", "First instruction listed, counted from 1",
                           BIT(COMMAND_RECORDS)},
    [OPTION_INSTRS_LISTED] = {"count", "N", "Instructions listed, 100 by default; or regions, 8 by default",
                              BIT(COMMAND_RECORDS) | BIT(COMMAND_REGIONS)},
    [OPTION_FORMAT] = {"format", "NAME", "One of the formats below; by default from the output's ending",
                       DRAWING},
    [OPTION_OUTPUT] = {"output", "PATH", "Where to write; by default standard output", DRAWING, 'o'},
    [OPTION_REGION] = {"region", "N", "Cut out interval N of --instr-count instructions",
                       BIT(COMMAND_EXPORT)},
    [OPTION_WARMUP] = {"warmup", "N", "Cut out N instructions before it too", BIT(COMMAND_EXPORT)},
    [OPTION_PER_CORE] = {"per-core", NULL, "A simulator's file for each core, not each thread",
                         BIT(COMMAND_EXPORT)},
    [OPTION_CACHE] = {"cache", "SIZE,WAYS", "Write only what such a cache misses, as in 1M,16",
                      BIT(COMMAND_EXPORT)},
    [OPTION_ANONYMOUS] = {"anonymous", NULL, "Leave names and paths out of a bundle", BIT(COMMAND_EXPORT)},
    [OPTION_VIEW] = {"view", "NAME", "Any of the viewer's: lanes, threads, code, locks, forecast, ...",
                     PICTURING},
    [OPTION_SORT] = {"sort", "KEY", "Order of the view's rows, such as migrations", PICTURING},
    [OPTION_FOLLOW] = {"follow", "TID", "Follow a thread, dimming the rest", PICTURING},
    [OPTION_COLOR_BY] = {"color-by", "NAME", "Colour slices by thread, function or module", PICTURING},
    [OPTION_MARK] = {"mark", "NAME", "Light the critical 'path' or a lock, dimming the rest", PICTURING},
    [OPTION_PIN] = {"pin", "LIST", "Rows that stay at the top, such as cpu3,145", PICTURING},
    [OPTION_DENSE] = {"dense", NULL, "Two lanes to a line of text", PICTURING},
    [OPTION_COLLAPSE_GAPS] = {"collapse-gaps", NULL, "Shorten long gaps in which nothing runs", PICTURING},
    [OPTION_SHARED_AXIS] = {"shared-axis", NULL, "Compare two schedules on one time axis", PICTURING},
    [OPTION_WIDTH] = {"width", "N", "Columns of text, or pixels of an SVG figure", SCOPED | TABULAR},
    [OPTION_HEIGHT] = {"height", "N", "Pixels of an SVG figure", DRAWING},
    [OPTION_TITLE] = {"title", "TEXT", "The title of a figure or report; '' for none", DRAWING},
    [OPTION_LEGEND] = {"legend", "KIND", "A figure's legend: full, keys or none", DRAWING},
    [OPTION_PRUNE] = {"prune", NULL, "Remove cache entries whose files are gone or changed",
                      BIT(COMMAND_INDEX)},
    [OPTION_FUNCTIONS] = {"functions", NULL, "Cache the functions and stacks too", BIT(COMMAND_INDEX)},
    [OPTION_JSON] = {"json", NULL, "Write JSON", TABULAR},
    [OPTION_CSV] = {"csv", NULL, "Write CSV", TABULAR},
    [OPTION_JOBS] = {"jobs", "N", "Worker threads; by default one per CPU", EVERY_COMMAND, 'j'},
    [OPTION_NO_CACHE] = {"no-cache", NULL, "Neither read nor write the index cache",
                         EVERY_COMMAND & ~BIT(COMMAND_INDEX)},
    [OPTION_CACHE_DIR] = {"cache-dir", "PATH", "Keep the index cache here, not in ~/.cache/corelanes",
                          EVERY_COMMAND},
    [OPTION_ASCII] = {"ascii", NULL, "Draw with ASCII only", EVERY_COMMAND},
    [OPTION_COLOR] = {"color", "WHEN", "auto, always or never; alone it means always", EVERY_COMMAND},
    [OPTION_THEME] = {"theme", "NAME", "The background: dark or light", EVERY_COMMAND},
    [OPTION_HELP] = {"help", NULL, "Show this help", EVERY_COMMAND, 'h'},
    [OPTION_VERSION] = {"version", NULL, "Show the version", EVERY_COMMAND},
};

enum { FIRST_OPTION_CODE = 256 };

static const char *const COLOR_WORDS[] = {
    [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never", NULL};

static int place_among(const char *word, const char *const *words) {
    for (int place = 0; word && words[place]; place++)
        if (strcmp(word, words[place]) == 0)
            return place;
    return -1;
}

static bool read_word(const char *text, const char *const *words, int *place, Error *error) {
    *place = place_among(text, words);
    if (*place >= 0)
        return true;
    Text list = {0};
    for (const char *const *word = words; *word; word++)
        text_append(&list, "%s%s", word == words ? "" : word[1] ? ", " : " or ", *word);
    error_set(error, ERROR_USAGE, "'%s' is not %s", text, text_string(&list));
    ARRAY_FREE(&list);
    return false;
}

static bool read_count(const char *text, uint64_t least, uint64_t most, uint64_t *count, Error *error) {
    return (parse_count(text, count) && *count >= least && *count <= most) ||
           FAIL_USAGE(error, "'%s' is not a whole number from %s to %s", text, format_count(least).text,
                      format_count(most).text);
}

static bool read_choice(Options *options, OptionId id, const char *text, Error *error) {
    static const char *const
        THEMES[] = {"dark", "light", NULL},
        *const LEGENDS[] = {[LEGEND_FULL] = "full", [LEGEND_KEYS] = "keys", [LEGEND_NONE] = "none", NULL};
    static const char *const *const WORDS[OPTION_COUNT] = {[OPTION_VIEW] = PICTURE_WORDS,
                                                           [OPTION_THEME] = THEMES,
                                                           [OPTION_LEGEND] = LEGENDS,
                                                           [OPTION_COLOR] = COLOR_WORDS,
                                                           [OPTION_COLOR_BY] = COLOURING_WORDS};
    int place;
    if (!read_word(text, WORDS[id], &place, error))
        return false;
    if (id == OPTION_VIEW)
        options->picture = (PictureKind)place;
    else if (id == OPTION_THEME)
        options->light = place;
    else if (id == OPTION_LEGEND)
        options->style.legend = (LegendChoice)place;
    else if (id == OPTION_COLOR_BY)
        options->arrangement.colouring = (Colouring)place;
    else
        options->color = (ColorChoice)place;
    return true;
}

static bool add_binaries(Options *options, const char *folder, Error *error) {
    struct stat status;
    ARRAY_PUSH(&options->binaries, folder);
    return (stat(folder, &status) == 0 && S_ISDIR(status.st_mode)) ||
           FAIL_USAGE(error, "%s is no folder", folder);
}

/* One time for every schedule, or two with a comma between for the two being compared. */
static bool read_moments(const char *text, Moment moments[2], Error *error) {
    size_t length = strcspn(text, ",");
    while (text[length] && comma_groups_digits(text, text + length))
        length += 1 + strcspn(text + length + 1, ",");
    return moment_parse(format_word("%.*s", (int)length, text).text, &moments[0], error) &&
           moment_parse(text[length] ? text + length + 1 : text, &moments[1], error);
}

static bool add_workload(Options *options, const char *path, Error *error) {
    ARRAY_PUSH(&options->paths, (TracePath){path, (uint32_t)options->paths.count + 1});
    return options->paths.count < LIMIT_WORKLOADS ||
           FAIL_USAGE(error, "the limit is %d workloads", LIMIT_WORKLOADS);
}

static bool read_option(Options *options, OptionId id, const char *text, Error *error) {
    const uint64_t most = LIMIT_EXACT_NUMBER - 1;
    uint64_t count = 0;
    bool ok = true;
    switch (id) {
    case OPTION_WORKLOAD: return add_workload(options, text, error);
    case OPTION_SCHEDULE:
        ARRAY_PUSH(&options->specs, (ScheduleSpec){0});
        return spec_parse(text, ARRAY_LAST(&options->specs), error);
    case OPTION_BINARIES: return add_binaries(options, text, error);
    case OPTION_AGAINST: ARRAY_PUSH(&options->against, (TracePath){text}); break;
    case OPTION_FAIL_IF:
        ARRAY_PUSH(&options->tests, text);
        return threshold_parse(text, &(Threshold){0}, error);
    case OPTION_PIN: options->pins = text; break;
    case OPTION_LIST: options->listed_function = text; break;
    case OPTION_VARY: ARRAY_PUSH(&options->varied, text); break;
    case OPTION_WITHOUT_LOCK: ARRAY_PUSH(&options->changes.without_locks, text); break;
    case OPTION_FASTER: ARRAY_PUSH(&options->changes.faster, text); break;
    case OPTION_MARK: options->arrangement.lit = text; break;
    case OPTION_TITLE: options->style.title = text; break;
    case OPTION_HEIGHT:
        ok = read_count(text, 100, LIMIT_WIDTH_COLUMNS, &count, error);
        options->style.height = ok ? (int)count : 0;
        break;
    case OPTION_FROM: return read_moments(text, options->from, error);
    case OPTION_TO: return read_moments(text, options->to, error);
    case OPTION_CPUS: options->cpus = text; break;
    case OPTION_THREADS: options->threads = text; break;
    case OPTION_THREAD: options->thread = text; break;
    case OPTION_SORT: options->sort = text; break;
    case OPTION_FOLLOW: options->follow = text; break;
    case OPTION_DENSE: options->arrangement.dense = true; break;
    case OPTION_COLLAPSE_GAPS: options->arrangement.collapse_gaps = true; break;
    case OPTION_SHARED_AXIS: options->arrangement.shared_axis = true; break;
    case OPTION_OUTPUT:
        options->output = strcmp(text, "-") == 0 ? NULL : text;
        return *text || FAIL_USAGE(error, "the path is empty");
    case OPTION_CACHE_DIR:
        options->cache_folder = text;
        return *text || FAIL_USAGE(error, "the path is empty");
    case OPTION_REGION: return read_count(text, 1, most, &options->cut.region, error);
    case OPTION_WARMUP: return read_count(text, 0, most, &options->cut.warmup_instrs, error);
    case OPTION_CACHE: return cache_shape_parse(text, &options->cache, error);
    case OPTION_MICROSECONDS: return read_count(text, 1, most / NS_PER_US, &options->microseconds, error);
    case OPTION_INSTR_COUNT: return read_count(text, 1, most, &options->instr_count, error);
    case OPTION_FROM_INSTR: return read_count(text, 0, most, &options->from_instr, error);
    case OPTION_INSTRS_LISTED: return read_count(text, 1, most, &options->instrs_listed, error);
    case OPTION_CORES: return parse_number_list(text, 1, LIMIT_CPUS, &options->cores, error);
    case OPTION_FORMAT: options->format = format_from_name(text, error); return options->format != NULL;
    case OPTION_WIDTH:
        ok = read_count(text, 40, LIMIT_WIDTH_COLUMNS, &count, error);
        options->width = ok ? (int)count : 0;
        break;
    case OPTION_JOBS:
        ok = read_count(text, 1, LIMIT_WORKERS, &count, error);
        options->jobs = ok ? (uint32_t)count : 0;
        break;
    case OPTION_VIEW:
    case OPTION_LEGEND:
    case OPTION_COLOR_BY:
    case OPTION_THEME:
    case OPTION_COLOR: return read_choice(options, id, text, error);
    case OPTION_JSON: options->output_kind = OUTPUT_JSON; break;
    case OPTION_CSV: options->output_kind = OUTPUT_CSV; break;
    case OPTION_ASCII: options->ascii = true; break;
    case OPTION_HELP: options->help = true; break;
    case OPTION_VERSION: options->version = true; break;
    default: break; /* option_given() tells all */
    }
    return ok;
}

static OptionId option_of_code(int code) {
    OptionId id = 0;
    while (id < OPTION_COUNT && code != FIRST_OPTION_CODE + (int)id && (!code || code != OPTIONS[id].letter))
        id++;
    return id;
}

/* DynamoRIO's tools take options that are something else here. */
static bool refuse_name(const char *name, Error *error) {
    if (knob_named(name) != KNOB_COUNT)
        return FAIL_USAGE(error, "%s is a knob of the schedule; write --schedule %s=VALUE", name,
                          KNOBS[knob_named(name)].name);
    if (strcmp(name, "replay_file") == 0 || strcmp(name, "cpu_schedule_file") == 0)
        return FAIL_USAGE(error, "there is no option %s; write --schedule replay=FILE", name);
    if (strcmp(name, "indir") == 0 || strcmp(name, "infile") == 0)
        return FAIL_USAGE(
            error, "there is no option %s; name the trace by itself, as in corelanes stats FOLDER", name);
    Spelling spelling = {.word = name};
    for (size_t i = 0; i < OPTION_COUNT; i++)
        spelling_offer(&spelling, OPTIONS[i].name);
    return spelling.nearest
               ? FAIL_USAGE(error, "unknown option --%s; did you mean --%s?", name, spelling.nearest)
               : FAIL_USAGE(error, "unknown option --%s; see corelanes --help", name);
}

static Word name_in(const char *argument) {
    const char *name = argument + strspn(argument, "-");
    return format_word("%.*s", (int)strcspn(name, "="), name);
}

static bool refuse_option(int code, const char *argument, Error *error) {
    const OptionId id = option_of_code(optopt);
    if (id < OPTION_COUNT)
        return FAIL_USAGE(error, code == ':' ? "--%s needs a value" : "--%s takes no value",
                          OPTIONS[id].name);
    if (optopt)
        return FAIL_USAGE(error, "unknown option -%c; see corelanes --help", optopt);
    return refuse_name(name_in(argument).text, error);
}

/* Whether an argument with one dash is a word, as DynamoRIO's options are, and not a letter with its value.
 */
static bool is_word_option(const char *argument) {
    const Word name = name_in(argument);
    if (argument[0] != '-' || argument[1] == '-' || strlen(name.text) < 2)
        return false;
    for (size_t i = 0; i < OPTION_COUNT; i++)
        if (strcmp(name.text, OPTIONS[i].name) == 0)
            return true;
    return option_of_code(argument[1]) == OPTION_COUNT || knob_named(name.text) != KNOB_COUNT ||
           text_starts_with(name.text, "sched_");
}

/* The next option. getopt skips operands on its way to one, so this looks past them too. */
static int next_code(int argc, char **argv, const struct option *known) {
    int next = MAX(optind, 1);
    while (next < argc && (argv[next][0] != '-' || !argv[next][1]))
        next++;
    const bool is_word = next < argc && is_word_option(argv[next]);
    return is_word ? getopt_long_only(argc, argv, ":", known, NULL)
                   : getopt_long(argc, argv, ":s:o:j:h", known, NULL);
}

static bool read_options(int argc, char **argv, Options *options, Error *error) {
    struct option known[OPTION_COUNT + 1] = {0};
    for (int id = 0; id < OPTION_COUNT; id++)
        known[id] = (struct option){OPTIONS[id].name,
                                    id == OPTION_COLOR  ? optional_argument
                                    : OPTIONS[id].value ? required_argument
                                                        : no_argument,
                                    NULL, FIRST_OPTION_CODE + id};
    optind = 0; /* starts afresh */
    for (int code; (code = next_code(argc, argv, known)) != -1;) {
        OptionId id = option_of_code(code);
        /* With a path, --cache is short for --cache-dir. */
        id = id == OPTION_CACHE && !isdigit((unsigned char)*optarg) ? OPTION_CACHE_DIR : id;
        if (id == OPTION_COUNT)
            return refuse_option(code, argv[optind - 1], error);
        const char *value = optarg ? optarg : "";
        if (id == OPTION_COLOR && !optarg)
            value = optind < argc && place_among(argv[optind], COLOR_WORDS) >= 0 ? argv[optind++] : "always";
        options->given |= BIT(id);
        if (!read_option(options, id, value, error))
            return error_prefix(error, format_word("--%s", OPTIONS[id].name).text);
    }
    return true;
}

/* The plain paths are workload 0, and come first. */
static void read_operands(int count, char **operands, Options *options) {
    for (CommandId id = COMMAND_INFO; count > 0 && !options->command_named && id < COMMAND_COUNT; id++) {
        options->command_named = strcmp(operands[0], COMMANDS[id].name) == 0;
        options->command = options->command_named ? id : COMMAND_BROWSE;
    }
    const size_t workloads = options->paths.count;
    for (int i = options->command_named; i < count; i++) {
        ARRAY_PUSH(&options->paths, (TracePath){0});
        TracePath *place = ARRAY_LAST(&options->paths) - workloads;
        memmove(place + 1, place, workloads * sizeof *place);
        *place = (TracePath){operands[i], 0};
    }
}

/* The keys depend on the view, which may be named later. */
static bool read_sort(Options *options, Error *error) {
    const bool threads = options->picture == PICTURE_THREADS;
    int place = 0;
    if (options->sort &&
        !read_word(options->sort, threads ? THREAD_ORDER_WORDS : LANE_ORDER_WORDS, &place, error))
        return error_prefix(error, threads ? "--sort of threads" : "--sort of lanes");
    if (threads)
        options->arrangement.thread_order = (ThreadOrder)place;
    else
        options->arrangement.lane_order = (LaneOrder)place;
    return true;
}

static bool check_options(const Options *options, Error *error) {
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        if (option_given(options, id) && !(OPTIONS[id].commands & BIT(options->command)))
            return FAIL_USAGE(error, "--%s does not apply to %s%s", OPTIONS[id].name,
                              options->command_named ? COMMANDS[options->command].name : "browsing",
                              id == OPTION_CORES ? "; a schedule's cores are set with --schedule cores=N"
                                                 : "");
    if (option_given(options, OPTION_JSON) && option_given(options, OPTION_CSV))
        return FAIL_USAGE(error, "choose one of --json and --csv");
    if (options->arrangement.shared_axis && options->picture != PICTURE_COMPARE)
        return FAIL_USAGE(error, "--shared-axis needs --view compare");
    if (options->arrangement.shared_axis && options->arrangement.collapse_gaps)
        return FAIL_USAGE(
            error, "choose one of --shared-axis and --collapse-gaps: two schedules have different gaps");
    if (options->tests.count && !options->against.count)
        return FAIL_USAGE(error, "--fail-if tests a change, so it needs --against");
    if (options->against.count && options->command != COMMAND_BROWSE && options->specs.count > 1)
        return FAIL_USAGE(error, "--against takes one --schedule, which applies to both traces");
    const size_t most = COMMANDS[options->command].most_schedules;
    return options->specs.count <= most ||
           FAIL_USAGE(error, "%s takes at most %zu --schedule",
                      options->command_named ? COMMANDS[options->command].name : "browsing", most);
}

bool options_parse(int argc, char **argv, Options *options, Error *error) {
    if (!read_options(argc, argv, options, error))
        return false;
    read_operands(argc - optind, argv + optind, options);
    if ((options->arrangement.shared_axis || options->against.count) && !option_given(options, OPTION_VIEW))
        options->picture = PICTURE_COMPARE;
    if (changes_any(&options->changes) && !option_given(options, OPTION_VIEW))
        options->picture = PICTURE_FORECAST;
    return options->help || options->version || (check_options(options, error) && read_sort(options, error));
}

void options_free(Options *options) {
    ARRAY_FREE(&options->paths);
    ARRAY_FREE(&options->against);
    ARRAY_FREE(&options->tests);
    ARRAY_FREE(&options->specs);
    ARRAY_FREE(&options->binaries);
    ARRAY_FREE(&options->varied);
    ARRAY_FREE(&options->changes.without_locks);
    ARRAY_FREE(&options->changes.faster);
    ARRAY_FREE(&options->cores);
}
