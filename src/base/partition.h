/* Numbers that are joined into sets. Each is alone until it is joined to another. */
#pragma once

#include "base/map.h"
#include "base/memory.h"

/* Empty when zeroed. */
typedef struct {
    Map parents; /* by number: another of its set, plus 1; nothing for the set's leader */
} Partition;

/* The same for all numbers of a set. */
static inline uint64_t partition_leader(Partition *partition, uint64_t number) {
    for (uint64_t parent; (parent = map_get(&partition->parents, number)); number = parent - 1) {
        const uint64_t grandparent = map_get(&partition->parents, parent - 1);
        *map_at(&partition->parents, number) = parent = grandparent ? grandparent : parent;
    }
    return number;
}

static inline void partition_join(Partition *partition, uint64_t one, uint64_t other) {
    one = partition_leader(partition, one);
    other = partition_leader(partition, other);
    if (one != other)
        *map_at(&partition->parents, MAX(one, other)) = MIN(one, other) + 1;
}

static inline void partition_free(Partition *partition) {
    map_free(&partition->parents);
}
