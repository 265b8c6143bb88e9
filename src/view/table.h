/* Tables as cells, for the screen and for text. Each column is as wide as what it shows. */
#pragma once

#include "model/tables/table.h"
#include "view/page.h"

#define NO_ROW SIZE_MAX

/* Adds the titles and the first `most` rows. Columns that do not fit follow in another block, after the keys
 * again. Frees the table. */
void report_table(Page *page, Table table, size_t most);
/* The same, and then says how many of `count` rows were left out. */
void report_first_rows(Page *page, Table table, size_t most, size_t count);

/* For rows that come a few at a time: adds them on one line each, widening the page if they need it. The
 * table keeps its columns' widths for the next. */
void report_rows(Page *page, Table *table, bool with_titles);

/* The titles, and under them as many rows from `first` on as fit. `selected` may be NO_ROW. */
void paint_table(Grid *grid, Area area, const Table *table, size_t first, size_t selected);
