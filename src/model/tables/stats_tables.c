/* The tables of a summary: cores, system calls, futexes, migrations and findings. */
#include "model/tables/tables.h"

#include <math.h>

typedef struct {
    Word name, key;
    uint32_t cpu, node;
    Figures figures;
    const char *sequence;
} CoreRow;

static const TableColumn CORES[] = {
    {NULL, "", COLUMN_TEXT, MEMBER(CoreRow, name)},
    {"cpu", NULL, COLUMN_ID, MEMBER(CoreRow, cpu), "Its number"},
    {"node", NULL, COLUMN_ID, MEMBER(CoreRow, node), "Its NUMA node"},
    {.type = COLUMN_GROUP, MEMBER(CoreRow, figures), .group = &FIGURE_TABLE},
    {"sequence", NULL, COLUMN_TEXT, MEMBER(CoreRow, sequence),
     "Its threads' labels in order, with `_` for idle, and `...` after the first 10,000"},
};
const TableSchema CORE_TABLE =
    SCHEMA(CoreRow, CORES, "stats: cores",
           "A row for each chosen core, without the figures that only the total has.");

static const TableColumn TOTALS[] = {
    {"cpu", NULL, COLUMN_TEXT, MEMBER(CoreRow, key), "Its number, or `all` in the last row"},
    {"unit", NULL, COLUMN_UNIT, {0}, "Of the times"},
    {.type = COLUMN_GROUP, MEMBER(CoreRow, figures), .group = &FIGURE_TABLE},
};
const TableSchema TOTALS_TABLE =
    SCHEMA(CoreRow, TOTALS, "stats --csv", "A row for each chosen core, and one for all of them.");

static Text sequence_of(const SliceList *list, Range window) {
    enum { MOST_ENTRIES = 10000 };
    const size_t end = slices_starting_before(list, window.end);
    Text text = {0};
    size_t i = slices_first_from(list, window.start);
    for (size_t entries = 0; i < end && entries < MOST_ENTRIES; i++) {
        const Slice *slice = slices_at(list, i);
        if (!slice->switches && i + 1 < end)
            continue;
        const bool idle_follows =
            slice->switches && (i + 1 == list->count || slice[1].time.start > slice->time.end);
        text_append(&text, "%s%s%s", entries++ ? " " : "", slice_thread(list->schedule, slice)->label,
                    idle_follows ? " _" : "");
    }
    text_append(&text, "%s", i < end ? " ..." : "");
    return text;
}

static void add_cores(Table *table, const Summary *summary, bool with_sequences) {
    const Schedule *schedule = summary->timeline->schedule;
    table->estimated = summary->stats->estimated;
    for (uint32_t i = 0; i < schedule->lane_count; i++) {
        const Lane *lane = &schedule->lanes[i];
        if (!scope_has_cpu(&summary->scope, lane->cpu))
            continue;
        Text sequence = with_sequences ? sequence_of(&summary->timeline->lanes[i],
                                                     window_of(schedule, summary->scope.range))
                                       : (Text){0};
        CoreRow row = {
            format_word("cpu%u", lane->cpu),       format_word("%u", lane->cpu),     lane->cpu, lane->node,
            figures_of(&summary->stats->cores[i]), table_keep_text(table, &sequence)};
        for (FigureId id = 0; id < FIGURE_COUNT; id++)
            row.figures.at[id] = FIGURES[id].total_only ? NAN : row.figures.at[id];
        table_add(table, &row);
    }
}

Table core_table(const Summary *summary, bool with_sequences) {
    Table table = table_new(&CORE_TABLE, summary->timeline->schedule->clock);
    for (FigureId id = 0; id < FIGURE_COUNT; id++) {
        if (FIGURES[id].total_only)
            *table_column(&table, FIGURES[id].name) = (TableColumn){0};
        else if (!figure_applies(id, summary->timeline))
            table_hide(&table, FIGURES[id].name);
    }
    add_cores(&table, summary, with_sequences);
    return table;
}

