/* A hash map from 64-bit keys to 32-bit values. A zeroed one is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* No index: what a look-up returns for a missing key. It cannot be stored. */
#define NONE UINT32_MAX

/* Returns a new array of indices that are all NONE. */
uint32_t *indices_of_none(size_t count) __attribute__((returns_nonnull));

struct map {
    struct map_slot *slots;
    size_t capacity;
    size_t count;
};

uint32_t map_get(const struct map *map, uint64_t key);
void map_put(struct map *map, uint64_t key, uint32_t value);

/* Numbers keys 0, 1, 2... in order of first appearance. A key is new if its number equals the
 * map's count before the call. */
uint32_t map_number(struct map *map, uint64_t key);

struct map map_copy(const struct map *map);
void map_free(struct map *map);
