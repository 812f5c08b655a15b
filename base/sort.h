/* Sorting what is long and mostly in order already, as a trace's rows are. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sort_key {
    int64_t key;
    uint32_t index;
};

/* Stable, and quicker the longer the ascending runs are. */
void sort_keys(struct sort_key *keys, size_t count);

/* Sorts items that begin with an int64_t by that, and those that tie by `compare`. */
void sort_by_first_field(void *items, size_t count, size_t size,
                         int (*compare)(const void *, const void *));
