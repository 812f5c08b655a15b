#include "agent/layouts.h"

#include "agent/libraries.h"
#include "agent/thread_memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    SLOTS = 2048,
    KEPT_PARAMETERS = 16384,
};

struct slot {
    uint64_t key; /* 0 if it is free */
    struct layout layout;
};

/* When either array is full, all is forgotten. */
struct layouts {
    uint32_t kernels, parameter_count;
    struct slot slots[SLOTS];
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

static struct slot *slot_of(struct layouts *kept, uint64_t key)
{
    size_t at = key % SLOTS;
    while (kept->slots[at].key && kept->slots[at].key != key)
        at = (at + 1) % SLOTS;
    return &kept->slots[at];
}

static struct slot *add_layout(struct layouts *kept, uint64_t key, void *handle, const char *symbol)
{
    if (kept->kernels >= SLOTS * 3 / 4 ||
        kept->parameter_count + TOUCH_MOST_PARAMETERS > KEPT_PARAMETERS)
        memset(kept, 0, offsetof(struct layouts, parameters));
    struct slot *slot = slot_of(kept, key);
    struct parameter *parameters = &kept->parameters[kept->parameter_count];
    *slot = (struct slot){.key = key,
                          .layout = {.parameters = parameters,
                                     .count = ask_layout(handle, parameters),
                                     .role = kernel_role_of(symbol)}};
    kept->kernels++;
    kept->parameter_count += slot->layout.count > 0 ? (uint32_t)slot->layout.count : 0;
    return slot;
}

struct layout *layouts_find(uint64_t key, void *handle, const char *symbol)
{
    struct layouts *kept = has_key ? thread_memory_under(layouts_key, sizeof *kept) : NULL;
    if (!kept)
        return NULL;
    struct slot *slot = slot_of(kept, key);
    return &(slot->key ? slot : add_layout(kept, key, handle, symbol))->layout;
}
