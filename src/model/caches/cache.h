/* One set-associative cache, which replaces the least recently used line. */
#pragma once

#include "model/caches/machine.h"

typedef struct {
    uint64_t tag; /* the line's number plus 1, or 0 for none */
    uint32_t id;  /* the owner's, for the line */
    bool is_dirty;
} CacheWay;

/* It holds nothing when zeroed, and is then not to be used. */
typedef struct {
    CacheWay *ways; /* set by set, the latest used first */
    uint64_t sets;
    uint32_t way_count;
} Cache;

static inline uint64_t shape_sets(CacheShape shape) {
    return shape.bytes ? shape.bytes / CACHE_LINE_BYTES / shape.ways : 0;
}

static inline uint64_t set_of(uint64_t line, uint64_t sets) {
    return sets & (sets - 1) ? line % sets : line & (sets - 1);
}

static inline Cache cache_of_shape(CacheShape shape) {
    return (Cache){shape.bytes ? NEW(CacheWay, shape.bytes / CACHE_LINE_BYTES) : NULL, shape_sets(shape),
                   shape.ways};
}

static inline CacheWay *cache_set(const Cache *cache, uint64_t line) {
    return &cache->ways[set_of(line, cache->sets) * cache->way_count];
}

/* Puts `way` first, and moves back those before `place`. Returns what was there. */
static inline CacheWay set_promote(CacheWay *set, uint32_t place, CacheWay way) {
    for (uint32_t i = 0; i <= place; i++) {
        const CacheWay displaced = set[i];
        set[i] = way;
        way = displaced;
    }
    return way;
}

/* A hit makes it the latest used. NULL for a miss. */
static inline CacheWay *cache_find(const Cache *cache, uint64_t line) {
    CacheWay *set = cache_set(cache, line);
    if (set->tag == line + 1)
        return set;
    uint32_t place = 0;
    for (uint32_t i = 1; i < cache->way_count; i++)
        place |= set[i].tag == line + 1 ? i : 0;
    if (place)
        set_promote(set, place, set[place]);
    return place ? set : NULL;
}

/* After a miss. Returns what it evicts. */
static inline CacheWay cache_fill(const Cache *cache, uint64_t line, uint32_t id) {
    return set_promote(cache_set(cache, line), cache->way_count - 1, (CacheWay){line + 1, id});
}

/* Returns the line as it was, or none. */
static inline CacheWay cache_remove(const Cache *cache, uint64_t line) {
    CacheWay *set = cache->ways ? cache_find(cache, line) : NULL, removed = set ? *set : (CacheWay){0};
    for (uint32_t i = 0; set && i < cache->way_count; i++)
        set[i] = i + 1 < cache->way_count ? set[i + 1] : (CacheWay){0};
    return removed;
}
