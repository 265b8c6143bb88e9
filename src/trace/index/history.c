#include "trace/index/history.h"

#define EACH_COLUMN(column, history)                                                                         \
    for (Column *column = (history)->columns; column < (history)->columns + HISTORY_COLUMNS; column++)

#define PUSH_COUNT(name, types, sizeless, counts) column_push(&history->name, (counts).name);

void history_add_sighting(History *history, uint64_t timestamp_us, Counts before, uint16_t place) {
    column_push(&history->timestamp_us, timestamp_us);
    COUNTERS(PUSH_COUNT, before)
    ARRAY_PUSH(&history->place, place);
}

void history_cut(History *history, size_t sighting) {
    history->facts.total = history_counts(history, sighting);
    history->facts.exited = false;
    EACH_COLUMN (column, history) {
        column->low.count = sighting;
        while (column->carries.count && ARRAY_LAST(&column->carries)->first_item >= sighting)
            column->carries.count--;
    }
    history->place.count = sighting;
    while (history->events.count && ARRAY_LAST(&history->events)->sightings > sighting)
        history->events.count--;
}

/* Interrupts nest, in each other and in the other two causes. Those do not nest in themselves: a call that
 * never returns has no marker for its end. */
static void follow_kernel_event(uint32_t *depths, const Event *event) {
    uint32_t *depth = &depths[MIN(event->number, KERNEL_INTERRUPT)];
    if (event->kind == EVENT_KERNEL_LEAVE)
        *depth -= *depth > 0;
    else
        *depth = event->number == KERNEL_INTERRUPT ? *depth + 1 : 1;
}

void history_sum_events(History *history) {
    HistoryFacts *facts = &history->facts;
    facts->syscalls = facts->maybe_blocking = facts->kernel_instrs = facts->starts_in_kernel = 0;
    uint32_t depths[KERNEL_INTERRUPT + 1] = {0};
    uint64_t counted_instrs = 0;
    bool in_kernel = false, is_first = true;
    ARRAY_EACH (event, &history->events) {
        if (event->kind == EVENT_CALL) {
            facts->syscalls += (event->flags & CALL_COUNTED) != 0;
            facts->maybe_blocking += (event->flags & CALL_MAY_BLOCK) != 0;
        }
        if (event->kind != EVENT_KERNEL_ENTER && event->kind != EVENT_KERNEL_LEAVE)
            continue;
        if (is_first && event->kind == EVENT_KERNEL_LEAVE) {
            facts->starts_in_kernel = true;
            in_kernel = true;
        }
        is_first = false;
        facts->kernel_instrs += in_kernel ? event->instrs - counted_instrs : 0;
        counted_instrs = event->instrs;
        follow_kernel_event(depths, event);
        in_kernel = depths[KERNEL_CALL] || depths[KERNEL_SWITCH] || depths[KERNEL_INTERRUPT];
        event->value = facts->kernel_instrs;
        event->flags =
            (event->number == KERNEL_CALL ? KERNEL_FOR_CALL : 0) | (in_kernel ? KERNEL_FOLLOWS : 0);
    }
    facts->kernel_instrs += in_kernel ? facts->total.instrs - counted_instrs : 0;
}

History history_borrow(const History *owner) {
    History history = *owner;
    EACH_COLUMN (column, &history)
        column->low.capacity = column->carries.capacity = 0;
    history.place.capacity = history.events.capacity = 0;
    return history;
}

void history_free(History *history) {
    EACH_COLUMN (column, history) {
        ARRAY_FREE(&column->low);
        ARRAY_FREE(&column->carries);
    }
    ARRAY_FREE(&history->place);
    ARRAY_FREE(&history->events);
}