Table totals_table(const Summary *summary) {
    Table table = table_new(&TOTALS_TABLE, summary->timeline->schedule->clock);
    add_cores(&table, summary, false);
    table_add(&table, &(CoreRow){.key = {"all"}, .figures = figures_of(&summary->stats->total)});
    return table;
}

typedef struct {
    uint64_t count;
    double mean_latency_us;
} TallyRow;

typedef struct {
    Word name;
    double number, longest_us;
    uint64_t count;
    TallyRow switched, stayed;
} CallRow;

static const TableColumn TALLY[] = {
    {"count", NULL, COLUMN_COUNT, MEMBER(TallyRow, count), "Calls"},
    {"mean_latency_us", NULL, COLUMN_MICROSECONDS, MEMBER(TallyRow, mean_latency_us),
     "Of those with timestamps around them"},
};
const TableSchema CALL_TALLY_TABLE = SCHEMA(TallyRow, TALLY, "Tally", "Some of the calls of one name.");

static const TableColumn CALLS[] = {
    {"name", "", COLUMN_TEXT, MEMBER(CallRow, name), "As Linux has it"},
    {"number", NULL, COLUMN_ID, MEMBER(CallRow, number), "If the trace says"},
    {"count", "count", COLUMN_COUNT, MEMBER(CallRow, count), "Calls in the range", .tone = TONE_STRONG},
    {"switched", NULL, COLUMN_GROUP, MEMBER(CallRow, switched), "Those that gave up the core",
     &CALL_TALLY_TABLE},
    {NULL, "switched", COLUMN_COUNT, MEMBER(CallRow, switched.count)},
    {NULL, "mean latency", COLUMN_MICROSECONDS, MEMBER(CallRow, switched.mean_latency_us)},
    {"stayed", NULL, COLUMN_GROUP, MEMBER(CallRow, stayed), "The others", &CALL_TALLY_TABLE},
    {NULL, "stayed", COLUMN_COUNT, MEMBER(CallRow, stayed.count)},
    {NULL, "mean latency", COLUMN_MICROSECONDS, MEMBER(CallRow, stayed.mean_latency_us)},
    {"longest_latency_us", "longest", COLUMN_MICROSECONDS, MEMBER(CallRow, longest_us), "As recorded"},
};
const TableSchema CALL_TABLE =
    SCHEMA(CallRow, CALLS, "stats: system_calls", "A row for each system call, the most frequent first.");

static TallyRow tally_row(CallTally tally) {
    return (TallyRow){tally.count, tally.timed ? (double)tally.latency_us / (double)tally.timed : NAN};
}

Table call_table(const Summary *summary) {
    Table table = table_new(&CALL_TABLE, (Clock){0});
    ARRAY_EACH (call, &summary->stats->calls)
        table_add(&table,
                  &(CallRow){syscall_name(call->architecture, call->number),
                             call->number == NO_NUMBER ? NAN : (double)call->number,
                             call->switched.timed + call->stayed.timed ? (double)call->longest_us : NAN,
                             call->switched.count + call->stayed.count, tally_row(call->switched),
                             tally_row(call->stayed)});
    return table;
}

typedef struct {
    FutexUsage usage;
    const char *name;
} FutexRow;

static const TableColumn FUTEXES[] = {
    {"name", "name", COLUMN_TEXT, MEMBER(FutexRow, name), "Of the static data there, if any", .place = 1,
     .stretches = true},
    {"address", "address", COLUMN_ADDRESS, MEMBER(FutexRow, usage.address), "Of the word"},
    {"pid", "pid", COLUMN_ID, MEMBER(FutexRow, usage.pid), "Its process", .place = 1, .tone = TONE_SOFT},
    {"waits", "waits", COLUMN_COUNT, MEMBER(FutexRow, usage.waits), "Waits on it", .place = 1},
    {"blocked", "blocked", COLUMN_TIME, MEMBER(FutexRow, usage.blocked), "Summed over them", .place = 1,
     .tone = TONE_STRONG},
};
const TableSchema FUTEX_TABLE =
    SCHEMA(FutexRow, FUTEXES, "stats: futexes", "A row for each futex word, the longest blocked first.");

