#include "agent/arguments.h"

#include "agent/allocations.h"
#include "agent/describe.h"
#include "agent/layouts.h"
#include "agent/peek.h"
#include "base/number.h"

enum {
    WORDS_AT_ONCE = 64,
    MOST_OPTIONS = 16, /* a launch has two */
};

static void scan(struct touch_text *text, struct peek *peek, int index, struct parameter parameter,
                 uintptr_t bytes)
{
    uint64_t last = 0;
    uint64_t words[WORDS_AT_ONCE];
    for (size_t at = -(size_t)parameter.offset % sizeof last; at + sizeof last <= parameter.size;
         at += sizeof words) {
        size_t count = (size_t)min64((int64_t)((parameter.size - at) / sizeof last), WORDS_AT_ONCE);
        text->is_incomplete |= !bytes || !peek_near(peek, bytes + at, words, count * sizeof last);
        for (size_t i = 0; i < count && !text->is_incomplete; i++) {
            if (allocations_may_hold(words[i]) && words[i] != last) {
                last = words[i];
                allocations_find(last);
                touch_text_add(text, TOUCH_ARGUMENT + (unsigned)index, last);
            } else if (words[i] && parameter.size == sizeof last) {
                touch_text_add(text, TOUCH_ARGUMENT + (unsigned)index, TOUCH_OTHER_WORD);
            }
        }
    }
}

/* Returns NULL if the options hold none. */
static const char *packed_arguments(void *const *extra, size_t *size)
{
    const char *block = NULL;
    void *name;
    void *value;
    for (size_t i = 0; extra && i < MOST_OPTIONS && peek_into(&name, extra + 2 * i) &&
                       name != CU_LAUNCH_PARAM_END && peek_into(&value, extra + 2 * i + 1);
         i++) {
        if ((uintptr_t)name == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            block = value;
        else if ((uintptr_t)name == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT && !peek_into(size, value))
            return NULL;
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
    uintptr_t arguments[TOUCH_MOST_PARAMETERS];
    struct peek peek;
    peek.block = 0;
    if (count < 0 || (count && !packed &&
                      !peek_near(&peek, (uintptr_t)launch.arguments, arguments,
                                 (size_t)count * sizeof *arguments)))
        return;
    touch_text_add(text, TOUCH_KERNEL, key);
    touch_text_add(text, TOUCH_PARAMETERS, (uint64_t)count);
    for (int index = 0; index < count; index++) {
        struct parameter parameter = parameters[index];
        if (packed)
            parameter.size = (uint16_t)clamp64((int64_t)(uint32_t)packed_bytes - parameter.offset,
                                               0, parameter.size);
        scan(text, &peek, index, parameter,
             packed ? (uintptr_t)packed + parameter.offset : arguments[index]);
    }
}
