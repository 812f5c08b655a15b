#include "base/sort.h"

#include "base/array.h"

#include <string.h>

/* A choice: once it has moved so many items for each that there is, merging is quicker. */
enum {
    MOST_MOVES = 32
};

void sort_nearly_sorted(void *items, size_t count, size_t size,
                        int (*compare)(const void *, const void *))
{
    char *all = items;
    void *held = memory_zeroed(1, size);
    size_t moves = 0;
    for (size_t at = 1; at < count && moves <= MOST_MOVES * count; at++) {
        if (compare(all + (at - 1) * size, all + at * size) <= 0)
            continue;
        memcpy(held, all + at * size, size);
        size_t place = FIRST_NOT(i, at, compare(all + i * size, held) <= 0);
        memmove(all + (place + 1) * size, all + place * size, (at - place) * size);
        memcpy(all + place * size, held, size);
        moves += at - place;
    }
    free(held);
    if (moves > MOST_MOVES * count)
        qsort(items, count, size, compare);
}
