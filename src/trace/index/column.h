/* A sequence of 64-bit values that change slowly, in 4 bytes each: the low halves, and a short list of
 * the items where the high half changes. Any item can be read without decoding others. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

typedef struct {
    uint32_t first_item, high;
} Carry;

typedef struct {
    ARRAY(uint32_t) low;
    ARRAY(Carry) carries; /* the first is for item 0 */
} Column;

static inline uint64_t column_get(const Column *column, size_t item) {
    size_t after = 1;
    if (column->carries.count > 1)
        BISECT(after, i, 1, column->carries.count, column->carries.at[i].first_item <= item);
    return (uint64_t)column->carries.at[after - 1].high << 32 | column->low.at[item];
}

static inline void column_push(Column *column, uint64_t value) {
    const uint32_t high = (uint32_t)(value >> 32);
    if (column->carries.count == 0 || ARRAY_LAST(&column->carries)->high != high)
        ARRAY_PUSH(&column->carries, (Carry){(uint32_t)column->low.count, high});
    ARRAY_PUSH(&column->low, (uint32_t)value);
}
