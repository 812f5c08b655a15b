#include "base/sort.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORT_RUN = 16
};

static void insert_each(struct sort_key *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct sort_key moved = keys[i];
        size_t at = i;
        for (; at && keys[at - 1].key > moved.key; at--)
            keys[at] = keys[at - 1];
        keys[at] = moved;
    }
}

/* Only the ends of the two runs that reach into each other are touched. */
static void merge(struct sort_key *keys, size_t middle, size_t count, struct sort_key *spare)
{
    size_t first = middle;
    while (first && keys[first - 1].key > keys[middle].key)
        first--;
    size_t left = middle - first;
    memcpy(spare, keys + first, left * sizeof *keys);
    for (size_t taken = 0, right = middle; taken < left; first++)
        keys[first] =
            right < count && keys[right].key < spare[taken].key ? keys[right++] : spare[taken++];
}

void sort_keys(struct sort_key *keys, size_t count)
{
    struct sort_key *spare = memory_resize(NULL, count, sizeof *spare);
    for (size_t at = 0; at < count; at += SHORT_RUN)
        insert_each(keys + at, count - at < SHORT_RUN ? count - at : SHORT_RUN);
    for (size_t run = SHORT_RUN; run < count; run *= 2)
        for (size_t at = 0; at + run < count; at += 2 * run)
            merge(keys + at, run, count - at < 2 * run ? count - at : 2 * run, spare);
    free(spare);
}

static int64_t key_of(const char *items, size_t index, size_t size)
{
    int64_t key;
    memcpy(&key, items + index * size, sizeof key);
    return key;
}

static void permute(char *items, size_t count, size_t size, struct sort_key *keys)
{
    void *held = memory_zeroed(1, size);
    for (uint32_t start = 0; start < count; start++) {
        if (keys[start].index == start)
            continue;
        memcpy(held, items + start * size, size);
        for (uint32_t at = start, from; keys[at].index != at; at = from) {
            from = keys[at].index;
            memcpy(items + at * size, from == start ? held : items + from * size, size);
            keys[at].index = at;
        }
    }
    free(held);
}

void sort_by_first_field(void *items, size_t count, size_t size,
                         int (*compare)(const void *, const void *))
{
    size_t ordered = 1;
    while (ordered < count && key_of(items, ordered - 1, size) < key_of(items, ordered, size))
        ordered++;
    if (ordered >= count)
        return;
    struct sort_key *keys = memory_resize(NULL, count, sizeof *keys);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = (struct sort_key){key_of(items, i, size), i};
    sort_keys(keys, count);
    permute(items, count, size, keys);
    for (size_t first = 0, past = 1; first < count; first = past++) {
        while (past < count && keys[past].key == keys[first].key)
            past++;
        if (past - first > 1)
            qsort((char *)items + first * size, past - first, size, compare);
    }
    free(keys);
}
