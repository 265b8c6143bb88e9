/* The bytes of a section: numbers, texts and lists. One function serves for both writing and reading, so the
 * two cannot disagree. Writing changes nothing. After a read has failed, every number is 0 and every list
 * empty. */
#pragma once

#include <stdio.h>

#include "base/text.h"

#include <stdint.h>

typedef struct {
    FILE *out; /* NULL when reading */
    const uint8_t *at, *end;
    uint32_t layout; /* of what is read */
    bool failed;
} Wire;

static inline Wire wire_over(const Text *bytes, uint32_t layout) {
    const uint8_t *start = (const uint8_t *)text_string(bytes);
    return (Wire){NULL, start, start + bytes->count, layout};
}

/* Whether all was read, and nothing failed. */
static inline bool wire_is_done(const Wire *wire) {
    return !wire->failed && wire->at == wire->end;
}

static inline bool wire_reads(const Wire *wire) {
    return !wire->out;
}

/* Fails a read unless it `holds`. */
static inline void wire_require(Wire *wire, bool holds) {
    wire->failed |= wire_reads(wire) && !holds;
}

/* Seven bits to a byte, the lowest first. Each returns what it wrote or read; more than `most` fails a read.
 */
uint64_t wire_number(Wire *wire, uint64_t value, uint64_t most);
/* As its difference from `base`, with the sign in the lowest bit. */
uint64_t wire_near(Wire *wire, uint64_t value, uint64_t base);
/* As 0 for UINT32_MAX, and otherwise plus 1. It is below `count`. */
uint32_t wire_id_or_none(Wire *wire, uint32_t id, size_t count);
/* Its length and bytes. Reading allocates it. */
void wire_text(Wire *wire, char **text);
/* The same, with NULL as an empty one. */
void wire_text_or_none(Wire *wire, char **text);
void wire_messages(Wire *wire, Messages *messages);
/* Of items that take at least a byte each. */
size_t wire_count(Wire *wire, size_t count);

/* When reading, stores the value in a field of that size. */
void wire_store(const Wire *wire, void *field, size_t bytes, uint64_t value);
#define WIRE(wire, field, most)                                                                              \
    wire_store(wire, &(field), sizeof(field), wire_number(wire, (uint64_t)(field), most))
#define WIRE_NEAR(wire, field, base)                                                                         \
    wire_store(wire, &(field), sizeof(field), wire_near(wire, (uint64_t)(field), (uint64_t)(base)))
#define WIRE_ID_OR_NONE(wire, field, count)                                                                  \
    wire_store(wire, &(field), sizeof(field), wire_id_or_none(wire, field, count))

/* Its length. Reading gives an empty array that many zeroed items. */
#define WIRE_LIST(wire, array)                                                                               \
    wire_items(wire, (void *)&(array)->at, &(array)->count, &(array)->capacity, sizeof *(array)->at)
void wire_items(Wire *wire, void *items_field, size_t *count, size_t *capacity, size_t item_bytes);
