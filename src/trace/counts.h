/* What the index counts between sightings.
 *
 * COUNTERS is the one description of these columns. The scan's inner loops, its notes, a history, the cache
 * and the joining of histories are all expanded from it. To count something else, add a line here and raise
 * INDEX_SECTION's version in index/cache.c. */
#pragma once

#include "trace/record.h"

/* X(name, the record types that each count as one, whether a record of size 0 counts, `argument`) */
#define COUNTERS(X, argument)                                                                                \
    X(instrs, INSTRUCTION_TYPES, false, argument)                                                            \
    X(loads, BIT(RECORD_LOAD), true, argument)                                                               \
    X(stores, BIT(RECORD_STORE), true, argument)

#define COUNTER_ID(name, types, sizeless, unused) COUNTER_##name,
enum { COUNTERS(COUNTER_ID, ) COUNTER_COUNT };

/* Declares a member of that type for each counter. */
#define COUNTER_MEMBER(name, types, sizeless, Type) Type name;

typedef struct {
    COUNTERS(COUNTER_MEMBER, uint64_t)
} Counts;

#define COUNTER_COMBINED(name, types, sizeless, operator) a.name operator b.name,

static inline Counts counts_add(Counts a, Counts b) {
    return (Counts){COUNTERS(COUNTER_COMBINED, +)};
}

static inline Counts counts_subtract(Counts a, Counts b) {
    return (Counts){COUNTERS(COUNTER_COMBINED, -)};
}

#define COUNTER_DIFFERS(name, types, sizeless, unused) | (a.name ^ b.name)

static inline bool counts_equal(Counts a, Counts b) {
    return (0 COUNTERS(COUNTER_DIFFERS, )) == 0;
}
