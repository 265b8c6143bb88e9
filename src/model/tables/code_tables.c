/* The tables of functions and of one function's instructions. */
#include "model/tables/tables.h"

#include "base/files.h"
#include "code/names/roles.h"

typedef struct {
    const Function *function;
    const char *module, *role;
    Word tid;
    Cost cost;
    double self_percent, total_percent;
    const char *file, *mark;
    bool is_inlined;
} FunctionRow;

static const TableColumn FUNCTIONS[] = {
    {"tid", NULL, COLUMN_TEXT, MEMBER(FunctionRow, tid), "`all` without `--per-thread`"},
    {"module", "module", COLUMN_TEXT, MEMBER(FunctionRow, module), "The file that the function is in",
     .place = 2, .width = 20, .tone = TONE_SOFT, .optional = true},
    {"function", "function", COLUMN_FUNCTION, MEMBER(FunctionRow, function), "Its name, or else its address",
     .place = 1, .width = 40, .stretches = true},
    {NULL, "self", COLUMN_PERCENT, MEMBER(FunctionRow, self_percent), .width = 6},
    {"self", "instrs", COLUMN_BRIEF, MEMBER(FunctionRow, cost.self), "Its own instructions",
     .tone = TONE_SOFT, .estimable = true},
    {NULL, "total", COLUMN_PERCENT, MEMBER(FunctionRow, total_percent), .width = 6},
    {"total", "instrs", COLUMN_BRIEF, MEMBER(FunctionRow, cost.total),
     "With all that it calls, each instruction counted once", .tone = TONE_SOFT, .estimable = true},
    {"calls", "calls", COLUMN_BRIEF, MEMBER(FunctionRow, cost.calls), "Times that it was called", .width = 6,
     .estimable = true},
    {"role", NULL, COLUMN_TEXT, MEMBER(FunctionRow, role), "The thread's, with `--per-thread`"},
    {"file", NULL, COLUMN_TEXT, MEMBER(FunctionRow, file), "The name of its source file, if that is known"},
    {"inlined", NULL, COLUMN_FLAG, MEMBER(FunctionRow, is_inlined),
     "It ran inlined somewhere, which `calls` does not count"},
    {NULL, "", COLUMN_TEXT, MEMBER(FunctionRow, mark), .tone = TONE_SOFT},
};
const TableSchema FUNCTION_TABLE =
    SCHEMA(FunctionRow, FUNCTIONS, "functions",
           "A row for each function, the most instructions of its own first; `functions` in JSON.");

static const TableColumn PATH_FUNCTIONS[] = {
    {"function", NULL, COLUMN_FUNCTION, MEMBER(FunctionRow, function), "Its name, or else its address"},
    {"module", NULL, COLUMN_TEXT, MEMBER(FunctionRow, module), "The file that it is in"},
    {"self", NULL, COLUMN_BRIEF, MEMBER(FunctionRow, cost.self), "Its own instructions on the path"},
    {"total", NULL, COLUMN_BRIEF, MEMBER(FunctionRow, cost.total), "With all that it calls"},
    {"inlined", NULL, COLUMN_FLAG, MEMBER(FunctionRow, is_inlined), "It ran inlined somewhere"},
};
const TableSchema PATH_FUNCTION_TABLE =
    SCHEMA(FunctionRow, PATH_FUNCTIONS, "path: functions", "A row for each function on the path.");

void add_function_rows(Table *table, const Profile *profile, ThreadId thread, size_t first, size_t most) {
    const Code *code = profile->code;
    const Word tid = thread == NO_THREAD ? (Word){"all"} : thread_tid_text(&code->trace->threads.at[thread]);
    table->estimated |= profile->estimated_instrs > 0;
    for (size_t i = first; i < profile->functions.count && i - first < most; i++) {
        const Cost cost = profile->functions.at[i].cost;
        const Function *function = &code->functions.at[profile->functions.at[i].function];
        table_add(table, &(FunctionRow){function, function->module,
                                        thread == NO_THREAD ? "" : thread_role(code, thread), tid, cost,
                                        percent_of((double)cost.self, (double)profile->instrs),
                                        percent_of((double)cost.total, (double)profile->instrs),
                                        function->declared.file ? path_name(function->declared.file) : "",
                                        function->is_inlined ? INLINED_MARK : "", function->is_inlined});
    }
}

Table function_table(const Profile *profile, size_t first, size_t most) {
    Table table = table_new(&FUNCTION_TABLE, (Clock){0});
    add_function_rows(&table, profile, NO_THREAD, first, most);
    return table;
}

static const TableColumn INSTRUCTIONS[] = {
    {"address", NULL, COLUMN_ADDRESS, MEMBER(AnnotatedInstruction, address),
     "In the first process that ran it"},
    {"function", NULL, COLUMN_TEXT, MEMBER(AnnotatedInstruction, place),
     "With the offset, as in `merge+0x1c`"},
    {"count", NULL, COLUMN_COUNT, MEMBER(AnnotatedInstruction, count), "Times that it ran"},
    {"disassembly", NULL, COLUMN_TEXT, MEMBER(AnnotatedInstruction, disassembly),
     "Empty if the trace has no encodings"},
    {"source", NULL, COLUMN_TEXT, MEMBER(AnnotatedInstruction, source), "File and line, if they are known"},
};
const TableSchema INSTRUCTION_TABLE =
    SCHEMA(AnnotatedInstruction, INSTRUCTIONS, "functions --list",
           "A row for each instruction that ran; `instructions` in JSON. `--memory` adds `l1d_misses`.");

static const TableColumn SOURCE_LINES[] = {
    {"file", NULL, COLUMN_TEXT, MEMBER(SourceRow, file), "As it was compiled"},
    {"line", NULL, COLUMN_ID, MEMBER(SourceRow, number), "Its number"},
    {"instructions", NULL, COLUMN_COUNT, MEMBER(SourceRow, instrs),
     "That it ran, with what is inlined there"},
    {"text", NULL, COLUMN_TEXT, MEMBER(SourceRow, text), "The line itself"},
};
const TableSchema SOURCE_TABLE =
    SCHEMA(SourceRow, SOURCE_LINES, "functions --source",
           "A row for each line; `lines` in JSON. `--memory` adds `l1d_misses`.");
