/* Two traces: what changed from one to the other. */
#pragma once

#include "model/compare/difference.h"
#include "view/page.h"

/* Appends what the change comes to, in a sentence or two. */
void describe_difference(const Difference *difference, Text *text);
/* With a NULL `change`, the headings, of which the last is `noun`. */
void paint_change_row(Pen pen, const Change *change, const char *noun, bool selected);
/* The first `most` that changed at all, under a heading. */
void report_changes(Page *page, const ChangeList *changes, const char *heading, const char *noun,
                    size_t most);
/* Work, span and speed-up; then the functions and locks that changed most, and the threads that came or went.
 */
void report_difference(Page *page, const Difference *difference);
/* For under two charts: as much of that as fits in `lines`. */
void report_difference_briefly(Page *page, const Difference *difference, int lines);

/* Appends the threads of that side that have no partner, or "none". */
void describe_lone_threads(const Difference *difference, int side, Text *text);
