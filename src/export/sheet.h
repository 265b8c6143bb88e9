/* Rows for programs, as CSV or JSON, streamed. */
#pragma once

#include "model/tables/table.h"

#include <jansson.h>
#include <stdio.h>

typedef enum { SHEET_CSV, SHEET_JSON } SheetKind;
typedef struct Sheet Sheet;

/* JSON is the object `head`, which is taken and may be NULL, with the rows as objects in a last member
 * named `list_key`. CSV is a line of names and then the rows. The table gives the columns, and is borrowed.
 */
Sheet *sheet_open(FILE *out, SheetKind kind, const Table *table, json_t *head, const char *list_key);
void sheet_add(Sheet *sheet, const void *row);
/* Every row of a table like its own. */
void sheet_add_all(Sheet *sheet, const Table *rows);
void sheet_close(Sheet *sheet);

/* For a table within a JSON document. One of its rows, as an object. */
json_t *json_row(const Table *table, const void *row);
/* All of them, as a list. Frees the table. */
json_t *json_rows(Table table);
/* A row of that schema, on no clock. */
json_t *json_object_of(const TableSchema *schema, const void *row);
json_t *json_messages(const Messages *messages);

/* Whole values are integers, up to 2^53 - 1 at most; others have four decimals or six digits; NAN is null. */
json_t *json_figure(double value);
/* For any bytes: what cannot be shown becomes '?'. */
json_t *json_printable(const char *text);
/* name, kind, unit, ticks_per_us, cores, partial, times_estimated, and for a synthetic schedule its knobs. */
json_t *json_schedule(const Schedule *schedule);
/* Indented, with a newline after it. Takes `value`. */
void json_print(FILE *out, json_t *value);
