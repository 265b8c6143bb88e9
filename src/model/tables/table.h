/* Tables. A row is a struct, and a schema declares each of its columns once: the name that programs see, the
 * title that people see, the type, the member that holds it and the line in the manual.
 *
 * The screen and text (view/table.h), CSV and JSON (export/sheet.h), reports and docs/fields.md all follow
 * from that. The schemas are listed in tables.h. */
#pragma once

#include "sched/schedule.h"

#include <stddef.h>

/* How a value is shown. Programs get every kind of number in full. */
typedef enum {
    COLUMN_TEXT,         /* a string or a Word; NULL for none */
    COLUMN_THREAD,       /* a pointer to one: "145" for programs, "F 145" for people */
    COLUMN_FUNCTION,     /* a pointer to one */
    COLUMN_UNIT,         /* of the table's clock; it has no member */
    COLUMN_ADDRESS,      /* "0x4010", as text, since JSON numbers are too short */
    COLUMN_ID,           /* 14023 */
    COLUMN_COUNT,        /* 14,023 */
    COLUMN_BRIEF,        /* 14.0K */
    COLUMN_TIME,         /* on the table's clock */
    COLUMN_MICROSECONDS, /* as recorded */
    COLUMN_PERCENT,      /* 12.3% */
    COLUMN_SHARE,        /* 12% */
    COLUMN_RATIO,        /* 1.23 */
    COLUMN_SPEEDUP,      /* 1.23× */
    COLUMN_FLAG,         /* 0 or 1 */
    COLUMN_BOOLEAN,      /* true or false */
    COLUMN_RANGE,        /* a Range of time, only for people */
    COLUMN_LABEL,        /* a Label, only for people */
    COLUMN_GROUP,        /* a row of another schema: with a name a JSON object, and without one its columns */
} ColumnType;

typedef enum { TONE_PLAIN, TONE_STRONG, TONE_SOFT, TONE_ACCENT, TONE_WARNING } Tone;

/* A figure that is already in words, with a tone of its own. */
typedef struct {
    Word word;
    Tone tone;
} Label;

typedef enum { HELD_OTHERWISE, HELD_U64, HELD_I64, HELD_U32, HELD_DOUBLE, HELD_BOOL, HELD_WORD } Held;

/* A number that may be missing is a double, and then NAN. */
typedef struct {
    size_t offset;
    Held held;
} Member;

/* clang-format off */
#define MEMBER(Row, member) {offsetof(Row, member), _Generic(((Row *)0)->member, uint64_t: HELD_U64, \
    int64_t: HELD_I64, uint32_t: HELD_U32, double: HELD_DOUBLE, bool: HELD_BOOL, Word: HELD_WORD, \
    default: HELD_OTHERWISE)}
#define SCHEMA(Row, columns, heading, about) {columns, COUNT_OF(columns), sizeof(Row), heading, about}
/* clang-format on */

typedef struct TableSchema TableSchema;

typedef struct {
    const char *name;  /* in CSV and JSON, and a promise to scripts; NULL if it is only for people */
    const char *title; /* over the column; NULL if it is only for programs */
    ColumnType type;
    Member member;
    const char *help; /* needed with a name */
    const TableSchema *group;

    const char *label, *brief; /* a longer and a shorter title, if it has them */
    int place;                 /* people see the columns in order of this, and then as declared */
    int width;                 /* the least, so that a list does not shift as it scrolls */
    Tone tone;
    bool stretches;  /* it is cut short where there is no room */
    bool optional;   /* it is left out there */
    bool estimable;  /* it is marked when the table's counts are estimates */
    bool total_only; /* a single core has no such figure */
} TableColumn;

struct TableSchema {
    const TableColumn *columns;
    size_t count, row_bytes;
    const char *heading, *about; /* in the manual */
};

/* A schema's columns, which it may hide or add to, and some rows. */
typedef struct {
    ARRAY(TableColumn) columns;
    ARRAY(char) rows;
    size_t row_bytes;
    Clock clock;
    bool clock_in_row;     /* each row starts with a Clock of its own */
    bool estimated;        /* the counts of every row are */
    Member estimated_flag; /* or, if it is set, a bool that says so of one */
    size_t more_keys;      /* titled columns after the first that it takes to tell the rows apart */
    const char *sorted;    /* the title to mark, or NULL */
    Messages texts;        /* that the rows borrow */
} Table;

Table table_new(const TableSchema *schema, Clock clock);
void table_free(Table *table);
/* A copy that shares all with the table, and frees nothing. */
Table table_borrowed(const Table *table);
/* Copies the row. */
void table_add(Table *table, const void *row);
/* Each takes the text, which may be NULL or empty, and frees it with the table. */
const char *table_keep(Table *table, char *text);
const char *table_keep_text(Table *table, Text *text);

static inline size_t table_count(const Table *table) {
    return table->rows.count / table->row_bytes;
}

static inline const void *table_row(const Table *table, size_t nth) {
    return table->rows.at + nth * table->row_bytes;
}

/* By name, or else by title. There is one. */
TableColumn *table_column(const Table *table, const char *key);
/* Keeps it from people. */
void table_hide(Table *table, const char *key);
/* The titled columns in people's order, for the caller to free. */
typedef ARRAY(TableColumn) TableColumns;
TableColumns table_shown(const Table *table);
/* By the nth of the columns of figures that people see, counted round and round. The largest comes first, and
 * equal rows stay as they were. */
void table_sort(Table *table, size_t nth);

/* NAN if it is missing, or no number. */
double cell_number(const TableColumn *column, const void *row);

/* What programs get. */
typedef struct {
    enum { VALUE_NONE, VALUE_INTEGER, VALUE_NUMBER, VALUE_BOOLEAN, VALUE_TEXT } kind;
    int64_t integer;
    double number;
    const char *text;
} Value;

/* `room` may be used for the text. */
Value cell_value(const Table *table, const TableColumn *column, const void *row, Word *room);
/* What people get. */
const char *cell_text(const Table *table, const TableColumn *column, const void *row, Word *room);
Word number_text(const TableColumn *column, double number, Clock clock, bool estimated);

static inline const void *cell_member(const TableColumn *column, const void *row) {
    return (const char *)row + column->member.offset;
}

static inline const void *cell_pointer(const TableColumn *column, const void *row) {
    return *(const void *const *)cell_member(column, row);
}
