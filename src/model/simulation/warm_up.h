/* How far back each interval reaches for lines that the caches still have, and so how much warm-up it needs.
 */
#pragma once

#include "model/simulation/block_vectors.h"
#include "model/timeline/timeline.h"

/* Empty when zeroed, but for the first three. */
typedef struct {
    const Timeline *timeline;
    const Scope *scope;
    const IntervalProfiles *profiles;
    Map lines; /* by interval, and by how long before its start they were last used */
} Reuses;

/* For MissRequest. */
void note_reuse(void *context, Point point, Time last_used);
/* The misses that an interval gains by having only that warm-up. */
uint64_t misses_for_want_of(const Reuses *reuses, size_t interval, uint64_t warmup_instrs);
/* The shortest warm-up that adds no more misses than that. */
uint64_t warmup_needed(const Reuses *reuses, size_t interval, uint64_t most_misses);
