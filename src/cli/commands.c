#include "cli/commands.h"

const CommandInfo COMMANDS[COMMAND_COUNT] = {
    [COMMAND_BROWSE] = {"", "TRACE...", "Browse the lanes; ? inside lists the keys", run_browse, 8},
    [COMMAND_INFO] = {"info", "TRACE...", "What is in the trace, and what is wrong with it", run_info, 0,
                      .ignores_times = true},
    [COMMAND_STATS] = {"stats", "TRACE...", "Schedule statistics per core and thread", run_stats, 1},
    [COMMAND_INTERVALS] = {"intervals", "TRACE...", "Counts by --microseconds N or --instr-count N",
                           run_intervals, 1},
    [COMMAND_COMPARE] = {"compare", "TRACE...", "Two schedules, or with --against two traces", run_compare,
                         2},
    [COMMAND_SWEEP] = {"sweep", "TRACE...", "How it scales with cores, or with any knob", run_sweep, 1},
    [COMMAND_FUNCTIONS] = {"functions", "TRACE...", "Instructions and calls by function", run_functions, 1},
    [COMMAND_LINKS] = {"links", "TRACE...", "Who started, woke and joined whom", run_links, 1},
    [COMMAND_LOCKS] = {"locks", "TRACE...", "Each lock: who holds it, and who waits", run_locks, 1},
    [COMMAND_PATH] = {"path", "TRACE...", "The critical path, and what a change would gain", run_path, 0},
    [COMMAND_MEMORY] = {"memory", "TRACE...", "Cache misses, and lines that cores fight over", run_memory, 1},
    [COMMAND_REGIONS] = {"regions", "TRACE...", "A few weighted stretches that stand for the run",
                         run_regions, 1},
    [COMMAND_RECORDS] = {"records", "TRACE...", "One thread's instructions, accesses and markers",
                         run_records, 0},
    [COMMAND_EXPORT] = {"export", "TRACE...", "Write a picture or a data file", run_export, 8},
    [COMMAND_INDEX] = {"index", "TRACE...", "Fill the index cache", run_index, 0, .ignores_times = true},
    [COMMAND_RECORD] = {"record", "-- PROGRAM", "Run a program under DynamoRIO, and open the recording",
                        run_record},
};

static void print_usage(const CommandInfo *command) {
    printf("  %-30s%s\n",
           format_word("corelanes %s%s%s", command->name, *command->name ? " " : "", command->operands).text,
           command->summary);
}

static void print_options(uint64_t commands) {
    puts("\nOptions:");
    for (const OptionInfo *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
        if (option->commands & commands)
            printf("  %-25s%s\n",
                   format_word("%s--%s %s", option->letter ? format_word("-%c, ", option->letter).text : "",
                               option->name, option->value ? option->value : "")
                       .text,
                   option->help);
}

void print_help(const CommandInfo *command) {
    const uint64_t commands = command ? BIT(command - COMMANDS) : BITS(0, COMMAND_COUNT - 1);
    if (!command)
        puts("A terminal viewer for DynamoRIO drmemtrace traces: what ran where, and why it waited.\n"
             "Try: corelanes demo:indexer, or corelanes record -- YOUR-PROGRAM\n");
    puts("Usage:");
    for (CommandId id = 0; id < COMMAND_COUNT; id++)
        if (commands & BIT(id))
            print_usage(&COMMANDS[id]);
    print_options(commands);
    if (commands & BIT(COMMAND_EXPORT)) {
        puts("\nFormats:");
        for (size_t i = 0; i < FORMAT_COUNT; i++)
            printf("  %-12s%-13s%s\n", FORMATS[i]->name, FORMATS[i]->ending, FORMATS[i]->summary);
    }
    if (commands & OPTIONS[OPTION_SCHEDULE].commands) {
        puts("\nKnobs for --schedule:");
        for (const KnobInfo *knob = KNOBS; knob < KNOBS + KNOB_COUNT; knob++)
            printf("  %-33s%s\n",
                   format_word("%s=%s", knob->name,
                               knob == &KNOBS[KNOB_CORES] ? "N"
                               : knob->type->repeats      ? "THREADS:N"
                                                          : knob->type->text(knob->standard).text)
                       .text,
                   knob->meaning);
    }
    puts("\nCounts take K, M and G. Exit status: 0 done, 1 failed, 2 bad option or value,\n"
         "3 results given but part of the trace was unreadable, 4 a --fail-if test held.");
}
