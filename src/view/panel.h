/* The lines under a chart that explain the cursor or the selection. */
#pragma once

#include "view/display.h"
#include "view/page.h"

enum { PANEL_LINES = 4 };

/* Adds PANEL_LINES lines, or for a selection up to `most_lines`. */
void report_cursor(Page *page, const Display *display, RowsKind kind, int most_lines);
/* How to simulate just this stretch: DynamoRIO's command, or at most `most_ranges` instruction ranges. */
void report_simulation(Page *page, const Timeline *timeline, const Scope *scope, size_t most_ranges);

/* A lane's threads in order from slice `first`, with _ for idle, until the pen runs out or `end` comes. */
void paint_sequence(Pen *pen, const SliceList *list, size_t first, size_t end, const Slice *marked);
