#include "agent/layouts.h"

#include "agent/libraries.h"
#include "agent/thread_memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 2048,
    KEPT_PARAMETERS = 16384,
};

struct layout {
    uint64_t key; /* 0 if the slot is free */
    uint32_t first;
    int32_t count;
};

/* When either array is full, all is forgotten. */
struct layouts {
    uint32_t kernels, parameter_count;
    struct layout slots[SLOTS];
    struct parameter parameters[KEPT_PARAMETERS];
};

static pthread_key_t layouts_key;
static bool has_key;

__attribute__((constructor)) static void create_key(void)
{
    has_key = pthread_key_create(&layouts_key, free) == 0;
}

/* A handle is a function's or a kernel's, and does not say which. An index past the last parameter
 * is an invalid value, and a handle of the other kind is an invalid handle. Returns -1 if the
 * driver cannot tell. */
static int ask_layout(void *handle, struct parameter *parameters)
{
    for (size_t way = 0; way < sizeof driver.get_parameter / sizeof *driver.get_parameter; way++) {
        CUresult result = CUDA_ERROR_INVALID_HANDLE;
        size_t offset;
        size_t size;
        int count = 0;
        for (; count < TOUCH_MOST_PARAMETERS && driver.get_parameter[way] &&
               (result = driver.get_parameter[way](handle, (size_t)count, &offset, &size)) ==
                   CUDA_SUCCESS;
             count++)
            parameters[count] = (struct parameter){(uint16_t)offset, (uint16_t)size};
        if (result == CUDA_ERROR_INVALID_VALUE)
            return count;
    }
    return -1;
}

static struct layout *slot_of(struct layouts *kept, uint64_t key)
{
    size_t at = key % SLOTS;
    while (kept->slots[at].key && kept->slots[at].key != key)
        at = (at + 1) % SLOTS;
    return &kept->slots[at];
}

static struct layout *add_layout(struct layouts *kept, uint64_t key, void *handle)
{
    if (kept->kernels >= SLOTS * 3 / 4 ||
        kept->parameter_count + TOUCH_MOST_PARAMETERS > KEPT_PARAMETERS)
        memset(kept, 0, offsetof(struct layouts, parameters));
    struct layout *slot = slot_of(kept, key);
    *slot = (struct layout){.key = key,
                            .first = kept->parameter_count,
                            .count = ask_layout(handle, &kept->parameters[kept->parameter_count])};
    kept->kernels++;
    kept->parameter_count += slot->count > 0 ? (uint32_t)slot->count : 0;
    return slot;
}

int layouts_find(uint64_t key, void *handle, const struct parameter **parameters)
{
    struct layouts *kept = has_key ? thread_memory_under(layouts_key, sizeof *kept) : NULL;
    if (!kept)
        return -1;
    struct layout *slot = slot_of(kept, key);
    if (!slot->key)
        slot = add_layout(kept, key, handle);
    *parameters = &kept->parameters[slot->first];
    return slot->count;
}
