#include "schema/writer_kernels.h"

#include "base/demangle.h"
#include "base/signature.h"

#define ODD_LOADS (FUNCTION_LOADS_1 | FUNCTION_LOADS_8 | FUNCTION_LOADS_16)

static uint32_t loads_of_widths(unsigned widths)
{
    return (widths & 1 ? FUNCTION_LOADS_1 : 0) | (widths & 8 ? FUNCTION_LOADS_8 : 0) |
           (widths & 16 ? FUNCTION_LOADS_16 : 0);
}

void writer_note_kernel(struct writer *writer, struct writer_process *process,
                        const struct record_function *function, const char *symbol)
{
    if (!function->key)
        return;
    char *signature = demangle(symbol);
    unsigned widths;
    char *kinds = signature_parameter_kinds(signature, &widths);
    struct writer_kernel kernel = {
        .parameters =
            intern_get(&writer->signatures, intern_text(&writer->signatures, kinds, NULL)),
        .flags = function->flags,
        .declared_loads = loads_of_widths(widths)};
    uint32_t index = map_number(&process->functions, function->key);
    if (index == process->kernels.count)
        array_push(&process->kernels, kernel);
    else
        process->kernels.items[index] = kernel;
    free(kinds);
    free(signature);
}

struct writer_kernel *writer_kernel_of(const struct writer_process *process, uint64_t key)
{
    uint32_t index = map_get(&process->functions, key);
    return index == NONE ? NULL : &process->kernels.items[index];
}

/* An address comes out of memory in a load of 8 or 16 bytes, or byte by byte through memcpy. So it
 * does not matter who stored one there, or when. */
enum opacity writer_kernel_opacity(const struct writer_kernel *kernel)
{
    if (!kernel || !(kernel->flags & FUNCTION_WAS_EXAMINED))
        return OPACITY_UNEXAMINED;
    if (kernel->flags & FUNCTION_HAS_GLOBALS)
        return OPACITY_VARIABLES;
    if (kernel->flags & (FUNCTION_HAS_OTHER_CODE | FUNCTION_LAUNCHES | FUNCTION_ALLOCATES))
        return OPACITY_CODE;
    return kernel->flags & ODD_LOADS & ~kernel->declared_loads ? OPACITY_LOADS : OPACITY_NONE;
}
