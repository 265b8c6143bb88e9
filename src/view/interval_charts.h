/* Interval figures as bars, on the same columns as the lanes above them. */
#pragma once

#include "model/simulation/regions.h"
#include "model/stats/intervals.h"
#include "model/tables/tables.h"
#include "view/chart.h"
#include "view/page.h"

typedef ARRAY(Interval) Intervals;

/* As many charts as fit, with names to the left of `plot` and peaks to its right. Per-thread intervals are
 * charted for the thread of the selected one. Returns the line after the last. */
int paint_interval_charts(Grid *grid, const Display *display, const IntervalRequest *request,
                          const Intervals *intervals, size_t selected, Area plot);

typedef enum {
    SERIES_INSTRS,
    SERIES_LOADS,
    SERIES_STORES,
    SERIES_CALLS,
    SERIES_IDLE,
    SERIES_SWITCHES,
    SERIES_MIGRATIONS,
    SERIES_COUNT
} Series;
extern const char *const SERIES_NAMES[SERIES_COUNT];

/* What the Intervals view shows. */
typedef struct {
    const Timeline *timeline;
    IntervalRequest request;
    Intervals rows;
} IntervalTable;

enum { INTERVAL_TABLE_MOST_ROWS = 20000 };

/* A size of 0 becomes a round one that suits the scope. */
IntervalRequest interval_request_sized(const Timeline *timeline, IntervalRequest request);
IntervalTable *interval_table_new(const Timeline *timeline, const IntervalRequest *request, Task *task,
                                  Error *error);
void interval_table_free(IntervalTable *table);
/* At most `most` of its rows, from `first` on. */
Table interval_table_rows(const IntervalTable *counted, size_t first, size_t most);
/* "Every 500 µs". */
Word interval_table_caption(const IntervalTable *table);

/* How many series that kind of interval has. */
static inline int series_count(const IntervalRequest *request) {
    return request->kind == INTERVALS_BY_TIME ? SERIES_COUNT : SERIES_IDLE;
}

/* Sets each column to the highest of the thread's intervals that touch it, so that no spike is lost. Returns
 * the top of the scale. */
double series_columns(const Intervals *intervals, ThreadId thread, Series series, const Viewport *viewport,
                      int columns, double *highest);
