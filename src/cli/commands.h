/* The commands. Each lives in a file of its name. */
#pragma once

#include "cli/session.h"

typedef bool CommandRun(Session *session);

typedef struct {
    const char *name; /* that of browsing may be left out */
    const char *operands, *summary;
    CommandRun *run;
    size_t most_schedules;
    bool ignores_times; /* so separate recordings may be opened together */
} CommandInfo;

extern const CommandInfo COMMANDS[COMMAND_COUNT];

CommandRun run_browse, run_info, run_stats, run_intervals, run_compare, run_sweep, run_functions, run_links,
    run_locks, run_path, run_memory, run_regions, run_records, run_export, run_index, run_record;

/* Whether the viewer can be shown. */
bool has_terminal(void);

/* Of one command, or with NULL of the program. */
void print_help(const CommandInfo *command);

/* export.c, for the options' request. Sets its format, and refuses options that it would not act on. */
bool choose_format(Session *session);
bool check_request_options(Session *session);
/* Its excerpts or its forecast are set. */
bool write_export(Session *session);
