/* The command line. One table feeds the parser, --help, and the checks of the manual and completions. */
#pragma once

#include "export/export.h"
#include "model/timeline/moments.h"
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
    COMMAND_REGIONS,
    COMMAND_RECORDS,
    COMMAND_EXPORT,
    COMMAND_INDEX,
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
    OPTION_LIST,
    OPTION_CORES,
    OPTION_VARY,
    OPTION_FIT,
    OPTION_WITHOUT_LOCK,
    OPTION_FASTER,
    OPTION_THREAD,
    OPTION_FROM_INSTR,
    OPTION_INSTRS_LISTED,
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

typedef struct {
    const char *name;
    const char *value; /* its name in the help, or NULL if it takes none */
    const char *help;
    uint32_t commands; /* BIT(CommandId) for each that takes it */
    char letter;       /* or 0 */
} OptionInfo;

extern const OptionInfo OPTIONS[OPTION_COUNT];

typedef enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER } ColorChoice;
typedef enum { OUTPUT_FOR_PEOPLE, OUTPUT_JSON, OUTPUT_CSV } OutputKind;

/* Texts are borrowed from the arguments. */
typedef struct {
    CommandId command;
    bool command_named;
    uint64_t given; /* BIT(OptionId) */

    ARRAY(TracePath) paths, against;
    ARRAY(ScheduleSpec) specs;
    ARRAY(const char *) binaries, varied, tests;
    Changes changes;
    FigureStyle style;
    RoiRequest cut;
    CacheShape cache;
    Moment from[2], to[2]; /* for the first and the second schedule */
    const char *cpus, *threads, *thread, *sort, *follow, *pins, *listed_function, *output, *cache_folder;
    uint64_t microseconds, instr_count, from_instr, instrs_listed;
    Numbers cores;
    const ExportFormat *format; /* or NULL */
    PictureKind picture;
    Arrangement arrangement; /* without the followed thread and the pins, which take a trace to find */
    int width;
    uint32_t jobs;
    OutputKind output_kind;
    ColorChoice color;
    bool ascii, light, help, version;
} Options;

static inline bool option_given(const Options *options, OptionId id) {
    return options->given & BIT(id);
}

/* Reorders `argv`. `options` starts zeroed, and is freed whatever the outcome. */
bool options_parse(int argc, char **argv, Options *options, Error *error);
void options_free(Options *options);
