/* Two traces: what changed from one to the other. */
#pragma once

#include "model/compare/difference.h"
#include "view/page.h"

/* Appends what the change comes to, in a sentence or two. */
void describe_difference(const Difference *difference, Text *text);
/* How many lead the list that changed at all. */
size_t count_changed(const ChangeList *changes);
/* The first `most` of those, under a heading. The list is one of the difference's. */
void report_changes(Page *page, const Difference *difference, const ChangeList *changes, const char *heading,
                    size_t most);
/* Work, span and speed-up; then the functions and locks that changed most, and the threads that came or went.
 */
void report_difference(Page *page, const Difference *difference);
/* For under two charts: as much of that as fits in `lines`. */
void report_difference_briefly(Page *page, const Difference *difference, int lines);

/* Appends the threads of that side that have no partner, or "none". */
void describe_lone_threads(const Difference *difference, int side, Text *text);
