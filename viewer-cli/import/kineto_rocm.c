#include "viewer-cli/import/kineto_rocm.h"

#include "base/number.h"

#include <string.h>

enum record_type kineto_rocm_type_of(const char *kernel, uint16_t *direction)
{
    static const struct {
        const char *prefix;
        enum record_type type;
        enum copy_direction direction;
    } transfers[] = {
        {.prefix = "MEMORY_COPY_HOST_TO_DEVICE", .type = RECORD_COPY, .direction = COPY_TO_DEVICE},
        {.prefix = "MEMORY_COPY_DEVICE_TO_HOST", .type = RECORD_COPY, .direction = COPY_TO_HOST},
        {.prefix = "MEMORY_COPY_DEVICE_TO_DEVICE",
         .type = RECORD_COPY,
         .direction = COPY_IN_DEVICE},
        {.prefix = "MEMORY_COPY_HOST_TO_HOST", .type = RECORD_COPY, .direction = COPY_IN_HOST},
        {.prefix = "__amd_rocclr_copyBuffer", .type = RECORD_COPY},
        {.prefix = "__amd_rocclr_fillBuffer", .type = RECORD_FILL},
    };
    for (size_t i = 0; i < COUNT_OF(transfers); i++) {
        if (strncmp(kernel, transfers[i].prefix, strlen(transfers[i].prefix)) == 0) {
            *direction = (uint16_t)transfers[i].direction;
            return transfers[i].type;
        }
    }
    return RECORD_KERNEL;
}

/* By correlation: the width of the call's own grid, or 0 if the file does not have that. */
void kineto_rocm_note_call(struct map *launches, const struct chrome_object *call)
{
    const char *name = call->texts[TEXT_NAME];
    if (strcmp(name, "hipExtModuleLaunchKernel") == 0 ||
        strcmp(name, "hipHccModuleLaunchKernel") == 0)
        map_put(launches, chrome_id(call, NUMBER_CORRELATION), chrome_id(call, NUMBER_GRID) % NONE);
}

/* A grid that is not the call's, or is smaller than a block, has been divided already. */
static bool counts_threads(const struct record_kernel *kernel, uint32_t call_width)
{
    bool counts = call_width != NONE && (!call_width || call_width == kernel->grid[0]);
    for (size_t axis = 0; axis < COUNT_OF(kernel->grid); axis++)
        counts &= kernel->block[axis] && kernel->grid[axis] >= kernel->block[axis];
    return counts;
}

void kineto_rocm_count_blocks(struct foreign *foreign, const struct map *launches)
{
    array_each (op, &foreign->ops) {
        struct record_kernel *kernel = &op->as.kernel;
        if (op->type != RECORD_KERNEL ||
            !counts_threads(kernel, map_get(launches, kernel->op.correlation)))
            continue;
        for (size_t axis = 0; axis < COUNT_OF(kernel->grid); axis++)
            kernel->grid[axis] = (kernel->grid[axis] - 1) / kernel->block[axis] + 1;
    }
}
