#include "cli/commands.h"

#include "cli/demos.h"

const CommandInfo COMMANDS[COMMAND_COUNT] = {
    [COMMAND_BROWSE] = {"view", "TRACE...", "Browse it; the word view may be left out", run_browse, 8},
    [COMMAND_INFO] = {"info", "TRACE...", "What is in the trace, and what is wrong with it", run_info, 0,
                      .ignores_times = true},
    [COMMAND_STATS] = {"stats", "TRACE...", "The verdict, findings and statistics", run_stats, 1},
    [COMMAND_INTERVALS] = {"intervals", "TRACE...", "Counts by --microseconds N or --instr-count N",
                           run_intervals, 1},
    [COMMAND_COMPARE] = {"compare", "TRACE...", "Two schedules, or with --against two traces", run_compare,
                         2},
    [COMMAND_SWEEP] = {"sweep", "TRACE...", "How it scales with cores, or with any knob", run_sweep, 1},
    [COMMAND_FUNCTIONS] = {"functions", "TRACE...", "Instructions and calls by function", run_functions, 1},
    [COMMAND_LINKS] = {"links", "TRACE...", "Who started, woke and joined whom", run_links, 1},
    [COMMAND_LOCKS] = {"locks", "TRACE...", "Each lock: who holds it, and who waits", run_locks, 1},
    [COMMAND_PATH] = {"path", "TRACE...", "The critical path, and its doubts", run_path, 0},
    [COMMAND_MEMORY] = {"memory", "TRACE...", "Cache misses, and lines that cores fight over", run_memory, 1},
    [COMMAND_REGIONS] = {"regions", "TRACE...", "A few weighted stretches that stand for the run",
                         run_regions, 1},
    [COMMAND_RECORDS] = {"records", "TRACE...", "One thread's instructions, accesses and markers",
                         run_records, 0},
    [COMMAND_EXPORT] = {"export", "TRACE...", "Write a picture or a data file", run_export, 8},
    [COMMAND_INDEX] = {"index", "TRACE...", "Fill the index cache", run_index, 0, .ignores_times = true},
    [COMMAND_RECORD] = {"record", "-- PROGRAM", "Run it under DynamoRIO, and open the recording", run_record},
};

static void print_usage(const CommandInfo *command) {
    printf("  %-30s%s\n", format_word("corelanes %s %s", command->name, command->operands).text,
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

/* It fits 24 lines of 80 columns. */
static void print_overview(void) {
    static const struct {
        const char *question;
        CommandId commands[COMMAND_COUNT]; /* up to COMMAND_COUNT */
    } GROUPS[] = {
        {"Where do I start?", {COMMAND_RECORD, COMMAND_BROWSE, COMMAND_COUNT}},
        {"Why is it slow?",
         {COMMAND_STATS, COMMAND_FUNCTIONS, COMMAND_LOCKS, COMMAND_MEMORY, COMMAND_PATH, COMMAND_LINKS,
          COMMAND_COUNT}},
        {"What would a change gain, or did it?", {COMMAND_SWEEP, COMMAND_COMPARE, COMMAND_COUNT}},
        {"What should I simulate, or send on?", {COMMAND_REGIONS, COMMAND_EXPORT, COMMAND_COUNT}},
        {"What is in the trace?",
         {COMMAND_INFO, COMMAND_INTERVALS, COMMAND_RECORDS, COMMAND_INDEX, COMMAND_COUNT}},
    };
    puts("Usage: corelanes [COMMAND] TRACE...   Try: corelanes " MAIN_DEMO);
    for (size_t i = 0; i < COUNT_OF(GROUPS); i++) {
        puts(GROUPS[i].question);
        for (const CommandId *id = GROUPS[i].commands; *id != COMMAND_COUNT; id++)
            print_usage(&COMMANDS[*id]);
    }
    puts("corelanes COMMAND --help lists a command's options.");
}

void print_help(const CommandInfo *command) {
    if (!command) {
        print_overview();
        return;
    }
    const uint64_t commands = BIT(command - COMMANDS);
    puts("Usage:");
    print_usage(command);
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
