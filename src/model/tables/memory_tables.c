/* The tables of cache misses. */
#include "model/tables/tables.h"

#include <math.h>

static const TableColumn COUNTS[] = {
    {"stall_cycles", "stall cycles", COLUMN_BRIEF, MEMBER(MissFigures, counts.stall_cycles),
     "An [estimate](memory.md#cycles) of the time that the misses cost", .label = "Estimated stall cycles",
     .tone = TONE_STRONG},
    {"l1d_misses", "L1D", COLUMN_BRIEF, MEMBER(MissFigures, counts.l1d),
     "Loads and stores that miss the first level", .label = "L1D misses"},
    {"l1i_misses", "L1I", COLUMN_BRIEF, MEMBER(MissFigures, counts.l1i), "Fetches that do",
     .label = "L1I misses", .optional = true},
    {"l2_misses", NULL, COLUMN_BRIEF, MEMBER(MissFigures, counts.l2),
     "Of both kinds; 0 without a second level"},
    {"ll_misses", "LL", COLUMN_BRIEF, MEMBER(MissFigures, counts.ll), "Of both kinds, that go to memory",
     .label = "Last-level misses"},
    {"transfers", "transfers", COLUMN_BRIEF, MEMBER(MissFigures, counts.transfers),
     "Data misses on a line that another core's store took. These and the next four add up to `l1d_misses`",
     .label = "Transfers"},
    {"first_touch_misses", NULL, COLUMN_BRIEF, MEMBER(MissFigures, counts.first_touch),
     "The thread had never used the line"},
    {"capacity_misses", NULL, COLUMN_BRIEF, MEMBER(MissFigures, counts.capacity),
     "The thread had used too many others since"},
    {"conflict_misses", NULL, COLUMN_BRIEF, MEMBER(MissFigures, counts.conflict),
     "A fully associative cache would have hit"},
    {"cold_misses", NULL, COLUMN_BRIEF, MEMBER(MissFigures, counts.cold),
     "A migration or another thread's turn had left the cache cold"},
    {"false_transfers", NULL, COLUMN_BRIEF, MEMBER(MissFigures, counts.false_transfers),
     "Transfers for bytes that no other core had written"},
    {"l1d_mpki", "per K", COLUMN_RATIO, MEMBER(MissFigures, l1d_mpki),
     "`l1d_misses` per thousand instructions, for the total, a core or a thread", .optional = true},
    {"l1i_mpki", NULL, COLUMN_RATIO, MEMBER(MissFigures, l1i_mpki), "The same for `l1i_misses`"},
    {"ll_mpki", NULL, COLUMN_RATIO, MEMBER(MissFigures, ll_mpki), "The same for `ll_misses`"},
    {NULL, "mostly", COLUMN_TEXT, MEMBER(MissFigures, cause), .tone = TONE_SOFT},
};
const TableSchema MISS_COUNT_TABLE =
    SCHEMA(MissFigures, COUNTS, "memory counts", "Several tables have these.");

MissFigures miss_figures(const MissCounts *counts) {
    const struct {
        uint64_t count;
        const char *words;
    } causes[] = {{0, ""},
                  {counts->transfers, shares_falsely(counts->false_transfers, counts->transfers)
                                          ? "false sharing"
                                          : "true sharing"},
                  {counts->capacity, "capacity"},
                  {counts->conflict, "conflict"},
                  {counts->cold, "switches"},
                  {counts->first_touch, "first touch"}};
    size_t most = 0;
    for (size_t i = 1; i < COUNT_OF(causes); i++)
        most = causes[i].count > causes[most].count ? i : most;
    const double per_instr = counts->instrs ? 1000 / (double)counts->instrs : NAN;
    return (MissFigures){*counts, (double)counts->l1d * per_instr, (double)counts->l1i * per_instr,
                         (double)counts->ll * per_instr, causes[most].words};
}

static const TableColumn TOTALS[] = {
    {"instructions", NULL, COLUMN_COUNT, MEMBER(MissTotals, figures.counts.instrs), "That are counted"},
    {"footprint_lines", NULL, COLUMN_COUNT, MEMBER(MissTotals, footprint_lines),
     "Lines of data that they use"},
    {"shared_lines", NULL, COLUMN_COUNT, MEMBER(MissTotals, shared_lines),
     "Lines that are transferred; only `memory` counts them"},
    {.type = COLUMN_GROUP, MEMBER(MissTotals, figures), .group = &MISS_COUNT_TABLE},
};
const TableSchema MISS_TOTAL_TABLE = SCHEMA(
    MissTotals, TOTALS, "memory: total", "An object. `compare --memory` has one for each side, as `memory`.");

