/* The tables that set two schedules or two traces side by side. */
#include "model/tables/tables.h"

#include "code/names/roles.h"

#include <math.h>

/* Figures */

enum { B_MINUS_A = SIDES, COMPARED };

typedef struct {
    const char *name, *label, *unit;
    double values[COMPARED];
    Label texts[COMPARED];
} ComparisonRow;

static const TableColumn COMPARISON[] = {
    {"figure", NULL, COLUMN_TEXT, MEMBER(ComparisonRow, name),
     "One of the [figures](#figures). With `--against` also `work`, `span`, `parallelism`, `threads`, `cycles`, `memory_cycles`, `function:NAME` or `lock:NAME`. With `--memory` also the [counts of misses](#memory-counts)"},
    {NULL, "", COLUMN_TEXT, MEMBER(ComparisonRow, label), .tone = TONE_SOFT},
    {"a", NULL, COLUMN_RATIO, MEMBER(ComparisonRow, values[BEFORE]), "In the first"},
    {NULL, "A", COLUMN_LABEL, MEMBER(ComparisonRow, texts[BEFORE])},
    {"b", NULL, COLUMN_RATIO, MEMBER(ComparisonRow, values[AFTER]), "In the second"},
    {NULL, "B", COLUMN_LABEL, MEMBER(ComparisonRow, texts[AFTER])},
    {"difference", NULL, COLUMN_RATIO, MEMBER(ComparisonRow, values[B_MINUS_A]), "`b` minus `a`"},
    {NULL, "B − A", COLUMN_LABEL, MEMBER(ComparisonRow, texts[B_MINUS_A])},
    {"unit", NULL, COLUMN_TEXT, MEMBER(ComparisonRow, unit), "`count`, `ns`, `percent` or `ratio`"},
};
const TableSchema COMPARISON_TABLE =
    SCHEMA(ComparisonRow, COMPARISON, "compare --csv", "A row for each figure.");

static Clock clock_of(const Summary *summary) {
    return summary->timeline->schedule->clock;
}

/* A schedule that is over before the range has no shares of it. */
double comparable_value(FigureId id, const Summary *summary) {
    const Usage *total = &summary->stats->total;
    if (FIGURES[id].type == COLUMN_PERCENT && total->span == 0)
        return NAN;
    return FIGURES[id].type == COLUMN_TIME ? clock_ns(clock_of(summary), figure_value(id, total))
                                           : figure_value(id, total);
}

static const Clock NANOSECONDS = {false, NS_PER_US};

static Word difference_text(FigureId id, double change) {
    const bool is_share = FIGURES[id].type == COLUMN_PERCENT;
    if (isnan(change) || change == 0 || (is_share && fabs(change) < 0.05))
        return format_word(isnan(change) ? "–" : "=");
    return format_word(
        "%s%s", change > 0 ? "+" : "−",
        (is_share ? format_word("%.1f pt", fabs(change)) : figure_text(id, fabs(change), NANOSECONDS, false))
            .text);
}

static ComparisonRow compared(const char *name, double a, double b, ColumnType type) {
    const char *unit = type == COLUMN_TIME      ? "ns"
                       : type == COLUMN_PERCENT ? "percent"
                       : type == COLUMN_RATIO   ? "ratio"
                                                : "count";
    return (ComparisonRow){name, name, unit, {a, b, b - a}};
}

static ComparisonRow compared_figure(FigureId id, const Summary *a, const Summary *b) {
    ComparisonRow row =
        compared(FIGURES[id].name, comparable_value(id, a), comparable_value(id, b), FIGURES[id].type);
    row.label = FIGURES[id].label;
    row.texts[BEFORE].word = figure_text(id, row.values[BEFORE], NANOSECONDS, a->stats->estimated);
    row.texts[AFTER].word = figure_text(id, row.values[AFTER], NANOSECONDS, b->stats->estimated);
    row.texts[B_MINUS_A] = (Label){difference_text(id, row.values[B_MINUS_A]), TONE_ACCENT};
    return row;
}

static bool applies(FigureId id, const Summary *a, const Summary *b) {
    return figure_applies(id, a->timeline) || figure_applies(id, b->timeline);
}

static void add_changes(Table *table, const char *prefix, const ChangeList *changes) {
    ARRAY_EACH (change, changes) {
        const ComparisonRow row =
            compared(table_keep(table, memory_format("%s:%s", prefix, change->name)),
                     (double)change->instrs[BEFORE], (double)change->instrs[AFTER], COLUMN_COUNT);
        table_add(table, &row);
    }
}

