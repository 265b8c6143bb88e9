/* The command line. One table feeds the parser, --help, and the checks of the manual and completions. */
#pragma once

#include "export/export.h"
#include "model/timeline/moments.h"
#include "record/launcher.h"
#include "trace/choices.h"

typedef enum {
    COMMAND_BROWSE,
    COMMAND_INFO,
    COMMAND_STATS,
    COMMAND_INTERVALS,
    COMMAND_COMPARE,
    COMMAND_SWEEP,
    COMMAND_FUNCTIONS,
    COMMAND_LINKS,
    COMMAND_LOCKS,
    COMMAND_PATH,
    COMMAND_MEMORY,
    COMMAND_REGIONS,
    COMMAND_RECORDS,
    COMMAND_EXPORT,
    COMMAND_INDEX,
    COMMAND_RECORD,
    COMMAND_COUNT,
} CommandId;

typedef enum {
    OPTION_DEMO,
    OPTION_WORKLOAD,
    OPTION_AGAINST,
    OPTION_FAIL_IF,
    OPTION_BINARIES,
    OPTION_SCHEDULE,
    OPTION_FROM,
    OPTION_TO,
    OPTION_CPUS,
    OPTION_THREADS,
    OPTION_MICROSECONDS,
    OPTION_INSTR_COUNT,
    OPTION_PER_THREAD,
    OPTION_INLINED,
    OPTION_LIST,
    OPTION_SOURCE,
    OPTION_CALLERS,
    OPTION_TOGETHER,
    OPTION_CORES,
    OPTION_VARY,
    OPTION_FIT,
    OPTION_CHART,
    OPTION_WITHOUT_LOCK,
    OPTION_FASTER,
    OPTION_PAD,
    OPTION_MEMORY,
    OPTION_MACHINE,
    OPTION_TABLE,
    OPTION_THREAD,
    OPTION_FROM_INSTR,
    OPTION_HOW_MANY,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_REGION,
    OPTION_WARMUP,
    OPTION_PER_CORE,
    OPTION_CACHE,
    OPTION_ANONYMOUS,
    OPTION_VIEW,
    OPTION_SORT,
    OPTION_FOLLOW,
    OPTION_COLOR_BY,
    OPTION_MARK,
    OPTION_SPINNING,
    OPTION_PIN,
    OPTION_DENSE,
    OPTION_COLLAPSE_GAPS,
    OPTION_SHARED_AXIS,
    OPTION_WIDTH,
    OPTION_HEIGHT,
    OPTION_TITLE,
    OPTION_LEGEND,
    OPTION_PRUNE,
    OPTION_FUNCTIONS,
    OPTION_SKIP,
    OPTION_LENGTH,
    OPTION_EVERY,
    OPTION_MAX_SIZE,
    OPTION_TRACER,
    OPTION_DYNAMORIO,
    OPTION_JSON,
    OPTION_CSV,
    OPTION_JOBS,
    OPTION_NO_CACHE,
    OPTION_CACHE_DIR,
    OPTION_ASCII,
    OPTION_COLOR,
    OPTION_THEME,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT,
} OptionId;

typedef struct Options Options;
typedef struct OptionInfo OptionInfo;

struct OptionInfo {
    const char *name;
    const char *value; /* its name in the help, or NULL if it takes none */
    const char *help;
    uint32_t commands; /* BIT(CommandId) for each that takes it */
    char letter;       /* or 0 */

    /* NULL if option_given() tells all. */
    bool (*read)(const OptionInfo *option, const char *text, Options *options, Error *error);
    size_t offset; /* of its field in Options */
    uint64_t least, most;
    const char *const *words; /* that it chooses among; ends with NULL */
    bool repeats;             /* otherwise a second, different value is refused */
    Settings needs;           /* a picture or an export has to take one of these; 0 if it suits all */
};

extern const OptionInfo OPTIONS[OPTION_COUNT];

typedef enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER } ColorChoice;
typedef enum { BACKGROUND_DARK, BACKGROUND_LIGHT } Background;
typedef enum { OUTPUT_FOR_PEOPLE, OUTPUT_JSON, OUTPUT_CSV } OutputKind;

extern const char *const COLOR_WORDS[];

/* Texts are borrowed from the arguments. */
struct Options {
    CommandId command;
    bool command_named;
    const char
        *given[OPTION_COUNT]; /* each one's last value; empty if it takes none, and NULL if it is not there */

    /* All that needs no trace to be understood. */
    ExportRequest request;
    RecordRequest recording;

    ARRAY(TracePath) paths, against;
    ARRAY(ScheduleSpec) specs;
    Words binaries, varied, tests;
    Moment from[2], to[2]; /* for the first and the second schedule */
    Text cpus, threads, pins;
    const char *thread, *sort, *follow, *listed_function, *cache_folder, *charted;
    Machine machine;
    MemoryPart memory_part;
    uint64_t microseconds, instr_count, from_instr, count;
    Numbers cores;
    int jobs;
    OutputKind output_kind;
    ColorChoice color;
    Background background;
    bool ascii;
};

static inline bool option_given(const Options *options, OptionId id) {
    return options->given[id] != NULL;
}

static inline bool options_count_misses(const Options *options) {
    return option_given(options, OPTION_MEMORY) || option_given(options, OPTION_MACHINE);
}

/* Sets `*place` to that of the text among the words, which end with NULL. */
bool choose_word(const char *text, const char *const *words, int *place, Error *error);
/* Refuses the first option that would have no effect on `what`, which takes those settings. */
bool options_all_act(const Options *options, Settings takes, const char *what, Error *error);

/* Reorders `argv`. `options` starts zeroed, and is freed whatever the outcome. */
bool options_parse(int argc, char **argv, Options *options, Error *error);
void options_free(Options *options);
