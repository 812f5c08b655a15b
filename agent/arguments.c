#include "agent/arguments.h"

#include "agent/allocations.h"
#include "agent/describe.h"
#include "agent/peek.h"
#include "base/number.h"

enum {
    WORDS_AT_ONCE = 64,
    MOST_OPTIONS = 16, /* a launch has two */
};

/* Where a launch's arguments are. */
struct sources {
    const char *packed;
    size_t packed_bytes;
    uintptr_t arguments[TOUCH_MOST_PARAMETERS];
    struct peek peek;
};

/* `last` is the address that the parameter held before these words. A structure's unused words
 * hold anything, so the addresses among them are sifted out without a branch. */
static void scan_words(struct touch_text *text, int index, struct parameter parameter,
                       const uint64_t *words, size_t count, uint64_t *last)
{
    uint64_t addresses[WORDS_AT_ONCE];
    size_t found = 0;
    uint64_t latest = *last;
    for (size_t i = 0; i < count; i++) {
        bool is_new = allocations_may_hold(words[i]) & (words[i] != latest);
        addresses[found] = words[i];
        latest ^= (latest ^ words[i]) & -(uint64_t)is_new;
        found += is_new;
    }
    *last = latest;
    for (size_t i = 0; i < found && !text->is_incomplete; i++) {
        allocations_find(addresses[i]);
        touch_text_add(text, TOUCH_ARGUMENT + (unsigned)index, addresses[i]);
    }
    if (!found && parameter.size == sizeof *last && *words)
        touch_text_add(text, TOUCH_ARGUMENT + (unsigned)index, TOUCH_OTHER_WORD);
}

static void scan(struct touch_text *text, struct peek *peek, int index, struct parameter parameter,
                 uintptr_t bytes)
{
    uint64_t last = 0;
    uint64_t words[WORDS_AT_ONCE];
    for (size_t at = -(size_t)parameter.offset % sizeof last; at + sizeof last <= parameter.size;
         at += sizeof words) {
        size_t count = (size_t)min64((int64_t)((parameter.size - at) / sizeof last), WORDS_AT_ONCE);
        text->is_incomplete |= !bytes || !peek_near(peek, bytes + at, words, count * sizeof last);
        scan_words(text, index, parameter, words, count, &last);
    }
}

static void scan_copy(struct touch_text *text, const struct argument_copy *copy, int index,
                      struct parameter parameter)
{
    uint64_t last = 0;
    size_t first = (parameter.offset + sizeof last - 1) / sizeof last;
    size_t end = (size_t)(parameter.offset + parameter.size) / sizeof last;
    for (size_t at = first; at < end; at += WORDS_AT_ONCE)
        scan_words(text, index, parameter, copy->words + at,
                   (size_t)min64((int64_t)(end - at), WORDS_AT_ONCE), &last);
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

static bool find_sources(const struct kernel_launch *launch, struct sources *sources)
{
    size_t count = (size_t)launch->layout->count;
    sources->packed_bytes = 0;
    sources->packed =
        launch->arguments ? NULL : packed_arguments(launch->extra, &sources->packed_bytes);
    sources->peek.block = 0;
    return !count || sources->packed ||
           peek_near(&sources->peek, (uintptr_t)launch->arguments, sources->arguments,
                     count * sizeof *sources->arguments);
}

/* Returns the parameter's address. A packed block may end before its parameters do. */
static uintptr_t source_of(const struct sources *sources, int index, struct parameter *parameter)
{
    if (!sources->packed)
        return sources->arguments[index];
    parameter->size = (uint16_t)clamp64(
        (int64_t)(uint32_t)sources->packed_bytes - parameter->offset, 0, parameter->size);
    return (uintptr_t)sources->packed + parameter->offset;
}

void arguments_find_layout(struct kernel_launch *launch, CUcontext context, void *handle,
                           const char *symbol)
{
    launch->key = describe_function_key(context, handle, symbol);
    launch->layout = handle ? layouts_find(launch->key, handle, symbol) : NULL;
    if (launch->layout && launch->layout->count < 0)
        launch->layout = NULL;
}

struct kernel_launch arguments_of_call(const CUpti_CallbackData *data, struct chosen_call kind)
{
    struct kernel_launch launch = {0};
    if (data->functionParams && kind.memory == LAUNCHES_KERNEL_EX) {
        const cuLaunchKernelEx_params *call = data->functionParams;
        launch.arguments = call->kernelParams;
        launch.extra = call->extra;
        launch.grid = (const unsigned *)call->config;
        arguments_find_layout(&launch, data->context, call->f, data->symbolName);
    } else if (data->functionParams && kind.memory == LAUNCHES_KERNEL) {
        /* A cooperative launch has the same parameters but for `extra`. */
        const cuLaunchKernel_params *call = data->functionParams;
        launch.arguments = call->kernelParams;
        launch.extra =
            launch.arguments || strstr(data->functionName, "Cooperative") ? NULL : call->extra;
        launch.grid = &call->gridDimX;
        arguments_find_layout(&launch, data->context, call->f, data->symbolName);
    }
    return launch;
}

bool arguments_copy(struct kernel_launch *launch, struct argument_copy *copy)
{
    struct sources sources;
    if (!launch->layout || !find_sources(launch, &sources) ||
        !peek_all(launch->grid, copy, sizeof copy->grid + sizeof copy->block))
        return false;
    char *bytes = (char *)copy->words;
    size_t filled = 0;
    copy->size = copy->last_offset = 0;
    for (int index = 0; index < launch->layout->count; index++) {
        struct parameter parameter = launch->layout->parameters[index];
        if (parameter.offset < copy->size || parameter.offset + parameter.size > sizeof copy->words)
            return false;
        copy->last_offset = parameter.offset;
        copy->size = parameter.offset + parameter.size;
        uintptr_t source = source_of(&sources, index, &parameter);
        if (filled < parameter.offset)
            memset(bytes + filled, 0, parameter.offset - filled);
        if (!source || !peek_near(&sources.peek, source, bytes + parameter.offset, parameter.size))
            return false;
        filled = parameter.offset + parameter.size;
    }
    memset(bytes + filled, 0, argument_words(copy) * sizeof *copy->words - filled);
    launch->copy = copy;
    return true;
}

void arguments_scan(struct touch_text *text, const struct kernel_launch *launch)
{
    struct sources sources;
    if (!launch->layout || (!launch->copy && !find_sources(launch, &sources)))
        return;
    touch_text_add(text, TOUCH_KERNEL, launch->key);
    touch_text_add(text, TOUCH_PARAMETERS, (uint64_t)launch->layout->count);
    for (int index = 0; index < launch->layout->count; index++) {
        struct parameter parameter = launch->layout->parameters[index];
        if (launch->copy) {
            scan_copy(text, launch->copy, index, parameter);
        } else {
            uintptr_t source = source_of(&sources, index, &parameter);
            scan(text, &sources.peek, index, parameter, source);
        }
    }
}