static void add_misses(Table *table, const Misses *a, const Misses *b, bool all) {
    const MissTotals totals[SIDES] = {miss_totals(a), miss_totals(b)};
    for (const TableColumn *column = MISS_COUNT_TABLE.columns;
         column < MISS_COUNT_TABLE.columns + MISS_COUNT_TABLE.count; column++) {
        if (!column->name || (!all && !column->label))
            continue;
        ComparisonRow row = compared(column->name, cell_number(column, &totals[BEFORE].figures),
                                     cell_number(column, &totals[AFTER].figures), column->type);
        row.label = column->label;
        for (int side = BEFORE; side < SIDES; side++)
            row.texts[side].word = number_text(column, row.values[side], NANOSECONDS, false);
        row.texts[B_MINUS_A] = (Label){change_in_percent(row.values[BEFORE], row.values[AFTER]), TONE_ACCENT};
        table_add(table, &row);
    }
}

Table comparison_table(const Summary *a, const Summary *b, const Difference *difference, bool all) {
    Table table = table_new(&COMPARISON_TABLE, NANOSECONDS);
    for (Measure id = 0; difference && id < MEASURE_COUNT; id++) {
        const ComparisonRow row = compared(MEASURE_WORDS[id], difference_measure(difference, id, BEFORE),
                                           difference_measure(difference, id, AFTER),
                                           id == MEASURE_PARALLELISM ? COLUMN_RATIO : COLUMN_COUNT);
        table_add(&table, &row);
    }
    for (FigureId id = 0; id < FIGURE_COUNT; id++) {
        const ComparisonRow row = compared_figure(id, a, b);
        if (all || applies(id, a, b))
            table_add(&table, &row);
    }
    if (a->misses)
        add_misses(&table, a->misses, b->misses, all);
    if (difference) {
        add_changes(&table, "function", &difference->functions);
        add_changes(&table, "lock", &difference->locks);
    }
    return table;
}

Table comparison_across(const Summary *a, const Summary *b, bool roomy) {
    static const FigureId MAIN[] = {
        FIGURE_LENGTH, FIGURE_IDLE_PERCENT, FIGURE_STALL_PERCENT,     FIGURE_VOLUNTARY,  FIGURE_INVOLUNTARY,
        FIGURE_DIRECT, FIGURE_MIGRATIONS,   FIGURE_INSTRS_PER_SWITCH, FIGURE_QUEUE_WAIT, FIGURE_IMBALANCE};
    const bool any_direct = a->stats->total.direct_switches || b->stats->total.direct_switches;
    struct {
        const char *name;
        Label figures[COUNT_OF(MAIN)];
    } rows[COMPARED] = {{"A"}, {"B"}, {roomy ? "B − A" : "B−A"}};
    Table table = {.row_bytes = sizeof *rows};
    ARRAY_PUSH(&table.columns, (TableColumn){NULL, "", COLUMN_TEXT, .tone = TONE_STRONG});
    for (size_t i = 0; i < COUNT_OF(MAIN); i++) {
        const TableColumn *figure = &FIGURES[MAIN[i]];
        const ComparisonRow values = compared_figure(MAIN[i], a, b);
        for (size_t row = 0; row < COMPARED; row++)
            rows[row].figures[i] = values.texts[row];
        if (applies(MAIN[i], a, b) && (MAIN[i] != FIGURE_DIRECT || any_direct || roomy))
            ARRAY_PUSH(&table.columns, (TableColumn){NULL,
                                                     roomy || !figure->brief ? figure->title : figure->brief,
                                                     COLUMN_LABEL,
                                                     {(size_t)((char *)&rows->figures[i] - (char *)rows)}});
    }
    for (size_t row = 0; row < COMPARED; row++)
        table_add(&table, &rows[row]);
    return table;
}

/* Threads on two schedules */

typedef struct {
    ThreadRow a, b;
    Label switches, migrations, queue_wait, finish;
} DifferingRow;

