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
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,popcnt")))

/* The first four bytes of eight records, in no useful order. */
AVX2 static inline __m256i load_heads(const Record *records) {
    const __m256i *words = (const __m256i *)records;
    const __m256i two = _mm256_blend_epi32(_mm256_loadu_si256(words), _mm256_loadu_si256(words + 1), 0x92);
    return _mm256_blend_epi32(two, _mm256_loadu_si256(words + 2), 0x24);
}

/* One 16-bit field of 32 records as bytes. Values above 255 become 255. */
AVX2 static inline __m256i pack_bytes(const __m256i heads[4], int shift) {
    __m256i fields[4];
    for (int i = 0; i < 4; i++)
        fields[i] = shift ? _mm256_srli_epi32(heads[i], 16)
                          : _mm256_blend_epi16(heads[i], _mm256_setzero_si256(), 0xaa);
    return _mm256_packus_epi16(_mm256_packs_epi32(fields[0], fields[1]),
                               _mm256_packs_epi32(fields[2], fields[3]));
}

/* A bit for each byte of `types` that is not in the 64-bit `set`. */
AVX2 static inline uint32_t outside_set(__m256i types, uint64_t set) {
    const __m256i row = _mm256_and_si256(_mm256_srli_epi16(types, 3), _mm256_set1_epi8(0x1f));
    const __m256i rows = _mm256_shuffle_epi8(_mm256_set_epi64x(0, (int64_t)set, 0, (int64_t)set),
                                             _mm256_min_epu8(row, _mm256_set1_epi8(8)));
    const __m256i bit = _mm256_shuffle_epi8(_mm256_set1_epi64x((int64_t)UINT64_C(0x8040201008040201)),
                                            _mm256_and_si256(types, _mm256_set1_epi8(7)));
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_cmpeq_epi8(_mm256_and_si256(rows, bit), _mm256_setzero_si256()));
}

AVX2 static inline uint32_t equal_to(__m256i bytes, char value) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(value)));
}

/* How many of 32 records a counter counts. `set` is a constant, so only one of the two tests is compiled. */
AVX2 static inline uint32_t count_in_set(__m256i types, __m256i sizes, uint64_t set, bool sizeless) {
    const bool is_one_type = (set & (set - 1)) == 0;
    const uint32_t members =
        is_one_type ? equal_to(types, (char)__builtin_ctzll(set)) : ~outside_set(types, set);
    return (uint32_t)__builtin_popcount(sizeless ? members : members & ~equal_to(sizes, 0));
}

#define ADD_GROUP(name, set, sizeless, unused) sum.name += count_in_set(types, sizes, set, sizeless);

AVX2 static size_t tally_avx2(const Record *records, size_t count, Counts *counts) {
    enum { GROUP = 32 };
    Counts sum = *counts;
    size_t taken = 0;
    for (; taken + GROUP <= count; taken += GROUP) {
        const Record *group = records + taken;
        const __m256i heads[] = {load_heads(group), load_heads(group + 8), load_heads(group + 16),
                                 load_heads(group + 24)};
        const __m256i types = pack_bytes(heads, 0), sizes = pack_bytes(heads, 16);
        const uint32_t branch_targets =
            equal_to(types, RECORD_MARKER) & equal_to(sizes, MARKER_BRANCH_TARGET);
        if (outside_set(types, PLAIN_TYPES) & ~branch_targets)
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
