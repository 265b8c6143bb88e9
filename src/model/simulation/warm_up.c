#include "model/simulation/warm_up.h"

#include <math.h>

/* Times are in classes that each reach a tenth further back than the one before. */
enum { CLASSES_PER_DOUBLING = 7, CLASSES = 512 };

void note_reuse(void *context, Point point, Time last_used) {
    Reuses *reuses = context;
    const IntervalProfile *interval = profile_at(reuses->profiles, point);
    if (interval && last_used < interval->time.start)
        ++*map_at(&reuses->lines, (uint64_t)(interval - reuses->profiles->intervals.at) * CLASSES +
                                      (uint64_t)ceil(CLASSES_PER_DOUBLING *
                                                     log2((double)(interval->time.start - last_used))));
}

static uint64_t instrs_of_class(const Reuses *reuses, size_t interval, size_t number) {
    const Time start = reuses->profiles->intervals.at[interval].time.start;
    const Time back = (Time)MIN(ceil(exp2((double)number / CLASSES_PER_DOUBLING)), (double)start);
    return scope_use(reuses->timeline,
                     &(Scope){{start - back, start}, reuses->scope->cpus, reuses->scope->threads})
        .sums.instrs;
}

uint64_t misses_for_want_of(const Reuses *reuses, size_t interval, uint64_t warmup_instrs) {
    uint64_t misses = 0;
    for (size_t number = 0; number < CLASSES; number++) {
        const uint64_t lines = map_get(&reuses->lines, interval * CLASSES + number);
        misses += lines && instrs_of_class(reuses, interval, number) > warmup_instrs ? lines : 0;
    }
    return misses;
}

uint64_t warmup_needed(const Reuses *reuses, size_t interval, uint64_t most_misses) {
    uint64_t misses = 0;
    for (size_t number = CLASSES; number-- > 0;)
        if ((misses += map_get(&reuses->lines, interval * CLASSES + number)) > most_misses)
            return instrs_of_class(reuses, interval, number);
    return 0;
}
