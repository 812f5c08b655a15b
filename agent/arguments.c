#include "agent/arguments.h"

#include "agent/allocations.h"
#include "agent/describe.h"
#include "agent/layouts.h"
#include "base/number.h"

#include <string.h>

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
    uint64_t key = describe_function_key(launch.context, launch.handle, launch.symbol);
    const struct parameter *parameters;
    int count = layouts_find(key, launch.handle, &parameters);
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
