#include "cli/options.h"

#include "cli/commands.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>
#include <sys/stat.h>

enum { FIRST_OPTION_CODE = 256 };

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

/* The next option. Unless it `stops` at the first operand, getopt skips them on its way to one, so this looks
 * past them too. */
static int next_code(int argc, char **argv, const struct option *known, bool stops) {
    int next = MAX(optind, 1);
    while (next < argc && (argv[next][0] != '-' || !argv[next][1]))
        next++;
    const bool is_word = next < argc && is_word_option(argv[next]);
    return is_word ? getopt_long_only(argc, argv, stops ? "+:" : ":", known, NULL)
                   : getopt_long(argc, argv, stops ? "+:s:o:j:h" : ":s:o:j:h", known, NULL);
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
    for (int code; (code = next_code(argc, argv, known, options->command == COMMAND_RECORD)) != -1;) {
        const OptionId id = option_of_code(code);
        if (id == OPTION_COUNT)
            return refuse_option(code, argv[optind - 1], error);
        const char *value = optarg ? optarg : "";
        if (id == OPTION_COLOR && !optarg)
            value = optind < argc && choose_word(argv[optind], COLOR_WORDS, &(int){0}, &(Error){0})
                        ? argv[optind++]
                        : "always";
        const OptionInfo *option = &OPTIONS[id];
        if (options->given[id] && !option->repeats && strcmp(options->given[id], value) != 0)
            return FAIL_USAGE(error, "--%s is given twice, as '%s' and '%s'; choose one", option->name,
                              options->given[id], value);
        options->given[id] = value;
        if (option->read && !option->read(option, value, options, error))
            return error_prefix(error, format_word("--%s", OPTIONS[id].name).text);
    }
    return true;
}

/* The plain paths are workload 0, and come first. */
static void read_operands(int count, char **operands, Options *options) {
    for (CommandId id = 0; count > 0 && !options->command_named && id < COMMAND_COUNT; id++) {
        options->command_named = strcmp(operands[0], COMMANDS[id].name) == 0;
        options->command = options->command_named ? id : COMMAND_BROWSE;
    }
    const size_t workloads = options->paths.count;
    for (int i = options->command_named; i < count; i++) {
        if (options->command == COMMAND_RECORD) {
            ARRAY_PUSH(&options->recording.program, operands[i]);
            continue;
        }
        ARRAY_PUSH(&options->paths, (TracePath){0});
        TracePath *place = ARRAY_LAST(&options->paths) - workloads;
        memmove(place + 1, place, workloads * sizeof *place);
        *place = (TracePath){operands[i], 0};
    }
}

/* The keys depend on the view, which may be named later. */
static bool read_sort(Options *options, Error *error) {
    const bool threads = options->request.picture == PICTURE_THREADS;
    int place = 0;
    if (options->sort &&
        !choose_word(options->sort, threads ? THREAD_ORDER_WORDS : LANE_ORDER_WORDS, &place, error))
        return error_prefix(error, threads ? "--sort of threads" : "--sort of lanes");
    if (threads)
        options->request.arrangement.thread_order = (ThreadOrder)place;
    else
        options->request.arrangement.lane_order = (LaneOrder)place;
    return true;
}

bool options_all_act(const Options *options, Settings takes, const char *what, Error *error) {
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        /* Wherever two schedules are taken, that view asks for them. */
        const bool compares =
            id == OPTION_VIEW && options->request.picture == PICTURE_COMPARE && takes & TAKES_TWO_SCHEDULES;
        if (option_given(options, id) && OPTIONS[id].needs && !(OPTIONS[id].needs & takes) && !compares)
            return FAIL_USAGE(error, "--%s does not apply to %s", OPTIONS[id].name, what);
    }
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
    if (options->output_kind != OUTPUT_FOR_PEOPLE && option_given(options, OPTION_WIDTH))
        return FAIL_USAGE(error, "--width does not apply to CSV or JSON");
    if (options->request.arrangement.shared_axis && options->request.picture != PICTURE_COMPARE)
        return FAIL_USAGE(error, "--shared-axis needs --view compare");
    if (options->request.arrangement.shared_axis && options->request.arrangement.collapse_gaps)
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

/* What follows from several options. */
static void complete(Options *options) {
    ExportRequest *request = &options->request;
    if ((request->arrangement.shared_axis || options->against.count) && !option_given(options, OPTION_VIEW))
        request->picture = PICTURE_COMPARE;
    if (changes_any(&request->changes) && !option_given(options, OPTION_VIEW))
        request->picture = PICTURE_FORECAST;
    if (request->path && strcmp(request->path, "-") == 0)
        request->path = NULL;
    request->cpus = options->cpus.at;
    request->threads = options->threads.at;
    request->pins = options->pins.at;
    request->intervals.kind = options->instr_count ? INTERVALS_BY_INSTRS : INTERVALS_BY_TIME;
    request->intervals.size = options->microseconds + options->instr_count;
    request->roi.region_instrs = options->instr_count;
    options->output_kind = option_given(options, OPTION_JSON)  ? OUTPUT_JSON
                           : option_given(options, OPTION_CSV) ? OUTPUT_CSV
                                                               : OUTPUT_FOR_PEOPLE;
}

bool options_parse(int argc, char **argv, Options *options, Error *error) {
    /* All that follows a recorded program's name is its own. */
    const int records = argc > 1 && strcmp(argv[1], COMMANDS[COMMAND_RECORD].name) == 0;
    options->command = records ? COMMAND_RECORD : COMMAND_BROWSE;
    options->command_named = records;
    if (!read_options(argc - records, argv + records, options, error))
        return false;
    read_operands(argc - optind, argv + optind, options);
    complete(options);
    return option_given(options, OPTION_HELP) || option_given(options, OPTION_VERSION) ||
           (check_options(options, error) && read_sort(options, error));
}

void options_free(Options *options) {
    ARRAY_FREE(&options->paths);
    ARRAY_FREE(&options->against);
    ARRAY_FREE(&options->tests);
    ARRAY_FREE(&options->specs);
    ARRAY_FREE(&options->binaries);
    ARRAY_FREE(&options->varied);
    ARRAY_FREE(&options->recording.program);
    ARRAY_FREE(&options->recording.tracer_options);
    ARRAY_FREE(&options->request.changes.without_locks);
    ARRAY_FREE(&options->request.changes.faster);
    ARRAY_FREE(&options->request.changes.padded);
    ARRAY_FREE(&options->cores);
    ARRAY_FREE(&options->cpus);
    ARRAY_FREE(&options->threads);
    ARRAY_FREE(&options->pins);
}