static const TableColumn DIFFERING[] = {
    {"a", NULL, COLUMN_GROUP, MEMBER(DifferingRow, a), "The thread on the first schedule", &THREAD_TABLE},
    {"b", NULL, COLUMN_GROUP, MEMBER(DifferingRow, b), "On the second", &THREAD_TABLE},
    {NULL, "differ most", COLUMN_THREAD, MEMBER(DifferingRow, a.thread)},
    {NULL, "switches", COLUMN_LABEL, MEMBER(DifferingRow, switches)},
    {NULL, "migrations", COLUMN_LABEL, MEMBER(DifferingRow, migrations)},
    {NULL, "queue wait", COLUMN_LABEL, MEMBER(DifferingRow, queue_wait)},
    {NULL, "finishes at", COLUMN_LABEL, MEMBER(DifferingRow, finish)},
};
const TableSchema DIFFERING_TABLE =
    SCHEMA(DifferingRow, DIFFERING, "compare: threads_that_differ_most", "Up to eight rows.");

static Label from_to(Word from, Word to) {
    return (Label){format_word("%s → %s", from.text, to.text)};
}

static Word finish_text(const Summary *summary, const ThreadUsage *usage) {
    const double percent =
        percent_of((double)(usage->end - summary->scope.range.start), summary->stats->total.length);
    return usage->present ? format_percent(percent) : format_word("–");
}

Table differing_table(const Summary *a, const Summary *b) {
    const DifferingThreads most = threads_that_differ(a, b);
    Table table = table_new(&DIFFERING_TABLE, clock_of(a));
    for (const ThreadId *id = most.at; id < most.at + most.count; id++) {
        const ThreadUsage *x = &a->stats->threads[*id], *y = &b->stats->threads[*id];
        table_add(&table, &(DifferingRow){thread_row(a, *id), thread_row(b, *id),
                                          from_to(format_count(x->switches), format_count(y->switches)),
                                          from_to(format_count(x->migrations), format_count(y->migrations)),
                                          from_to(clock_duration(clock_of(a), x->queued),
                                                  clock_duration(clock_of(b), y->queued)),
                                          from_to(finish_text(a, x), finish_text(b, y))});
    }
    return table;
}

/* Two traces */

typedef struct {
    Change change;
    Label difference, percent;
} ChangeRow;

static const TableColumn FUNCTION_CHANGES[] = {
    {"function", NULL, COLUMN_TEXT, MEMBER(ChangeRow, change.name),
     "Its name. Its pieces and inlined copies count with it"},
    {NULL, "function, by its own instructions", COLUMN_TEXT, MEMBER(ChangeRow, change.label), .place = 1,
     .tone = TONE_STRONG, .stretches = true},
    {"module", NULL, COLUMN_TEXT, MEMBER(ChangeRow, change.detail), "The file that it is in"},
    {"a", "A", COLUMN_BRIEF, MEMBER(ChangeRow, change.instrs[BEFORE]),
     "Its own instructions in the first trace", .width = 7},
    {"b", "B", COLUMN_BRIEF, MEMBER(ChangeRow, change.instrs[AFTER]), "In the second", .width = 7},
    {NULL, "B − A", COLUMN_LABEL, MEMBER(ChangeRow, difference), .width = 7},
    {NULL, "", COLUMN_LABEL, MEMBER(ChangeRow, percent), .width = 7},
    {"calls_a", NULL, COLUMN_COUNT, MEMBER(ChangeRow, change.counts[BEFORE]), "Its calls in the first"},
    {"calls_b", NULL, COLUMN_COUNT, MEMBER(ChangeRow, change.counts[AFTER]), "In the second"},
};
const TableSchema FUNCTION_CHANGE_TABLE = SCHEMA(ChangeRow, FUNCTION_CHANGES, "compare --against: functions",
                                                 "A row for each name, the largest change first.");

static const TableColumn LOCK_CHANGES[] = {
    {"name", "lock, by instructions held", COLUMN_TEXT, MEMBER(ChangeRow, change.name),
     "Its symbol, or the function that uses it most", .place = 1, .tone = TONE_STRONG, .stretches = true},
    {"kind", NULL, COLUMN_TEXT, MEMBER(ChangeRow, change.detail), "One of the [kinds](causes.md#locks)"},
    {"a", "A", COLUMN_BRIEF, MEMBER(ChangeRow, change.instrs[BEFORE]),
     "Instructions run while holding it, in the first trace", .width = 7},
    {"b", "B", COLUMN_BRIEF, MEMBER(ChangeRow, change.instrs[AFTER]), "In the second", .width = 7},
    {NULL, "B − A", COLUMN_LABEL, MEMBER(ChangeRow, difference), .width = 7},
    {NULL, "", COLUMN_LABEL, MEMBER(ChangeRow, percent), .width = 7},
    {"acquisitions_a", NULL, COLUMN_COUNT, MEMBER(ChangeRow, change.counts[BEFORE]),
     "Times that it was taken in the first"},
    {"acquisitions_b", NULL, COLUMN_COUNT, MEMBER(ChangeRow, change.counts[AFTER]), "In the second"},
};
const TableSchema LOCK_CHANGE_TABLE = SCHEMA(ChangeRow, LOCK_CHANGES, "compare --against: locks",
                                             "A row for each name, the largest change first.");

