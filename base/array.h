/* A growable array of any type. A zeroed one is empty. Growing moves the items. */
#pragma once

#include "base/memory.h"

#include <stdlib.h>

#define ARRAY(type)      \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

static inline void *array_with_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (items && count < *capacity)
        return items;
    *capacity = count ? count * 2 : 8;
    return memory_resize(items, *capacity, item_size);
}

/* Appends a value, which must not read the array itself. */
#define array_push(array, ...)                                                            \
    ((array)->items = array_with_room((array)->items, (array)->count, &(array)->capacity, \
                                      sizeof(__typeof__(*(array)->items))),               \
     (array)->items[(array)->count++] = (__VA_ARGS__))

#define array_reserve(array, wanted)   \
    ((array)->capacity = (wanted) + 1, \
     (array)->items =                  \
         memory_resize((array)->items, (array)->capacity, sizeof(__typeof__(*(array)->items))))

/* Makes a copy of the items the array's own. */
#define array_unshare(array)             \
    ((array)->capacity = (array)->count, \
     (array)->items =                    \
         memory_copy((array)->items, (array)->count, sizeof(__typeof__(*(array)->items))))

#define array_last(array) (&(array)->items[(array)->count - 1])

#define array_each(item, array)                                 \
    for (__typeof__((array)->items + 0)(item) = (array)->items; \
         (item) && (item) < (array)->items + (array)->count; (item)++)

/* The first index below `count` for which `is_before` is false, or `count`. `is_before` is an
 * expression in `index`, and must be true for none after that one. */
#define FIRST_NOT(index, count, is_before)               \
    __extension__({                                      \
        size_t first_ = 0;                               \
        for (size_t end_ = (count); first_ < end_;) {    \
            size_t index = first_ + (end_ - first_) / 2; \
            if (is_before)                               \
                first_ = (index) + 1;                    \
            else                                         \
                end_ = (index);                          \
        }                                                \
        first_;                                          \
    })

#define array_sort(array, compare)                                                             \
    ((array)->count > 1                                                                        \
         ? qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare) \
         : (void)0)

#define array_free(array) \
    (free((array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))
