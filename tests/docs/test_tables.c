#include "docs/manual.h"

#include "base/limits.h"
#include "cli/commands.h"
#include "model/stats/figures.h"
#include "ui/keys/actions.h"
#include "ui/views/views.h"

#include <string.h>

static char *read_man_page(void) {
    return output_of("sed 's/\\\\-/-/g' '%s/packaging/corelanes.1'", SOURCE_DIR);
}

/* The table rows between a heading and the next, without the table's own heading. */
static size_t rows_under(const char *page, const char *heading) {
    const char *start = strstr(page, heading);
    assert_non_null(start);
    const char *end = strstr(start + 1, "\n#");
    size_t rows = 0;
    for (const char *row = start; (row = strstr(row + 1, "\n| ")) && (!end || row < end);)
        rows++;
    return rows - 1;
}

static void every_command_is_documented(void **state) {
    (void)state;
    char *page = read_source("docs/commands.md"), *man = read_man_page();
    for (CommandId id = COMMAND_INFO; id < COMMAND_COUNT; id++) {
        assert_says(page, "\n| `%s` | ", COMMANDS[id].name);
        assert_says(man, ".TP\n.B %s\n", COMMANDS[id].name);
    }
    assert_int_equal(rows_under(page, "# Commands"), COMMAND_COUNT);
    free(page);
    free(man);
}

static void every_option_is_documented(void **state) {
    (void)state;
    char *page = read_source("docs/commands.md"), *man = read_man_page();
    for (const OptionInfo *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        const char *space = option->value ? " " : "", *value = option->value ? option->value : "";
        if (option->letter) {
            assert_says(page, "`-%c`, `--%s%s%s`", option->letter, option->name, space, value);
            assert_says(man, ".BR -%c \", \" --%s", option->letter, option->name);
        } else {
            assert_says(page, "`--%s%s%s`", option->name, space, value);
            assert_says(man, option->value ? ".BI --%s \" %s\"\n" : ".B --%s%s\n", option->name, value);
        }
    }
    free(page);
    free(man);
}

static void no_documented_option_is_made_up(void **state) {
    (void)state;
    char *help = output_of("for command in $(corelanes --help | awk '/^  corelanes/ { print $2 }'); do "
                           "corelanes $command --help; done");
    char *named = output_of("cd '%s' && sed 's/\\\\-/-/g' docs/commands.md packaging/corelanes.1 | "
                            "grep -oE -- '--[a-z][a-z-]+' | sort -u",
                            SOURCE_DIR);
    for (char *rest = named, *option; (option = strsep(&rest, "\n")) && *option;)
        assert_says(help, " %s ", option);
    free(named);
    free(help);
}

static void every_key_is_documented(void **state) {
    (void)state;
    char *page = output_of("tr -d '`' <'%s/docs/keys.md'", SOURCE_DIR);
    size_t rows = 0;
    Bindings bindings = all_bindings();
    ARRAY_EACH (action, &bindings) {
        assert_says(page, "\n| %s | %s |", action->keys, action->help);
        if (action->group)
            rows += rows_under(page, format_word("## %s\n", action->group).text);
    }
    assert_int_equal(rows, bindings.count);
    ARRAY_FREE(&bindings);
    free(page);
}

static void every_knob_is_documented_with_its_default(void **state) {
    (void)state;
    char *page = read_source("docs/scheduling.md"), *man = read_man_page();
    for (KnobId id = 0; id < KNOB_COUNT; id++) {
        const KnobInfo *knob = &KNOBS[id];
        const KnobText standard = id == KNOB_CORES      ? (KnobText){"see below"}
                                  : knob->type->repeats ? (KnobText){"none"}
                                                        : knob->type->text(knob->standard);
        assert_says(page, "| `%s` | %s | %s | %s |", knob->name, standard.text,
                    *knob->dynamorio_flag ? format_word("`-%s`", knob->dynamorio_flag).text : "none",
                    knob->meaning);
        assert_says(man, " %s=%s\n%s", knob->name, id == KNOB_CORES ? " N" : standard.text, knob->meaning);
    }
    assert_int_equal(rows_under(page, "## Knobs"), KNOB_COUNT);
    free(page);
    free(man);
}

static void every_scheduling_rule_has_its_heading(void **state) {
    (void)state;
    char *page = read_source("docs/scheduling.md");
    char *headings = output_of(
        "sed -nE 's|^/\\* ([A-Z][a-z -]+) \\*/$|\\1|p' '%s/src/sched/simulator/rules.c'", SOURCE_DIR);
    assert_contains(headings, "Try to steal\n");
    for (char *rest = headings, *heading; (heading = strsep(&rest, "\n")) && *heading;)
        assert_says(page, "\n### %s\n", heading);
    free(headings);
    free(page);
}

static void every_finding_is_documented(void **state) {
    (void)state;
    char *page = read_source("docs/statistics.md");

    for (FindingKind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        assert_says(page, "\n| %s | ", FINDING_KINDS[kind].title);

    assert_int_equal(rows_under(page, "## Findings"), FINDING_KIND_COUNT);
    assert_says(page, "up to %d slices", COLUMN_EXACT_SLICES);
    free(page);
}

static void every_reason_for_a_slice_to_end_is_documented(void **state) {
    (void)state;
    char *page = read_source("docs/recorded.md");
    for (SliceEnd end = 0; end <= END_CUT; end++)
        assert_says(page, "\n| `%s` | ", slice_end_name(end));
    free(page);
}

static void every_export_format_is_documented(void **state) {
    (void)state;
    char *commands = read_source("docs/commands.md"), *exports = read_source("docs/exports.md"),
         *man = read_man_page();
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        const ExportFormat *format = FORMATS[i];
        assert_says(commands, "`%s`", format->name);
        assert_says(exports, "`%s`", format->name);
        assert_says(exports, "`%s`", format->ending);
        assert_says(man, " %s", format->name);
    }
    free(commands);
    free(exports);
    free(man);
}

static void the_documented_limits_are_those_in_force(void **state) {
    (void)state;
    static const struct {
        const char *what;
        uint64_t limit;
    } LIMITS[] = {{"Files", LIMIT_FILES},
                  {"Threads", LIMIT_THREADS},
                  {"CPUs or simulated cores", LIMIT_CPUS},
                  {"Workloads", LIMIT_WORKLOADS},
                  {"Depth of folders", LIMIT_FOLDER_DEPTH},
                  {"Timestamps and events in one file", LIMIT_TIMESTAMPS_PER_FILE},
                  {"Slices in a schedule", LIMIT_SLICES},
                  {"Width of a snapshot, in columns", LIMIT_WIDTH_COLUMNS},
                  {"Worker threads", LIMIT_WORKERS}};
    char *page = read_source("docs/formats.md");
    for (size_t i = 0; i < COUNT_OF(LIMITS); i++)
        assert_says(page, "| %s | %s |", LIMITS[i].what, format_count(LIMITS[i].limit).text);
    assert_int_equal(rows_under(page, "## Limits"), COUNT_OF(LIMITS));
    free(page);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_command_is_documented),
        cmocka_unit_test(every_option_is_documented),
        cmocka_unit_test(no_documented_option_is_made_up),
        cmocka_unit_test(every_key_is_documented),
        cmocka_unit_test(every_knob_is_documented_with_its_default),
        cmocka_unit_test(every_scheduling_rule_has_its_heading),
        cmocka_unit_test(every_finding_is_documented),
        cmocka_unit_test(every_reason_for_a_slice_to_end_is_documented),
        cmocka_unit_test(every_export_format_is_documented),
        cmocka_unit_test(the_documented_limits_are_those_in_force),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
