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

/* Adds each as a warning, after an empty line. */
void page_warnings(Page *page, const Messages *warnings);
