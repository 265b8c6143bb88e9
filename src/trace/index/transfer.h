/* The contents of a cache section: a series of values and arrays, each padded to 8 bytes.
 *
 * One function describes a structure by transferring its parts in order, and serves for both writing and
 * reading, so the two cannot disagree. An array that is read borrows its items from the section. */
#pragma once

#include "base/memory.h"

#include <stdint.h>
#include <stdio.h>

typedef struct {
    FILE *out;    /* NULL when reading */
    uint32_t crc; /* of what was written */
    uint8_t *at;  /* what is left to read; aligned to 8 */
    size_t left;
    bool overran;
} Transfer;

static inline size_t transfer_padded(size_t bytes) {
    return (bytes + 7) & ~(size_t)7;
}

/* Returns where the bytes are; NULL if there are too few to read. */
void *transfer_bytes(Transfer *transfer, void *bytes, size_t size);
void transfer_value(Transfer *transfer, void *value, size_t size);
/* The count and then the items. Returns where they are. */
void *transfer_items(Transfer *transfer, void *items, size_t *count, size_t item_bytes);

#define TRANSFER_ARRAY(transfer, array)                                                                      \
    ((array)->at = transfer_items(transfer, (array)->at, &(array)->count, sizeof *(array)->at))
