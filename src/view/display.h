/* How one schedule is being looked at: all that a painter needs besides a grid. */
#pragma once

#include "code/pass/replay.h"
#include "model/causes/lighting.h"
#include "model/compare/difference.h"
#include "model/tables/tables.h"
#include "model/timeline/notes.h"
#include "view/viewport.h"

typedef enum { ROWS_LANES, ROWS_THREADS, ROWS_KIND_COUNT } RowsKind;

typedef enum {
    COLOUR_BY_THREAD,
    COLOUR_BY_FUNCTION,
    COLOUR_BY_MODULE,
    COLOUR_BY_MISSES,
    COLOURING_COUNT
} Colouring;

static inline bool colouring_needs_code(Colouring colouring) {
    return colouring == COLOUR_BY_FUNCTION || colouring == COLOUR_BY_MODULE;
}

typedef struct {
    ARRAY(uint32_t) ids; /* lanes or ThreadIds, in the order shown */
    size_t pinned;       /* how many of them never scroll away */
    size_t first;        /* how many after those have */
    uint32_t cursor_id;
} RowList;

typedef struct {
    const Timeline *timeline;
    const bool *cpus, *threads; /* as in a Scope; borrowed */
    Viewport viewport;
    RowList rows[ROWS_KIND_COUNT];
    bool dense;
    ThreadId followed; /* or NO_THREAD */
    Range selection;   /* none if it has no length */

    bool has_cursor;
    Time cursor_time;
    const Slice *cursor_slice; /* or NULL */

    const Code *code;     /* these are borrowed, and may be NULL */
    const Detail *detail; /* exact stacks of what is visible, or else at the cursor */
    bool detail_is_whole; /* it covers all that is visible */
    Colouring colouring;  /* counts only with the code, or the misses */
    const Sync *sync;     /* these too are borrowed, and may be NULL */
    const Misses *misses; /* of the whole schedule */
    const Lighting *lighting;
    const Difference *difference; /* if it is of one of two traces */
    const Notes *notes;
    const bool *pins[ROWS_KIND_COUNT]; /* as `cpus` and `threads`: the rows that stay at the top */
} Display;

/* Shows the scope's range, with its rows in their usual order. */
Display display_new(const Timeline *timeline, const Scope *scope);
void display_free(Display *display);

static inline const Schedule *display_schedule(const Display *display) {
    return display->timeline->schedule;
}

static inline const SliceList *display_slices(const Display *display, RowsKind kind, uint32_t id) {
    return kind == ROWS_LANES ? &display->timeline->lanes[id] : &display->timeline->threads[id];
}

static inline Colouring display_colouring(const Display *display) {
    return (display->colouring == COLOUR_BY_MISSES ? display->misses != NULL : display->code != NULL)
               ? display->colouring
               : COLOUR_BY_THREAD;
}

/* A schedule that keeps the program's order leaves them out. */
static inline bool display_has_spins(const Display *display) {
    return display->sync && display->sync->spinning_instrs && !display_schedule(display)->sync;
}

/* The selection if there is one, else the visible range. */
Scope display_scope(const Display *display);
/* The cursor's place in the list; 0 if its row is not shown. */
size_t rows_cursor_place(const RowList *rows);

/* The stretch without slices around the cursor. Either slice may be NULL. */
typedef struct {
    Range time;
    const Slice *before, *after;
} Gap;

/* The list of that kind must not be empty. */
Gap display_gap_at_cursor(const Display *display, RowsKind kind);

typedef enum {
    LANE_ORDER_NUMBER,
    LANE_ORDER_NODE,
    LANE_ORDER_BUSY,
    LANE_ORDER_MIGRATIONS,
    LANE_ORDER_COUNT
} LaneOrder;

typedef enum {
    THREAD_ORDER_PROCESS,
    THREAD_ORDER_INSTRS,
    THREAD_ORDER_CPU_TIME,
    THREAD_ORDER_SWITCHES,
    THREAD_ORDER_MIGRATIONS,
    THREAD_ORDER_CORES,
    THREAD_ORDER_WAIT,
    THREAD_ORDER_COUNT,
} ThreadOrder;

const char *lane_order_name(LaneOrder order);
/* The column of THREAD_TABLE that an order goes by; not for THREAD_ORDER_PROCESS. */
const TableColumn *thread_order_column(ThreadOrder order);
double thread_order_value(ThreadOrder order, const ThreadUsage *usage);
/* Briefly. */
Word thread_order_text(ThreadOrder order, const ThreadUsage *usage, Clock clock);

/* Each makes its list anew, from the chosen CPUs or threads. `stats` may be NULL for THREAD_ORDER_PROCESS. */
void display_order_lanes(Display *display, LaneOrder order);
void display_order_threads(Display *display, ThreadOrder order, const Stats *stats);
