#include "trace/index/tally.h"

#define PLAIN_TYPES (BITS(0, 16) | BITS(18, 21) | BIT(27) | BIT(29) | BITS(31, RECORD_LAST_KNOWN))

/* All counters share one register, so that a record costs one table look-up and one addition. */
enum { FIELD_BITS = COUNTER_COUNT <= 3 ? 20 : 63 / COUNTER_COUNT, FIELD_MAX = (1 << FIELD_BITS) - 1 };
#define UNUSUAL BIT(63)
#define FIELD_OF(name) (FIELD_BITS * COUNTER_##name)
#define ONE_IF_COUNTED(name, types, sizeless, type) | ((types) >> (type)&1) << FIELD_OF(name)
#define ONE_IF_SIZELESS(name, types, sizeless, unused) | (uint64_t)(sizeless) << FIELD_OF(name)
#define ADD_FIELD(name, types, sizeless, unused) counts->name += fields >> FIELD_OF(name) & FIELD_MAX;

#define WEIGHT(type) (PLAIN_TYPES >> (type)&1 ? 0 COUNTERS(ONE_IF_COUNTED, type) : UNUSUAL)
#define WEIGHTS_5(t) WEIGHT(t), WEIGHT((t) + 1), WEIGHT((t) + 2), WEIGHT((t) + 3), WEIGHT((t) + 4)
#define WEIGHTS_25(t)                                                                                        \
    WEIGHTS_5(t), WEIGHTS_5((t) + 5), WEIGHTS_5((t) + 10), WEIGHTS_5((t) + 15), WEIGHTS_5((t) + 20)
static const uint64_t WEIGHTS[RECORD_LAST_KNOWN + 1] = {WEIGHTS_25(0), WEIGHTS_25(25)};

size_t tally_portable(const Record *records, size_t count, Counts *counts) {
    size_t taken = 0;
    for (bool stopped = false; !stopped && taken < count;) {
        const size_t end = count - taken > FIELD_MAX ? taken + FIELD_MAX : count;
        uint64_t fields = 0;
        for (; taken < end; taken++) {
            const Record *record = &records[taken];
            const uint64_t weight = record->type <= RECORD_LAST_KNOWN ? WEIGHTS[record->type] : UNUSUAL;
            if (weight != UNUSUAL && record->size != 0)
                fields += weight;
            else if (weight != UNUSUAL)
                fields += weight & (0 COUNTERS(ONE_IF_SIZELESS, ));
            else if ((stopped = !record_is_marker(record, MARKER_BRANCH_TARGET)))
                break;
        }
        COUNTERS(ADD_FIELD, )
    }
    return taken;
}

#ifdef __x86_64__
#include "trace/record_vectors.h"

/* How many of 32 records a counter counts. `set` is a constant, so only one of the two tests is compiled. */
AVX2 static inline uint32_t count_in_set(RecordHeads heads, uint64_t set, bool sizeless) {
    const bool is_one_type = (set & (set - 1)) == 0;
    const uint32_t members =
        is_one_type ? equal_to(heads.types, (char)__builtin_ctzll(set)) : ~outside_set(heads.types, set);
    return (uint32_t)__builtin_popcount(sizeless ? members : members & ~equal_to(heads.sizes, 0));
}

#define ADD_GROUP(name, set, sizeless, unused) sum.name += count_in_set(heads, set, sizeless);

AVX2 static size_t tally_avx2(const Record *records, size_t count, Counts *counts) {
    Counts sum = *counts;
    size_t taken = 0;
    for (; taken + VECTOR_RECORDS <= count; taken += VECTOR_RECORDS) {
        const RecordHeads heads = record_heads(records + taken);
        const uint32_t branch_targets =
            equal_to(heads.types, RECORD_MARKER) & equal_to(heads.sizes, MARKER_BRANCH_TARGET);
        if (outside_set(heads.types, PLAIN_TYPES) & ~branch_targets)
            break;
        COUNTERS(ADD_GROUP, )
    }
    *counts = sum;
    return taken + tally_portable(records + taken, count - taken, counts);
}
#endif

Tally *tally_fastest(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return tally_avx2;
#endif
    return tally_portable;
}
