#include "view/display.h"

#include <string.h>

Display display_new(const Timeline *timeline, const Scope *scope) {
    Display display = {timeline, scope->cpus, scope->threads, viewport_whole(timeline->schedule->length),
                       .followed = NO_THREAD};
    viewport_show(&display.viewport, scope->range);
    display_order_lanes(&display, LANE_ORDER_NUMBER);
    display_order_threads(&display, THREAD_ORDER_PROCESS, NULL);
    return display;
}

void display_free(Display *display) {
    for (size_t kind = 0; kind < ROWS_KIND_COUNT; kind++)
        ARRAY_FREE(&display->rows[kind].ids);
}

Scope display_scope(const Display *display) {
    const Range range =
        range_length(display->selection) ? display->selection : viewport_visible(&display->viewport);
    return (Scope){range_clip(range, timeline_whole(display->timeline)), display->cpus, display->threads};
}

size_t rows_cursor_place(const RowList *rows) {
    for (size_t place = 0; place < rows->ids.count; place++)
        if (rows->ids.at[place] == rows->cursor_id)
            return place;
    return 0;
}

Gap display_gap_at_cursor(const Display *display, RowsKind kind) {
    const SliceList *list = display_slices(display, kind, display->rows[kind].cursor_id);
    const size_t next = slices_starting_before(list, display->cursor_time);
    const Slice *before = next ? slices_at(list, next - 1) : NULL,
                *after = next < list->count ? slices_at(list, next) : NULL;
    const Time length = list->schedule->length,
               end = kind == ROWS_LANES ? list->schedule->lanes[display->rows[kind].cursor_id].end : length;
    if (end < length && display->cursor_time >= end)
        return (Gap){{end, length}, before, NULL};
    return (Gap){{before ? before->time.end : 0, after ? after->time.start : end}, before, after};
}

const char *lane_order_name(LaneOrder order) {
    static const char *const NAMES[LANE_ORDER_COUNT] = {"CPU number", "NUMA node", "running time",
                                                        "migrations"};
    return NAMES[order];
}

const TableColumn *thread_order_column(ThreadOrder order) {
    static const char *const TITLES[THREAD_ORDER_COUNT] = {"",           "instrs", "CPU time", "switches",
                                                           "migrations", "cores",  "max wait"};
    const TableColumn *column = THREAD_TABLE.columns;
    while (!column->title || strcmp(column->title, TITLES[order]) != 0)
        column++;
    return column;
}

double thread_order_value(ThreadOrder order, const ThreadUsage *usage) {
    return cell_number(thread_order_column(order), &(ThreadRow){.usage = *usage, usage->run + usage->stall});
}

Word thread_order_text(ThreadOrder order, const ThreadUsage *usage, Clock clock) {
    const double value = thread_order_value(order, usage);
    return thread_order_column(order)->type == COLUMN_TIME ? clock_duration(clock, (Time)value)
                                                           : format_compact(value);
}

typedef struct {
    double key;
    uint32_t id;
    bool pinned;
} KeyedRow;

typedef ARRAY(KeyedRow) KeyedRows;

static int by_key(const void *left, const void *right) {
    const KeyedRow *a = left, *b = right;
    if (a->pinned != b->pinned)
        return COMPARE(b->pinned, a->pinned);
    return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->id, b->id);
}

static void set_rows(RowList *rows, KeyedRows *keyed) {
    ARRAY_SORT(keyed, by_key);
    rows->ids.count = rows->pinned = 0;
    ARRAY_EACH (row, keyed) {
        ARRAY_PUSH(&rows->ids, row->id);
        rows->pinned += row->pinned;
    }
    ARRAY_FREE(keyed);
    if (rows->ids.count)
        rows->cursor_id = rows->ids.at[rows_cursor_place(rows)];
}

void display_order_lanes(Display *display, LaneOrder order) {
    const Schedule *schedule = display_schedule(display);
    const Scope scope = display_scope(display);
    KeyedRows keyed = {0};
    for (uint32_t id = 0; id < schedule->lane_count; id++) {
        const Sums sums =
            order >= LANE_ORDER_BUSY ? slices_sums(&display->timeline->lanes[id], scope.range) : (Sums){0};
        const double keys[LANE_ORDER_COUNT] = {0, schedule->lanes[id].node, -(double)sums.run,
                                               -(double)sums.arrivals};
        if (scope_has_cpu(&scope, schedule->lanes[id].cpu))
            ARRAY_PUSH(&keyed, (KeyedRow){keys[order], id,
                                          display->pins[ROWS_LANES] &&
                                              display->pins[ROWS_LANES][schedule->lanes[id].cpu]});
    }
    set_rows(&display->rows[ROWS_LANES], &keyed);
}

void display_order_threads(Display *display, ThreadOrder order, const Stats *stats) {
    const Trace *trace = display_schedule(display)->trace;
    KeyedRows keyed = {0};
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        const double process = thread->workload * 0x1p32 + (double)(uint32_t)thread->history.facts.pid;
        if (!display->threads || display->threads[id])
            ARRAY_PUSH(&keyed,
                       (KeyedRow){order == THREAD_ORDER_PROCESS
                                      ? process
                                      : -thread_order_value(order, &stats->threads[id]),
                                  id, display->pins[ROWS_THREADS] && display->pins[ROWS_THREADS][id]});
    }
    set_rows(&display->rows[ROWS_THREADS], &keyed);
}
