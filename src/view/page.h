/* Reports: a grid that grows downward as headings, paragraphs and tables are added. The screen scrolls
 * through one, and the command line prints it. */
#pragma once

#include "base/units.h"
#include "view/grid.h"

typedef Grid Page;

Page page_new(Theme theme, int width);

/* Adds a row and returns a pen at its margin. */
Pen page_line(Page *page);
void page_heading(Page *page, const char *heading, const char *remark);
/* Wraps at spaces. Later lines are indented to the pen. */
void page_wrap(Pen pen, Role role, const char *text);
void page_paragraph(Page *page, Role role, const char *text);
/* Wraps so that a shell still takes the lines, copied from the screen, as one command. */
void page_command(Page *page, Role role, const char *command);
/* A label in a fixed column, and its wrapped value. */
void page_fact(Page *page, const char *label, const char *format, ...) PRINTF_LIKE(3);
/* A horizontal bar of `share` of `width` columns; the pen moves by `width`. */
void pen_bar(Pen *pen, Role role, int width, double share);

typedef struct {
    Word word;
    Style style;
} TableCell;

/* The first row holds the headings. The first column is aligned left, and the others right. Columns that do
 * not fit follow in another block, after the first column again, and any further keys. */
typedef struct {
    Page *page;
    size_t columns;   /* set by the end of the first row */
    size_t more_keys; /* columns after the first that it takes to tell the rows apart */
    ARRAY(TableCell) cells;
} Table;

void table_add(Table *table, Role role, Word word);
void table_add_styled(Table *table, Style style, Word word);
/* The first row: texts with '|' between them. More may be added before table_end_headings(). */
void table_headings(Table *table, const char *headings);
void table_end_headings(Table *table);
/* Adds the table to its page and frees it. */
void table_finish(Table *table);
