#include "model/tables/table.h"

#include "model/causes/verdict.h"
#include "model/timeline/explain.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static bool is_spliced(const TableColumn *column) {
    return column->type == COLUMN_GROUP && !column->name;
}

Table table_new(const TableSchema *schema, Clock clock) {
    Table table = {.row_bytes = schema->row_bytes, .clock = clock};
    for (const TableColumn *column = schema->columns; column < schema->columns + schema->count; column++) {
        if (!is_spliced(column))
            ARRAY_PUSH(&table.columns, *column);
        for (size_t i = 0; is_spliced(column) && i < column->group->count; i++) {
            TableColumn inner = column->group->columns[i];
            assert(!is_spliced(&inner));
            inner.member.offset += column->member.offset;
            ARRAY_PUSH(&table.columns, inner);
        }
    }
    return table;
}

void table_free(Table *table) {
    ARRAY_FREE(&table->columns);
    ARRAY_FREE(&table->rows);
    messages_free(&table->texts);
}

Table table_borrowed(const Table *table) {
    Table copy = *table;
    copy.columns.capacity = copy.rows.capacity = 0;
    copy.texts = (Messages){0};
    return copy;
}

void table_add(Table *table, const void *row) {
    ARRAY_RESERVE(&table->rows, table->rows.count + table->row_bytes);
    memcpy(table->rows.at + table->rows.count, row, table->row_bytes);
    table->rows.count += table->row_bytes;
}

const char *table_keep(Table *table, char *text) {
    ARRAY_PUSH(&table->texts, text);
    return text;
}

const char *table_keep_text(Table *table, Text *text) {
    const char *kept = table_keep(table, memory_format("%s", text_string(text)));
    ARRAY_FREE(text);
    return kept;
}

TableColumn *table_column(const Table *table, const char *key) {
    TableColumn *found = NULL;
    ARRAY_EACH (column, &table->columns) {
        if (column->name && strcmp(column->name, key) == 0)
            return column;
        found = !found && column->title && strcmp(column->title, key) == 0 ? column : found;
    }
    assert(found);
    return found;
}

void table_hide(Table *table, const char *key) {
    table_column(table, key)->title = NULL;
}

TableColumns table_shown(const Table *table) {
    TableColumns shown = {0};
    ARRAY_EACH (column, &table->columns) {
        if (!column->title)
            continue;
        ARRAY_PUSH(&shown, *column);
        for (TableColumn *at = ARRAY_LAST(&shown); at > shown.at && at[-1].place > column->place; at--) {
            at[0] = at[-1];
            at[-1] = *column;
        }
    }
    return shown;
}

typedef struct {
    double key;
    size_t place;
} Ranked;

static int largest_first(const void *left, const void *right) {
    const Ranked *a = left, *b = right;
    return a->key != b->key ? COMPARE(b->key, a->key) : COMPARE(a->place, b->place);
}

static TableColumn nth_of_figures(const Table *table, size_t nth) {
    TableColumns shown = table_shown(table);
    size_t count = 0;
    ARRAY_EACH (column, &shown)
        if (column->type > COLUMN_ID && column->member.held != HELD_OTHERWISE)
            shown.at[count++] = *column;
    assert(count > 0);
    const TableColumn found = shown.at[nth % count];
    ARRAY_FREE(&shown);
    return found;
}

void table_sort(Table *table, size_t nth) {
    const TableColumn column = nth_of_figures(table, nth);
    ARRAY(Ranked) ranks = {0};
    for (size_t i = 0; i < table_count(table); i++)
        ARRAY_PUSH(&ranks, (Ranked){fmax(cell_number(&column, table_row(table, i)), -INFINITY), i});
    ARRAY_SORT(&ranks, largest_first);

    Table unsorted = {.rows = table->rows, .row_bytes = table->row_bytes};
    memset(&table->rows, 0, sizeof table->rows);
    ARRAY_EACH (rank, &ranks)
        table_add(table, table_row(&unsorted, rank->place));
    table->sorted = column.title;
    table_free(&unsorted);
    ARRAY_FREE(&ranks);
}

/* Cells */