Word change_in_percent(double before, double after) {
    if (isnan(before + after) || before == after)
        return format_word(before == after ? "=" : "–");
    if (before == 0)
        return format_word("new");
    if (fabs(after / before - 1) < 0.0005)
        return format_word("0.0%%");
    return after >= 10 * before
               ? format_word("%s×", format_compact(round(after / before)).text)
               : format_word("%s%.1f%%", after > before ? "+" : "−", 100 * fabs(after / before - 1));
}

Table change_table(const Difference *difference, const ChangeList *changes, size_t first, size_t most) {
    Table table =
        table_new(changes == &difference->locks ? &LOCK_CHANGE_TABLE : &FUNCTION_CHANGE_TABLE, (Clock){0});
    for (size_t i = first; i < changes->count && i - first < most; i++) {
        const double before = (double)changes->at[i].instrs[BEFORE],
                     after = (double)changes->at[i].instrs[AFTER];
        ChangeRow row = {changes->at[i], {{"="}, TONE_SOFT}};
        if (before != after) {
            row.difference = (Label){
                format_word("%s%s", after > before ? "+" : "−", format_compact(fabs(after - before)).text),
                after > before ? TONE_WARNING : TONE_ACCENT};
            row.percent =
                (Label){after == 0 ? format_word("gone") : change_in_percent(before, after), TONE_SOFT};
        }
        table_add(&table, &row);
    }
    return table;
}

typedef struct {
    ThreadIdentity identity;
    uint64_t instrs;
    const char *role;
} PartnerRow;

typedef struct {
    PartnerRow a, b;
} PairRow;

static const TableColumn PARTNER[] = {
    {.type = COLUMN_GROUP, MEMBER(PartnerRow, identity), .group = &IDENTITY_TABLE},
    {"instructions", NULL, COLUMN_COUNT, MEMBER(PartnerRow, instrs), "All that it ran"},
    {"role", NULL, COLUMN_TEXT, MEMBER(PartnerRow, role), "The function that it was started for"},
};
const TableSchema PARTNER_TABLE = SCHEMA(PartnerRow, PARTNER, "Partner", "One thread of a pair.");

static const TableColumn PAIR[] = {
    {"a", NULL, COLUMN_GROUP, MEMBER(PairRow, a), "In the first trace; null if the thread is new",
     &PARTNER_TABLE},
    {"b", NULL, COLUMN_GROUP, MEMBER(PairRow, b), "In the second; null if it is gone", &PARTNER_TABLE},
};
const TableSchema PAIR_TABLE =
    SCHEMA(PairRow, PAIR, "compare --against: threads",
           "A row for each pair of threads, and for each thread without a partner.");

static PartnerRow partner_row(const Sync *sync, ThreadId id) {
    if (id == NO_THREAD)
        return (PartnerRow){0};
    const Thread *thread = &sync->trace->threads.at[id];
    return (PartnerRow){thread_identity(thread), thread_instrs(thread),
                        sync->code ? thread_role(sync->code, id) : NULL};
}

Table pair_table(const Difference *difference) {
    const Sync *before = difference->sides[BEFORE]->sync, *after = difference->sides[AFTER]->sync;
    Table table = table_new(&PAIR_TABLE, (Clock){0});
    for (ThreadId id = 0; id < before->trace->threads.count; id++)
        table_add(&table,
                  &(PairRow){partner_row(before, id), partner_row(after, difference->partners[BEFORE][id])});
    for (ThreadId id = 0; id < after->trace->threads.count; id++)
        if (difference->partners[AFTER][id] == NO_THREAD)
            table_add(&table, &(PairRow){.b = partner_row(after, id)});
    return table;
}
