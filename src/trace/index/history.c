#include "trace/index/history.h"

void history_add_sighting(History *history, uint64_t timestamp_us, Counts before, uint16_t place) {
    column_push(&history->timestamp_us, timestamp_us);
    column_push(&history->instrs, before.instrs);
    column_push(&history->loads, before.loads);
    column_push(&history->stores, before.stores);
    ARRAY_PUSH(&history->place, place);
}

static void column_cut(Column *column, size_t sighting) {
    column->low.count = sighting;
    while (column->carries.count && ARRAY_LAST(&column->carries)->first_item >= sighting)
        column->carries.count--;
}

void history_cut(History *history, size_t sighting) {
    history->facts.total = history_counts(history, sighting);
    history->facts.exited = false;
    column_cut(&history->timestamp_us, sighting);
    column_cut(&history->instrs, sighting);
    column_cut(&history->loads, sighting);
    column_cut(&history->stores, sighting);
    history->place.count = sighting;
    while (history->events.count && ARRAY_LAST(&history->events)->sightings > sighting)
        history->events.count--;
}

void history_sum_events(History *history) {
    HistoryFacts *facts = &history->facts;
    facts->syscalls = facts->maybe_blocking = facts->kernel_instrs = 0;
    const Event *entered = NULL;
    ARRAY_EACH (event, &history->events) {
        if (event->kind == EVENT_CALL) {
            facts->syscalls += (event->flags & CALL_COUNTED) != 0;
            facts->maybe_blocking += (event->flags & CALL_MAY_BLOCK) != 0;
        } else if (event->kind == EVENT_KERNEL_ENTER || event->kind == EVENT_KERNEL_LEAVE) {
            facts->kernel_instrs += entered ? event->instrs - entered->instrs : 0;
            event->value = facts->kernel_instrs;
            entered = event->kind == EVENT_KERNEL_ENTER ? event : NULL;
        }
    }
    facts->kernel_instrs += entered ? facts->total.instrs - entered->instrs : 0;
}

static void column_free(Column *column) {
    ARRAY_FREE(&column->low);
    ARRAY_FREE(&column->carries);
}

void history_free(History *history) {
    column_free(&history->timestamp_us);
    column_free(&history->instrs);
    column_free(&history->loads);
    column_free(&history->stores);
    ARRAY_FREE(&history->place);
    ARRAY_FREE(&history->events);
}
