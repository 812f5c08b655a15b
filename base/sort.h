#pragma once

#include <stddef.h>

/* As qsort, but in about one pass where few items are out of place, and those not by far. */
void sort_nearly_sorted(void *items, size_t count, size_t size,
                        int (*compare)(const void *, const void *));

#define array_sort_nearly_sorted(array, compare) \
    sort_nearly_sorted((array)->items, (array)->count, sizeof *(array)->items, compare)
