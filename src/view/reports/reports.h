/* The reports that both the screen and the command line show. Each adds to a page. */
#pragma once

#include "model/stats/figures.h"
#include "model/stats/summary.h"
#include "model/timeline/notes.h"
#include "view/page.h"

/* trace.c: what is in the trace, and what is wrong with it. */
void report_trace(Page *page, const Trace *trace, bool with_warnings);
/* Such as "2026-08-01 12:00:00 UTC"; empty if the timestamps are not dates. */
Word trace_date(const Trace *trace);

/* notes.c: a note's number, place and text. */
void paint_note_row(Pen pen, const Schedule *schedule, const Notes *notes, size_t nth, bool selected);
void report_notes(Page *page, const Schedule *schedule, const Notes *notes);

/* stats.c: needs a summary in depth. */
void report_stats(Page *page, const Summary *summary, size_t most_findings);
/* The verdict, and every finding. */
void report_findings(Page *page, const Summary *summary);
void report_finding(Pen pen, const Finding *finding, const Summary *summary);
/* Such as "recorded, 120–160 ms". */
void describe_scope(const Summary *summary, Text *text);

/* compare.c */
#define OVERHEAD_NOTE "Recorded time includes tracing overhead: compare shapes and counts, not lengths."

/* In nanoseconds for a time, since two clocks may differ. */
double comparable_value(FigureId id, const Summary *summary);
/* Every figure, a row each. */
void report_comparison(Page *page, const Summary *a, const Summary *b);

enum { COMPARED_A, COMPARED_B, COMPARED_DIFFERENCE, COMPARED_ROWS };
enum { MAIN_FIGURES_MAX = 10 };

typedef struct {
    const char *heading;
    Word cells[COMPARED_ROWS];
} ComparedFigure;

typedef struct {
    ComparedFigure at[MAIN_FIGURES_MAX];
    size_t count;
} MainFigures;

/* Unless `roomy`, the headings are brief, and direct switches are left out if there are none. */
MainFigures main_figures(const Summary *a, const Summary *b, bool roomy);
/* The main figures, a column each. */
void report_comparison_across(Page *page, const Summary *a, const Summary *b);
/* A table if there are lines to spare, else one line. */
void report_differing_threads(Page *page, const Summary *a, const Summary *b, int spare_lines);
