#include "agent/refusals.h"

#include "agent/allocations.h"
#include "agent/backings.h"
#include "agent/publish.h"
#include "agent/stacks.h"
#include "base/array.h"
#include "base/clock.h"
#include "base/prefix.h"

#include <ctype.h>
#include <string.h>

/* The words before and after each figure. Of several rows for one, the first that fits counts. */
static const struct {
    enum refusal_figure figure;
    const char *before, *after;
} phrases[] = {
    /* PyTorch's caching allocator. */
    {REFUSAL_REQUESTED, "Tried to allocate ", ""},
    {REFUSAL_FREE, " of which ", " is free"},
    {REFUSAL_PROCESS, "this process has ", " memory in use"},
    {REFUSAL_TENSORS, "allocated memory ", " is allocated by PyTorch"},
    {REFUSAL_CACHED, "and ", " is reserved by PyTorch but unallocated"},
    {REFUSAL_ALLOWED, " ", " allowed;"},
    /* Its pools. */
    {REFUSAL_REQUESTED, "Requested", ""},
    {REFUSAL_TENSORS, "Currently allocated", ""},
    {REFUSAL_FREE, "Free (according to CUDA)", ""},
    /* XLA and CuPy. */
    {REFUSAL_REQUESTED, "trying to allocate ", ""},
    {REFUSAL_REQUESTED, "Out of memory allocating ", ""},
};

static struct record_refusal refusal_now(void)
{
    struct record_refusal refusal = {.at_ns = clock_now_ns()};
    for (enum refusal_figure figure = 0; figure < REFUSAL_FIGURE_COUNT; figure++)
        refusal.bytes[figure] = -1;
    return refusal;
}

void refusals_note_call(const CUpti_CallbackData *data, struct chosen_call kind)
{
    const uintptr_t *parameters = data->functionParams;
    struct record_refusal refusal = refusal_now();
    if (kind.memory == CREATES_BACKING)
        refusal.device = backings_device_of(data);
    else if (kind.memory == ALLOCATES || kind.memory == ALLOCATES_PITCHED ||
             kind.memory == ALLOCATES_IN_STREAM || kind.memory == ALLOCATES_FROM_POOL)
        refusal.device = allocations_device_of(data->context);
    if (!refusal.device)
        return;
    uint64_t bytes =
        kind.memory == ALLOCATES_PITCHED ? parameters[2] * parameters[3] : parameters[1];
    refusal.bytes[REFUSAL_REQUESTED] = bytes > INT64_MAX ? INT64_MAX : (int64_t)bytes;
    refusal.stack = stacks_take(bytes);
    publish(&(struct record){.type = RECORD_REFUSAL, .as.refusal = refusal});
}

bool refusals_may_be(const char *type)
{
    static const char *const types[] = {"OutOfMemoryError", "RuntimeError", "AcceleratorError",
                                        "XlaRuntimeError", "JaxRuntimeError"};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strcmp(type, types[i]) == 0)
            return true;
    return false;
}

/* Reads "2.57 GiB" or "1,024 bytes", whatever the program's locale. Negative for anything else. */
static int64_t read_size(const char *at, const char *after)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB"};
    double value = 0;
    double place = 1;
    at += strspn(at, " :");
    if (!isdigit((unsigned char)*at))
        return -1;
    for (; isdigit((unsigned char)*at) || *at == ','; at++)
        value = *at == ',' ? value : 10 * value + (*at - '0');
    for (at += *at == '.'; isdigit((unsigned char)*at); at++)
        value += (*at - '0') * (place /= 10);
    at += *at == ' ';
    for (size_t unit = 0; unit < COUNT_OF(units); unit++) {
        if (skip_prefix(&at, units[unit]))
            return skip_prefix(&at, after) && value < 0x1p62 ? (int64_t)value : -1;
        value *= 1024;
    }
    return -1;
}

static bool is_of_gpu_memory(const char *message)
{
    static const char *const signs[] = {"CUDA out of memory", "CUDA error: out of memory",
                                        "Allocation on device", "RESOURCE_EXHAUSTED: Out of memory",
                                        "Out of memory allocating "};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(message, signs[i]))
            return true;
    return false;
}

bool refusals_read(const char *message, struct record_refusal *refusal)
{
    if (!is_of_gpu_memory(message))
        return false;
    *refusal = refusal_now();
    refusal->is_uncaught = true;
    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        int64_t *bytes = &refusal->bytes[phrases[i].figure];
        for (const char *at = message; *bytes < 0 && (at = strstr(at, phrases[i].before)); at++)
            *bytes = read_size(at + strlen(phrases[i].before), phrases[i].after);
    }
    const char *gpu = strstr(message, "GPU ");
    if (gpu && skip_prefix(&gpu, "GPU ") && isdigit((unsigned char)*gpu))
        refusal->device = (uint8_t)strtoul(gpu, NULL, 10) + 1U;
    return true;
}
