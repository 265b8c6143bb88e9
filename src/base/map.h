/* A hash map from 64-bit keys to 64-bit values. Empty when zeroed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key, value;
    bool used;
} MapSlot;

typedef struct {
    MapSlot *slots; /* `capacity` of them, in no useful order */
    size_t count, capacity;
} Map;

/* The key's value, made 0 if the key is new. The pointer holds until the next call. */
uint64_t *map_at(Map *map, uint64_t key);
/* 0 if the key is absent. */
uint64_t map_get(const Map *map, uint64_t key);
/* For a key that will soon be looked up, in a map too large for the processor's cache. */
void map_prefetch(const Map *map, uint64_t key);
void map_free(Map *map);

#define MAP_EACH(slot, map)                                                                                  \
    for (MapSlot *slot = map_next(map, (map)->slots); slot; slot = map_next(map, slot + 1))

/* The first slot in use from `from` on, or NULL. */
static inline MapSlot *map_next(const Map *map, MapSlot *from) {
    for (; map->count && from < map->slots + map->capacity; from++)
        if (from->used)
            return from;
    return NULL;
}
