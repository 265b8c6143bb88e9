/* The named figures of a Usage. One table feeds the Stats and Compare views, JSON, CSV and the manual. */
#pragma once

#include "model/stats/stats.h"

typedef enum {
    FIGURE_LENGTH,
    FIGURE_TIME_TO_90,
    FIGURE_INSTRS,
    FIGURE_USER_INSTRS,
    FIGURE_KERNEL_INSTRS,
    FIGURE_THREADS,
    FIGURE_BUSY_PERCENT,
    FIGURE_RUN_PERCENT,
    FIGURE_STALL_PERCENT,
    FIGURE_IDLE_PERCENT,
    FIGURE_WAIT_PERCENT,
    FIGURE_IDLE_TO_LAST_PERCENT,
    FIGURE_IDLES,
    FIGURE_WAITS,
    FIGURE_QUEUE_WAIT,
    FIGURE_SWITCHES,
    FIGURE_VOLUNTARY,
    FIGURE_INVOLUNTARY,
    FIGURE_DIRECT,
    FIGURE_MIGRATIONS,
    FIGURE_INSTRS_PER_SWITCH,
    FIGURE_SWITCHES_PER_KILO,
    FIGURE_SYSCALLS,
    FIGURE_MAYBE_BLOCKING,
    FIGURE_DIRECT_REQUESTS,
    FIGURE_IMBALANCE,
    FIGURE_CORES_PER_THREAD,
    FIGURE_COUNT,
} FigureId;

typedef enum { FORM_COUNT, FORM_TIME, FORM_PERCENT, FORM_RATIO } FigureForm;

typedef struct {
    const char *key;     /* in JSON and CSV: a promise to scripts */
    const char *label;   /* for people */
    const char *heading; /* over a column */
    FigureForm form;
    bool total_only;
    bool cut_makes_estimate;
} FigureInfo;

extern const FigureInfo FIGURES[FIGURE_COUNT];

/* NAN for a ratio with nothing to divide by. Times are on the schedule's clock. */
double figure_value(FigureId id, const Usage *usage);
/* False if the figure can only be 0, or only repeats another, in this schedule. */
bool figure_applies(FigureId id, const Timeline *timeline);
Word figure_text(FigureId id, double value, Clock clock, bool estimated);