Table futex_table(const Summary *summary) {
    Table table = table_new(&FUTEX_TABLE, summary->timeline->schedule->clock);
    ARRAY_EACH (futex, &summary->stats->futexes)
        table_add(&table, &(FutexRow){*futex, table_keep(&table, code_data_name(summary->code, futex->thread,
                                                                                futex->address))});
    return table;
}

typedef struct {
    uint32_t from, to;
    uint64_t count;
} MigrationRow;

static const TableColumn MIGRATIONS[] = {
    {"from", NULL, COLUMN_ID, MEMBER(MigrationRow, from), "A CPU"},
    {"to", NULL, COLUMN_ID, MEMBER(MigrationRow, to), "Another"},
    {"count", NULL, COLUMN_COUNT, MEMBER(MigrationRow, count), "Migrations from the one to the other"},
};
const TableSchema MIGRATION_TABLE =
    SCHEMA(MigrationRow, MIGRATIONS, "stats: migration_matrix", "A row for each pair of CPUs with any.");

Table migration_table(const Summary *summary) {
    const Schedule *schedule = summary->timeline->schedule;
    Table table = table_new(&MIGRATION_TABLE, schedule->clock);
    for (uint32_t from = 0; from < schedule->lane_count; from++) {
        for (uint32_t to = 0; to < schedule->lane_count; to++) {
            const uint64_t count = map_get(&summary->stats->migrations, migration_key(from, to));
            if (count)
                table_add(&table, &(MigrationRow){schedule->lanes[from].cpu, schedule->lanes[to].cpu, count});
        }
    }
    return table;
}

typedef struct {
    const char *title, *text;
    Range time;
    bool is_minor;
    ThreadIdentity thread;
} FindingRow;

static const TableColumn FINDINGS[] = {
    {"title", "finding", COLUMN_TEXT, MEMBER(FindingRow, title), "Its [kind](statistics.md#findings)"},
    {"start", NULL, COLUMN_TIME, MEMBER(FindingRow, time.start), "Of the stretch that it is about"},
    {"end", NULL, COLUMN_TIME, MEMBER(FindingRow, time.end), "Of that stretch"},
    {"thread", NULL, COLUMN_GROUP, MEMBER(FindingRow, thread), "That it is about, if one", &IDENTITY_TABLE},
    {"text", "what", COLUMN_TEXT, MEMBER(FindingRow, text), "In words"},
    {"minor", NULL, COLUMN_BOOLEAN, MEMBER(FindingRow, is_minor), "It costs the critical path nothing"},
    {NULL, "when", COLUMN_RANGE, MEMBER(FindingRow, time)},
};
const TableSchema FINDING_TABLE =
    SCHEMA(FindingRow, FINDINGS, "stats: findings", "A row for each finding, the most important first.");

Table finding_table(const Summary *summary, const Findings *findings) {
    const Schedule *schedule = summary->timeline->schedule;
    Table table = table_new(&FINDING_TABLE, schedule->clock);
    for (const Finding *finding = findings->at; finding < findings->at + findings->count; finding++) {
        Text text = {0};
        finding_describe(finding, summary->timeline, summary->code, &text);
        table_add(&table,
                  &(FindingRow){FINDING_KINDS[finding->kind].title, table_keep_text(&table, &text),
                                finding->time, finding->is_minor,
                                finding->thread == NO_THREAD
                                    ? (ThreadIdentity){0}
                                    : thread_identity(&schedule->trace->threads.at[finding->thread])});
    }
    return table;
}