MissTotals miss_totals(const Misses *misses) {
    return (MissTotals){miss_figures(&misses->total), misses->footprint_lines,
                        misses->curve.count ? (double)misses->shared_line_count : NAN};
}

typedef struct {
    const char *list, *name, *label, *function, *module, *within;
    double cpu, tid, instrs, stride_bytes;
    MissFigures figures;
} ListedMisses;

static const TableColumn ROWS[] = {
    {"list", NULL, COLUMN_TEXT, MEMBER(ListedMisses, list),
     "`functions`, `lines`, `variables`, `threads` or `cores`, each a list in JSON. CSV starts with a `total`"},
    {"name", NULL, COLUMN_TEXT, MEMBER(ListedMisses, name),
     "Of what the row is about; a source line's is `FILE:LINE`"},
    {NULL, "", COLUMN_TEXT, MEMBER(ListedMisses, label), .stretches = true},
    {"function", NULL, COLUMN_TEXT, MEMBER(ListedMisses, function),
     "The function itself, or the one that a line or variable costs most in"},
    {"module", NULL, COLUMN_TEXT, MEMBER(ListedMisses, module), "A function's"},
    {"cpu", NULL, COLUMN_ID, MEMBER(ListedMisses, cpu), "A core's"},
    {"tid", NULL, COLUMN_ID, MEMBER(ListedMisses, tid), "A thread's"},
    {"instructions", NULL, COLUMN_COUNT, MEMBER(ListedMisses, instrs), "Of a core or thread"},
    {"stride_bytes", NULL, COLUMN_COUNT, MEMBER(ListedMisses, stride_bytes),
     "Between most misses of its costliest instruction, if they keep to one"},
    {.type = COLUMN_GROUP, MEMBER(ListedMisses, figures), .group = &MISS_COUNT_TABLE},
    {NULL, "in", COLUMN_TEXT, MEMBER(ListedMisses, within), .place = 1, .tone = TONE_SOFT, .stretches = true,
     .optional = true},
};
const TableSchema MISS_TABLE = SCHEMA(
    ListedMisses, ROWS, "memory",
    "A row for each function, source line, variable, thread and core. A variable or line has only misses of data.");

const char *const MEMORY_PART_WORDS[MEMORY_PART_COUNT + 1] = {
    [BY_FUNCTION] = "functions", [BY_SOURCE_LINE] = "lines", [BY_VARIABLE] = "variables",
    [BY_THREAD] = "threads",     [BY_CORE] = "cores",        [PART_SHARING] = "sharing",
    [PART_CURVE] = "curve",      [PART_MAP] = "map"};

static void add_rows(Table *table, const Misses *misses, MissList list) {
    ARRAY_EACH (row, &misses->lists[list])
        table_add(table,
                  &(ListedMisses){
                      MEMORY_PART_WORDS[list], row->name, row->label,
                      list == BY_FUNCTION ? row->name : row->within, list == BY_FUNCTION ? row->within : NULL,
                      row->within, list == BY_CORE ? (double)row->id : NAN,
                      list == BY_THREAD ? (double)misses->trace->threads.at[row->id].history.facts.tid : NAN,
                      list >= BY_THREAD ? (double)row->counts.instrs : NAN,
                      row->stride_bytes ? (double)row->stride_bytes : NAN, miss_figures(&row->counts)});
}

Table miss_table(const Misses *misses) {
    Table table = table_new(&MISS_TABLE, (Clock){0});
    table_add(&table, &(ListedMisses){"total", .cpu = NAN, NAN, (double)misses->total.instrs, NAN,
                                      miss_figures(&misses->total)});
    for (MissList list = 0; list < MISS_LIST_COUNT; list++)
        add_rows(&table, misses, list);
    return table;
}

typedef struct {
    uint64_t address, transfers, false_transfers, cycles, threads;
    const char *name, *kind, *functions, *users, *function;
} SharingRow;

