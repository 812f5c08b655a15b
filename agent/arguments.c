#include "agent/arguments.h"

#include "agent/allocations.h"
#include "agent/describe.h"
#include "agent/libraries.h"
#include "agent/thread_memory.h"
#include "base/number.h"

#include <stdlib.h>

enum {
    KEPT_LAYOUTS = 256,
    KEPT_PARAMETERS = 27, /* longer lists are rare, and are asked for at each launch */
};

struct parameter {
    uint16_t offset, size;
};

struct layout {
    uint64_t key;
    uint32_t count;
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

static int layout_of(uint64_t key, void *handle, struct parameter *parameters)
{
    struct layout *kept =
        has_key ? thread_memory_under(layouts_key, KEPT_LAYOUTS * sizeof *kept) : NULL;
    kept = kept ? &kept[key % KEPT_LAYOUTS] : NULL;
    if (kept && kept->key == key) {
        memcpy(parameters, kept->parameters, sizeof kept->parameters);
        return (int)kept->count;
    }
    int count = ask_layout(handle, parameters);
    if (kept && count >= 0 && count <= KEPT_PARAMETERS) {
        *kept = (struct layout){key, (uint32_t)count};
        memcpy(kept->parameters, parameters, (size_t)count * sizeof *parameters);
    }
    return count;
}

static void scan(struct touch_text *text, int index, struct parameter parameter, const char *bytes)
{
    uint64_t last = 0;
    uint64_t word;
    for (size_t at = -(size_t)parameter.offset % sizeof word; at + sizeof word <= parameter.size;
         at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if (!allocations_may_hold(word) || word == last)
            continue;
        last = word;
        allocations_find(word);
        touch_text_add(text, TOUCH_ARGUMENT + (unsigned)index, word);
    }
}

/* Returns NULL if the options hold none. */
static const char *packed_arguments(void *const *extra, size_t *size)
{
    const char *block = NULL;
    for (; extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            block = extra[1];
        else if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT && extra[1])
            *size = *(const size_t *)extra[1];
    }
    return block;
}

void arguments_scan(struct touch_text *text, struct kernel_launch launch)
{
    struct parameter parameters[TOUCH_MOST_PARAMETERS];
    uint64_t key = describe_function_key(launch.context, launch.handle, launch.symbol);
    int count = layout_of(key, launch.handle, parameters);
    size_t packed_bytes = 0;
    const char *packed = launch.arguments ? NULL : packed_arguments(launch.extra, &packed_bytes);
    if (count < 0 || (count && !launch.arguments && !packed))
        return;
    touch_text_add(text, TOUCH_KERNEL, key);
    touch_text_add(text, TOUCH_PARAMETERS, (uint64_t)count);
    for (int index = 0; index < count; index++) {
        struct parameter parameter = parameters[index];
        if (packed)
            parameter.size =
                (uint16_t)clamp64((int64_t)packed_bytes - parameter.offset, 0, parameter.size);
        scan(text, index, parameter, packed ? packed + parameter.offset : launch.arguments[index]);
    }
}
