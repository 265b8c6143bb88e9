#include "model/simulation/branches.h"

#include <stdlib.h>

typedef struct {
    InstrRange range;
    Mix mix;
    uint64_t fall_through; /* after a branch that does not say where it went, as in old traces; or 0 */
} Leg;

static bool count_records(void *context, const PassPlace *place, const Record *records, size_t count) {
    (void)place;
    Leg *leg = context;
    Mix mix = leg->mix;
    uint64_t fall_through = leg->fall_through;
    for (const Record *record = records; record < records + count; record++) {
        mix.counts.loads += record->type == RECORD_LOAD;
        mix.counts.stores += record->type == RECORD_STORE;
        if (!record_is_instruction(record))
            continue;
        mix.counts.instrs++;
        mix.taken_branches +=
            record->type == RECORD_BRANCH_TAKEN || (fall_through && record_value(record) != fall_through);
        fall_through = record->type == RECORD_BRANCH ? record_value(record) + record->size : 0;
    }
    leg->mix = mix;
    leg->fall_through = fall_through;
    return true;
}

bool count_mix(const Trace *trace, const InstrRanges *ranges, Mix *mix, Task *task, Error *error) {
    ARRAY(Leg) legs = {0};
    ARRAY_EACH (range, ranges) {
        for (size_t from = range->from, to; from < range->to; from = to) {
            GALLOP(to, position, from + 1, range->to,
                   positions_share_chunk(trace, range->thread, from, position));
            ARRAY_PUSH(&legs, (Leg){{range->thread, from, to}});
        }
    }
    Route *routes = NEW(Route, legs.count);
    for (size_t i = 0; i < legs.count; i++)
        routes[i] = (Route){&legs.at[i].range, 1, &legs.at[i]};
    const bool ok = pass_run(trace, routes, legs.count, &(Visitor){.take = count_records},
                             "Counting branches", task, error);
    *mix = (Mix){0};
    ARRAY_EACH (leg, &legs)
        *mix = (Mix){counts_add(mix->counts, leg->mix.counts), mix->taken_branches + leg->mix.taken_branches};
    free(routes);
    ARRAY_FREE(&legs);
    return ok;
}