static const TableColumn SHARING[] = {
    {"name", "", COLUMN_TEXT, MEMBER(SharingRow, name),
     "Its variables, where it was allocated, or else the code that uses it", .stretches = true},
    {"address", "line", COLUMN_ADDRESS, MEMBER(SharingRow, address), "Of the line", .tone = TONE_SOFT,
     .optional = true},
    {"kind", "kind", COLUMN_TEXT, MEMBER(SharingRow, kind), "`false` if most transfers are, and else `true`"},
    {"stall_cycles", "stall cycles", COLUMN_BRIEF, MEMBER(SharingRow, cycles),
     "An estimate of what they cost", .tone = TONE_STRONG},
    {"transfers", "transfers", COLUMN_BRIEF, MEMBER(SharingRow, transfers), "Of the line"},
    {"false_transfers", NULL, COLUMN_BRIEF, MEMBER(SharingRow, false_transfers),
     "Those for bytes that no other core had written"},
    {"threads", "threads", COLUMN_COUNT, MEMBER(SharingRow, threads), "That took it from each other"},
    {"functions", NULL, COLUMN_TEXT, MEMBER(SharingRow, functions),
     "That it is transferred for, the most first"},
    {NULL, "in", COLUMN_TEXT, MEMBER(SharingRow, function), .tone = TONE_SOFT, .stretches = true,
     .optional = true},
    {"bytes", NULL, COLUMN_TEXT, MEMBER(SharingRow, users),
     "Who uses which, as in `145 reads 0-7 writes 0-7; 146 reads 8-15`"},
};
const TableSchema SHARING_TABLE =
    SCHEMA(SharingRow, SHARING, "memory: sharing",
           "A row for each line that is transferred, the costliest first, and at most 1,000.");

static void describe_bytes(const char *verb, uint64_t bytes, Text *text) {
    for (const char *lead = verb; bytes; lead = ",") {
        const uint64_t rest = bytes & (bytes + (bytes & (0 - bytes)));
        text_append(text, "%s%d-%d", lead, __builtin_ctzll(bytes), 63 - __builtin_clzll(bytes ^ rest));
        bytes = rest;
    }
}

static Table sharing_table(const Misses *misses) {
    Table table = table_new(&SHARING_TABLE, (Clock){0});
    ARRAY_EACH (line, &misses->sharing) {
        Text functions = {0}, users = {0};
        ARRAY_EACH (function, &line->functions)
            text_append(&functions, "%s%s", functions.count ? ", " : "", *function);
        ARRAY_EACH (user, &line->users) {
            text_append(&users, "%s%s", users.count ? "; " : "",
                        thread_tid_text(&misses->trace->threads.at[user->thread]).text);
            describe_bytes(" reads ", user->read, &users);
            describe_bytes(" writes ", user->written, &users);
        }
        const SharingRow row = {line->address,
                                line->transfers,
                                line->false_transfers,
                                line->cycles,
                                line->users.count,
                                line->name,
                                shares_falsely(line->false_transfers, line->transfers) ? "false" : "true",
                                table_keep_text(&table, &functions),
                                table_keep_text(&table, &users),
                                line->functions.count ? line->functions.at[0] : ""};
        table_add(&table, &row);
    }
    return table;
}

typedef struct {
    uint64_t lines, bytes, misses;
} CurveRow;

static const TableColumn CURVE[] = {
    {"lines", "lines", COLUMN_COUNT, MEMBER(CurveRow, lines), "That the cache holds"},
    {"bytes", NULL, COLUMN_COUNT, MEMBER(CurveRow, bytes), "The same in bytes"},
    {"misses", "misses", COLUMN_COUNT, MEMBER(CurveRow, misses),
     "Of all threads' loads and stores, if they shared it"},
};
const TableSchema CURVE_TABLE =
    SCHEMA(CurveRow, CURVE, "memory: curve",
           "A row for each fully associative cache whose size is a power of two, up to one that holds all.");

Table memory_table(const Misses *misses, MemoryPart part) {
    assert(part != PART_MAP);
    if (part == PART_SHARING)
        return sharing_table(misses);
    Table table = table_new(part == PART_CURVE ? &CURVE_TABLE : &MISS_TABLE, (Clock){0});
    for (size_t i = 0; part == PART_CURVE && i < misses->curve.count; i++)
        table_add(&table, &(CurveRow){BIT(i + 1), BIT(i + 1) * CACHE_LINE_BYTES, misses->curve.at[i]});
    if (part == PART_CURVE)
        return table;
    add_rows(&table, misses, (MissList)part);
    table_hide(&table, (MissList)part < BY_THREAD ? "l1d_mpki" : "in");
    if ((MissList)part == BY_SOURCE_LINE || (MissList)part == BY_VARIABLE)
        table_hide(&table, "l1i_misses");
    return table;
}

void table_add_miss_columns(Table *table, size_t offset) {
    for (size_t i = 0; i < MISS_COUNT_TABLE.count; i++) {
        TableColumn column = MISS_COUNT_TABLE.columns[i];
        column.member.offset += offset;
        column.title = column.label ? column.title : NULL;
        if (column.name && column.member.offset - offset < BINNED_COUNTS * sizeof(uint64_t))
            ARRAY_PUSH(&table->columns, column);
    }
}
