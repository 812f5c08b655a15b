#include "agent/backings.h"

#include "agent/peek.h"
#include "agent/publish.h"
#include "agent/stacks.h"
#include "base/clock.h"

uint32_t backings_device_of(const CUpti_CallbackData *data)
{
    const cuMemCreate_params *call = data->functionParams;
    CUmemAllocationProp wanted;
    return peek_into(&wanted, call->prop) && wanted.location.type == CU_MEM_LOCATION_TYPE_DEVICE
               ? (uint32_t)wanted.location.id + 1
               : 0;
}

/* As with a free, what ends is published on entry. */
void backings_note_call(const CUpti_CallbackData *data, struct chosen_call kind)
{
    bool ends = kind.memory == RELEASES_BACKING || kind.memory == UNMAPS;
    if (ends != (data->callbackSite == CUPTI_API_ENTER))
        return;
    struct record_backing backing = {.at_ns = clock_now_ns()};
    if (kind.memory == CREATES_BACKING) {
        const cuMemCreate_params *call = data->functionParams;
        if (!peek_into(&backing.handle, call->handle))
            return;
        backing.bytes = call->size;
        backing.device = backings_device_of(data);
        backing.kind = backing.device ? BUFFER_DEVICE : BUFFER_PINNED;
        backing.stack = stacks_take(call->size);
    } else if (kind.memory == RELEASES_BACKING) {
        backing.event = BACKING_RELEASED;
        backing.handle = ((const cuMemRelease_params *)data->functionParams)->handle;
    } else {
        const cuMemUnmap_params *range = data->functionParams;
        backing.event = kind.memory == MAPS ? BACKING_MAPPED : BACKING_UNMAPPED;
        backing.address = range->ptr;
        backing.bytes = range->size;
        if (kind.memory == MAPS)
            backing.handle = ((const cuMemMap_params *)data->functionParams)->handle;
    }
    publish(&(struct record){.type = RECORD_BACKING, .as.backing = backing});
}
