/* Sorting by a whole number, for the millions of items that qsort is too slow for. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

/* Each item starts with a uint64_t, its key, and is a whole number of those long. Equal keys keep their
 * order. */
void sort_by_key(void *items, size_t count, size_t item_bytes);

#define ARRAY_SORT_BY_KEY(array) sort_by_key((array)->at, (array)->count, sizeof *(array)->at)

typedef struct {
    uint64_t key, value;
} Keyed;

typedef ARRAY(Keyed) KeyedList;
