#include "base/intern.h"

#include <string.h>

static uint64_t stir(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const unsigned char *at = bytes;
    uint64_t hash = size;
    uint64_t word;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = stir(hash, word);
    }
    for (word = 0; size; size--)
        word = word << 8 | *at++;
    return stir(hash, word);
}

uint32_t intern_bytes(struct intern *table, const void *bytes, size_t size, bool *is_new)
{
    /* Strings whose hashes collide take the next free key. */
    uint64_t key = hash_bytes(bytes, size);
    uint32_t number;
    while ((number = map_get(&table->by_hash, key)) != NONE) {
        const struct intern_entry *entry = &table->entries.items[number];
        if (entry->size == size && memcmp(entry->bytes, bytes, size) == 0)
            break;
        key++;
    }
    if (is_new)
        *is_new = number == NONE;
    if (number != NONE)
        return number;

    number = (uint32_t)table->entries.count;
    struct intern_entry entry = {memcpy(memory_zeroed(size, 1), bytes, size), size};
    array_push(&table->entries, entry);
    map_put(&table->by_hash, key, number);
    return number;
}

uint32_t intern_text(struct intern *table, const char *text, bool *is_new)
{
    return intern_bytes(table, text, strlen(text) + 1, is_new);
}

const void *intern_get(const struct intern *table, uint32_t number)
{
    return table->entries.items[number].bytes;
}

void intern_free(struct intern *table)
{
    array_each (entry, &table->entries)
        free(entry->bytes);
    array_free(&table->entries);
    map_free(&table->by_hash);
}
