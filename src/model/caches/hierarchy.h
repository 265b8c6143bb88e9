/* The caches of all cores, kept coherent. docs/memory.md has the rules. */
#pragma once

#include "model/caches/cache.h"
#include "model/caches/line_ids.h"
#include "model/caches/references.h"

/* What the cores know of a line of data. Only its owner can have written since `fresh` was last cleared. */
typedef struct {
    uint64_t holders; /* a bit for each core that may have it, counted round and round */
    uint64_t fresh;   /* bytes that are written, and that its losers have not been told of */
    uint32_t losers;  /* the first of a list, plus 1 */
    uint32_t owner;   /* plus 1: no other core has it */
} LineState;

/* A core that lost a line to another's store. */
typedef struct {
    uint64_t written; /* bytes, since then */
    uint32_t core, next;
} Loser;

typedef struct {
    Cache levels[LEVEL_LL];
} Core;

typedef struct {
    const Machine *machine;
    Core *cores; /* each is empty until it is used */
    uint32_t core_count;
    Cache last;
    LineIds ids;
    ARRAY(LineState) lines;
    ARRAY(Loser) losers;
    uint32_t unused_losers;
} Hierarchy;

typedef enum { TRANSFER_NONE, TRANSFER_TRUE, TRANSFER_FALSE } TransferKind;

typedef struct {
    bool misses;       /* the first level */
    CacheLevel served; /* then; LEVEL_COUNT for memory */
    TransferKind transfer;
    bool robs, flushes; /* a store took the line from other cores; one of those had written it */
    uint32_t line;      /* its id, for data */
    uint64_t evicted;   /* a dirty line of the first level, plus 1 */
} Outcome;

Hierarchy *hierarchy_new(const Machine *machine, uint32_t cores);
void hierarchy_free(Hierarchy *hierarchy);

static inline uint64_t reference_bytes(const Reference *reference) {
    return (UINT64_MAX >> (CACHE_LINE_BYTES - reference->bytes)) << reference->address % CACHE_LINE_BYTES;
}

/* Deals with a load or store that concerns only the first level, and returns its line's id. Otherwise 0. */
static inline uint32_t hierarchy_hit(Hierarchy *hierarchy, uint32_t core, const Reference *reference) {
    const Cache *cache = &hierarchy->cores[core].levels[LEVEL_L1D];
    CacheWay *way = reference->kind <= REFERENCE_STORE && cache->ways
                        ? cache_find(cache, reference->address >> CACHE_LINE_BITS)
                        : NULL;
    if (!way || reference->kind == REFERENCE_LOAD)
        return way ? way->id : 0;
    LineState *line = &hierarchy->lines.at[way->id];
    if (line->owner != core + 1)
        return 0;
    line->fresh |= reference_bytes(reference);
    way->is_dirty = true;
    return way->id;
}

/* Deals with any reference but an allocation. */
Outcome hierarchy_take(Hierarchy *hierarchy, uint32_t core, const Reference *reference);
