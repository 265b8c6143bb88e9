#include "model/simulation/block_vectors.h"

#include <pthread.h>

#define BRANCH_TYPES (INSTRUCTION_TYPES & ~BIT(RECORD_INSTR))

void profiles_index(IntervalProfiles *profiles, size_t thread_count) {
    profiles->by_thread = NEW(KeyedList, thread_count);
    ARRAY_EACH (interval, &profiles->intervals)
        for (size_t i = interval->first_range; i < interval->end_range; i++)
            ARRAY_PUSH(&profiles->by_thread[profiles->ranges.at[i].thread],
                       (Keyed){profiles->ranges.at[i].from,
                               (uint64_t)i << 32 | (uint64_t)(interval - profiles->intervals.at)});
    for (size_t id = 0; id < thread_count; id++)
        ARRAY_SORT_BY_KEY(&profiles->by_thread[id]);
}

const IntervalProfile *profile_at(const IntervalProfiles *profiles, Point point) {
    const KeyedList *own = &profiles->by_thread[point.thread];
    size_t after;
    BISECT(after, i, 0, own->count, own->at[i].key <= point.position);
    return after && point.position < profiles->ranges.at[own->at[after - 1].value >> 32].to
               ? &profiles->intervals.at[(uint32_t)own->at[after - 1].value]
               : NULL;
}

void profiles_free(IntervalProfiles *profiles, size_t thread_count) {
    for (size_t id = 0; profiles->by_thread && id < thread_count; id++)
        ARRAY_FREE(&profiles->by_thread[id]);
    ARRAY_EACH (interval, &profiles->intervals)
        map_free(&interval->blocks);
    free(profiles->by_thread);
    ARRAY_FREE(&profiles->intervals);
    ARRAY_FREE(&profiles->ranges);
}

void project(IntervalProfile *interval, uint64_t key, uint64_t instrs) {
    uint64_t signs = (key + 1) * UINT64_C(0x9e3779b97f4a7c15);
    signs = (signs ^ signs >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    for (size_t i = 0; i < PROJECTED_FEATURES; i++)
        interval->projected[i] += signs >> (63 - i) & 1 ? (int64_t)instrs : -(int64_t)instrs;
    interval->projected_instrs += instrs;
}

typedef struct {
    IntervalProfiles *profiles;
    const Sync *sync;
    bool keeps_blocks;
    pthread_mutex_t lock;
} Reading;

/* The ranges of a thread that lie in one chunk. */
typedef struct {
    Reading *all;
    InstrRanges ranges;

    /* Of the range at hand. */
    const InstrRange *range;
    uint64_t instrs, taken_branches;
    Map blocks;
    uint64_t block, block_instrs;
    uint64_t fall_through; /* after a branch that does not say where it went, as in old traces; or 0 */
} Leg;

static void end_block(Leg *leg, uint64_t position) {
    const Sync *sync = leg->all->sync;
    const uint64_t spinning =
        sync && sync->threads[leg->range->thread].spins.count
            ? instrs_spinning(sync, (InstrRange){leg->range->thread, position - leg->block_instrs, position})
            : 0;
    if (leg->block_instrs > spinning)
        *map_at(&leg->blocks, leg->block) += leg->block_instrs - spinning;
    leg->block_instrs = 0;
}

static bool end_range(void *context, Error *error) {
    (void)error;
    Leg *leg = context;
    if (!leg->range)
        return true;
    end_block(leg, leg->range->from + leg->instrs);
    IntervalProfile *interval =
        (IntervalProfile *)profile_at(leg->all->profiles, (Point){leg->range->thread, leg->range->from});
    pthread_mutex_lock(&leg->all->lock);
    interval->taken_branches += leg->taken_branches;
    MAP_EACH (block, &leg->blocks) {
        project(interval, block->key, block->value);
        if (leg->all->keeps_blocks)
            *map_at(&interval->blocks, block->key) += block->value;
    }
    pthread_mutex_unlock(&leg->all->lock);
    map_free(&leg->blocks);
    return true;
}

static void enter_range(void *context, const PassPlace *place) {
    Leg *leg = context;
    end_range(leg, NULL);
    *leg = (Leg){leg->all, leg->ranges, place->range,
                 .fall_through = leg->range && leg->range->to == place->range->from ? leg->fall_through : 0};
}

static bool take_records(void *context, const PassPlace *place, const Record *records, size_t count) {
    Leg *leg = context;
    for (const Record *record = records; record < records + count; record++) {
        if (!record_is_instruction(record))
            continue;
        leg->instrs++;
        leg->block = leg->block_instrs++ ? leg->block : record_value(record);
        leg->taken_branches += record->type == RECORD_BRANCH_TAKEN ||
                               (leg->fall_through && record_value(record) != leg->fall_through);
        leg->fall_through = record->type == RECORD_BRANCH ? record_value(record) + record->size : 0;
        if (BRANCH_TYPES >> record->type & 1)
            end_block(leg, place->range->from + leg->instrs);
    }
    return true;
}

bool read_block_vectors(IntervalProfiles *profiles, const Trace *trace, const Sync *sync, bool keeps_blocks,
                        Task *task, Error *error) {
    Reading reading = {profiles, sync, keeps_blocks, PTHREAD_MUTEX_INITIALIZER};
    ARRAY(Leg) legs = {0};
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        ARRAY_EACH (entry, &profiles->by_thread[id]) {
            const InstrRange range = profiles->ranges.at[entry->value >> 32];
            for (size_t from = range.from, to; from < range.to; from = to) {
                GALLOP(to, position, from + 1, range.to, positions_share_chunk(trace, id, from, position));
                const InstrRange *first = legs.count ? ARRAY_LAST(&legs)->ranges.at : NULL;
                if (!first || first->thread != id || !positions_share_chunk(trace, id, first->from, from))
                    ARRAY_PUSH(&legs, (Leg){&reading});
                ARRAY_PUSH(&ARRAY_LAST(&legs)->ranges, (InstrRange){id, from, to});
            }
        }
    }
    Route *routes = NEW(Route, legs.count);
    for (size_t i = 0; i < legs.count; i++)
        routes[i] = (Route){legs.at[i].ranges.at, legs.at[i].ranges.count, &legs.at[i]};
    const bool ok =
        pass_run(trace, routes, legs.count, &(Visitor){NULL, enter_range, take_records, end_range},
                 "Counting basic blocks", task, error);
    ARRAY_EACH (leg, &legs)
        ARRAY_FREE(&leg->ranges);
    ARRAY_FREE(&legs);
    free(routes);
    return ok;
}
