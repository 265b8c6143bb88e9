/* The reports that both the screen and the command line show. Each adds to a page. */
#pragma once

#include "model/stats/figures.h"
#include "model/stats/summary.h"
#include "model/timeline/notes.h"
#include "view/page.h"

/* trace.c: what is in the trace, and what is wrong with it. */
void report_trace(Page *page, const Trace *trace);
/* Such as "2026-08-01 12:00:00 UTC"; empty if the timestamps are not dates. */
Word trace_date(const Trace *trace);

/* notes.c: a note's number, place and text. */
void paint_note_row(Pen pen, const Schedule *schedule, const Notes *notes, size_t nth, bool selected);
/* Those within the scope, and those that the schedule has no place for. */
void report_notes(Page *page, const Timeline *timeline, const Scope *scope, const Notes *notes);

/* stats.c: needs a summary in depth. */
void report_stats(Page *page, const Summary *summary, size_t most_findings);
/* The verdict, and every finding. */
void report_findings(Page *page, const Summary *summary);
void report_finding(Pen pen, const Finding *finding, const Summary *summary);
/* Such as "recorded, 120–160 ms". */
void describe_scope(const Summary *summary, Text *text);

/* compare.c */
#define OVERHEAD_NOTE "Recorded time includes tracing overhead: compare shapes and counts, not lengths."

/* Every figure, a row each. */
void report_comparison(Page *page, const Summary *a, const Summary *b);

/* The main figures, a column each. */
void report_comparison_across(Page *page, const Summary *a, const Summary *b);
/* A table if there are lines to spare, else one line. */
void report_differing_threads(Page *page, const Summary *a, const Summary *b, int spare_lines);
