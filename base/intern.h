/* Numbers distinct byte strings 0, 1, 2... in order of first appearance. A zeroed one is empty. */
#pragma once

#include "base/array.h"
#include "base/map.h"

#include <stdbool.h>

struct intern_entry {
    void *bytes;
    size_t size;
};

struct intern {
    struct map by_hash;
    ARRAY(struct intern_entry) entries;
};

/* Returns the number of the bytes, which are copied. `is_new` may be NULL. */
uint32_t intern_bytes(struct intern *table, const void *bytes, size_t size, bool *is_new);
uint32_t intern_text(struct intern *table, const char *text, bool *is_new);

/* The stored copy, valid until the table is freed. */
const void *intern_get(const struct intern *table, uint32_t number);

void intern_free(struct intern *table);

uint64_t hash_bytes(const void *bytes, size_t size);
