#include "base/map.h"

#include "base/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

struct map_slot {
    uint64_t key;
    uint32_t successor; /* the value plus one, so that zeroed memory is empty */
};

uint32_t *indices_of_none(size_t count)
{
    return memset(memory_resize(NULL, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}

static struct map_slot *find_slot(const struct map *map, uint64_t key)
{
    uint64_t mixed = (key ^ key >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    size_t mask = map->capacity - 1;
    size_t at = (mixed >> 32) & mask;
    while (map->slots[at].successor && map->slots[at].key != key)
        at = (at + 1) & mask;
    return &map->slots[at];
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = memory_zeroed(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].successor)
            *find_slot(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

uint32_t map_get(const struct map *map, uint64_t key)
{
    return map->capacity ? find_slot(map, key)->successor - 1 : NONE;
}

void map_put(struct map *map, uint64_t key, uint32_t value)
{
    assert(value != NONE);
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct map_slot *slot = find_slot(map, key);
    map->count += !slot->successor;
    *slot = (struct map_slot){key, value + 1};
}

uint32_t map_number(struct map *map, uint64_t key)
{
    uint32_t number = map_get(map, key);
    if (number == NONE) {
        number = (uint32_t)map->count;
        map_put(map, key, number);
    }
    return number;
}

struct map map_copy(const struct map *map)
{
    return (struct map){.slots = memory_copy(map->slots, map->capacity, sizeof *map->slots),
                        .capacity = map->capacity,
                        .count = map->count};
}

void map_free(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}
