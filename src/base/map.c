#include "base/map.h"

#include "base/memory.h"

static size_t hash_of(uint64_t key) {
    return (size_t)((key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static MapSlot *slot_for(const Map *map, uint64_t key) {
    for (size_t at = hash_of(key);; at++) {
        MapSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->used || slot->key == key)
            return slot;
    }
}

static void grow(Map *map) {
    const Map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->slots = memory_dense(map->capacity, sizeof(MapSlot));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].used)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint64_t *map_at(Map *map, uint64_t key) {
    if (2 * map->count >= map->capacity)
        grow(map);
    MapSlot *slot = slot_for(map, key);
    if (!slot->used) {
        *slot = (MapSlot){.key = key, .used = true};
        map->count++;
    }
    return &slot->value;
}

uint64_t map_get(const Map *map, uint64_t key) {
    return map->capacity ? slot_for(map, key)->value : 0;
}

void map_prefetch(const Map *map, uint64_t key) {
    if (map->capacity)
        __builtin_prefetch(&map->slots[hash_of(key) & (map->capacity - 1)]);
}

void map_free(Map *map) {
    free(map->slots);
    *map = (Map){0};
}
