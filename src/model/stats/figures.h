/* The named figures of a Usage, as columns that many tables share. */
#pragma once

#include "model/stats/stats.h"
#include "model/tables/table.h"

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

typedef struct {
    double
        at[FIGURE_COUNT]; /* NAN for a ratio with nothing to divide by. Times are on the schedule's clock */
} Figures;

extern const TableColumn FIGURES[FIGURE_COUNT];
extern const TableSchema FIGURE_TABLE;

Figures figures_of(const Usage *usage);

static inline double figure_value(FigureId id, const Usage *usage) {
    return figures_of(usage).at[id];
}
/* False if the figure can only be 0, or only repeats another, in this schedule. */
bool figure_applies(FigureId id, const Timeline *timeline);

static inline Word figure_text(FigureId id, double value, Clock clock, bool estimated) {
    return number_text(&FIGURES[id], value, clock, estimated);
}
