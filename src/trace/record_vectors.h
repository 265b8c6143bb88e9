/* The types and sizes of 32 records at once, for x86-64 processors with AVX2. */
#pragma once

#include "trace/record.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,popcnt")))

enum { VECTOR_RECORDS = 32 };

/* A byte for each record, in the order that in_record_order() mends. Values above 255 become 255. */
typedef struct {
    __m256i types, sizes;
} RecordHeads;

/* The first four bytes of eight records. Those of record N are in lane 3N modulo 8. */
AVX2 static inline __m256i load_heads(const Record *records) {
    const __m256i *words = (const __m256i *)records;
    const __m256i two = _mm256_blend_epi32(_mm256_loadu_si256(words), _mm256_loadu_si256(words + 1), 0x92);
    return _mm256_blend_epi32(two, _mm256_loadu_si256(words + 2), 0x24);
}

/* One 16-bit field of 32 records as bytes. */
AVX2 static inline __m256i pack_bytes(const __m256i heads[4], int shift) {
    __m256i fields[4];
    for (int i = 0; i < 4; i++)
        fields[i] = shift ? _mm256_srli_epi32(heads[i], 16)
                          : _mm256_blend_epi16(heads[i], _mm256_setzero_si256(), 0xaa);
    return _mm256_packus_epi16(_mm256_packs_epi32(fields[0], fields[1]),
                               _mm256_packs_epi32(fields[2], fields[3]));
}

AVX2 static inline RecordHeads record_heads(const Record *records) {
    const __m256i heads[] = {load_heads(records), load_heads(records + 8), load_heads(records + 16),
                             load_heads(records + 24)};
    return (RecordHeads){pack_bytes(heads, 0), pack_bytes(heads, 16)};
}

AVX2 static inline __m256i in_record_order(__m256i bytes) {
    const __m128i lanes = _mm_setr_epi8(0, 3, 6, 1, 4, 7, 2, 5, 8, 11, 14, 9, 12, 15, 10, 13);
    return _mm256_shuffle_epi8(_mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)),
                               _mm256_broadcastsi128_si256(lanes));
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
