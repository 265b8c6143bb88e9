#include "sync/play/tickets.h"

#include "sync/find/finder.h"

#include <stdlib.h>

/* A timestamp within the hold is certainly so, which an estimate for its start is not. */
static uint64_t time_in_hold_ns(const Thread *thread, const Use *use) {
    const size_t next = span_at_position(thread, use->taken - (use->taken > 0)) + 1;
    return next < thread_sightings(thread) && span_position(thread, next) < use->released
               ? (uint64_t)MAX(thread_seen_us(thread, next), 0) * NS_PER_US
               : position_time_ns(thread, use->taken, &(size_t){next - 1});
}

uint32_t **recorded_tickets(const Sync *sync) {
    KeyedList uses = {0};
    uint32_t **tickets = NEW(uint32_t *, sync->trace->threads.count);
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        const ThreadSync *own = &sync->threads[id];
        tickets[id] = NEW(uint32_t, own->uses.count);
        uint64_t time_ns = 0;
        ARRAY_EACH (use, &own->uses) {
            const uint64_t taken_ns = time_in_hold_ns(&sync->trace->threads.at[id], use);
            time_ns = MAX(time_ns, taken_ns);
            ARRAY_PUSH(&uses, (Keyed){time_ns, (uint64_t)id << 32 | (uint64_t)(use - own->uses.at)});
        }
    }
    ARRAY_SORT_BY_KEY(&uses);
    uint32_t *given = NEW(uint32_t, sync->locks.count);
    ARRAY_EACH (use, &uses)
        tickets[use->value >> 32][(uint32_t)use->value] =
            given[sync->threads[use->value >> 32].uses.at[(uint32_t)use->value].lock]++;
    free(given);
    ARRAY_FREE(&uses);
    return tickets;
}

void tickets_free(const Sync *sync, uint32_t **tickets) {
    for (size_t i = 0; tickets && i < sync->trace->threads.count; i++)
        free(tickets[i]);
    free((void *)tickets);
}