double cell_number(const TableColumn *column, const void *row) {
    const void *member = cell_member(column, row);
    switch (column->member.held) {
    case HELD_U64: return (double)*(const uint64_t *)member;
    case HELD_I64: return (double)*(const int64_t *)member;
    case HELD_U32: return *(const uint32_t *)member;
    case HELD_DOUBLE: return *(const double *)member;
    case HELD_BOOL: return *(const bool *)member;
    default: return NAN;
    }
}

static Clock clock_of(const Table *table, const void *row) {
    return table->clock_in_row ? *(const Clock *)row : table->clock;
}

static Value text_value(const char *text) {
    return (Value){text ? VALUE_TEXT : VALUE_NONE, .text = text};
}

static Value word_value(Word word, Word *room) {
    *room = word;
    return text_value(room->text);
}

Value cell_value(const Table *table, const TableColumn *column, const void *row, Word *room) {
    const void *member = cell_member(column, row);
    switch (column->type) {
    case COLUMN_TEXT:
        return text_value(column->member.held == HELD_WORD ? member : cell_pointer(column, row));
    case COLUMN_THREAD:
        return cell_pointer(column, row) ? word_value(thread_tid_text(cell_pointer(column, row)), room)
                                         : text_value(NULL);
    case COLUMN_FUNCTION: return text_value(((const Function *)cell_pointer(column, row))->name);
    case COLUMN_UNIT: return text_value(clock_unit(clock_of(table, row)));
    case COLUMN_ADDRESS: return word_value(format_word("0x%" PRIx64, *(const uint64_t *)member), room);
    case COLUMN_BOOLEAN: return (Value){VALUE_BOOLEAN, *(const bool *)member};
    default: break;
    }
    assert(column->member.held != HELD_OTHERWISE);
    if (column->member.held == HELD_U64 || column->member.held == HELD_I64)
        return (Value){VALUE_INTEGER, *(const int64_t *)member};
    const double number = cell_number(column, row);
    return column->member.held != HELD_DOUBLE
               ? (Value){VALUE_INTEGER, (int64_t)number}
               : (Value){isfinite(number) ? VALUE_NUMBER : VALUE_NONE, .number = number};
}

Word number_text(const TableColumn *column, double number, Clock clock, bool estimated) {
    const char *about = estimated && column->estimable ? "≈" : "";
    if (isnan(number) || (number == 0 && column->type == COLUMN_BRIEF))
        return format_word("–");
    switch (column->type) {
    case COLUMN_ID: return format_word("%.0f", number);
    case COLUMN_BRIEF: return format_word("%s%s", about, format_compact(number).text);
    case COLUMN_TIME: return format_duration(clock_ns(clock, number));
    case COLUMN_MICROSECONDS: return format_duration(number * NS_PER_US);
    case COLUMN_PERCENT: return format_word("%.1f%%", number);
    case COLUMN_SHARE: return format_percent(number);
    case COLUMN_SPEEDUP: return speedup_text(number);
    default: break;
    }
    return column->type == COLUMN_RATIO && number < 100
               ? format_word("%s%.3g", about, number)
               : format_word("%s%s", about, format_count((uint64_t)round(number)).text);
}

const char *cell_text(const Table *table, const TableColumn *column, const void *row, Word *room) {
    if (column->type == COLUMN_LABEL)
        return ((const Label *)cell_member(column, row))->word.text;
    if (column->type == COLUMN_FUNCTION)
        return ((const Function *)cell_pointer(column, row))->label;
    if (column->type == COLUMN_RANGE)
        return word_value(range_text(clock_of(table, row), *(const Range *)cell_member(column, row)), room)
            .text;
    if (column->type == COLUMN_THREAD && cell_pointer(column, row))
        return word_value(thread_name(cell_pointer(column, row)), room).text;
    const Value value = cell_value(table, column, row, room);
    if (value.kind == VALUE_TEXT)
        return value.text;
    const bool estimated =
        table->estimated || cell_number(&(TableColumn){.member = table->estimated_flag}, row) > 0;
    *room = number_text(column, cell_number(column, row), clock_of(table, row), estimated);
    return room->text;
}
