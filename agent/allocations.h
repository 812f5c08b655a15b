/* Publishes each allocation and free, so that the collector can tell which buffer an address is in.
 */
#pragma once

#include "agent/chosen_calls.h"

#include <cupti.h>
#include <stdbool.h>

/* `is_late` if CUDA has been running, and so has allocations that will not be seen. */
void allocations_start(bool is_late);

/* On entry to a call, and on its exit if it succeeded. */
void allocations_note_call(const CUpti_CallbackData *data, struct chosen_call kind);

/* Whether a word could be an address that the GPU reaches. */
static inline bool allocations_may_hold(uint64_t word)
{
    return (word >> 32) - 1 < (UINT64_C(1) << 16) - 1;
}

/* Publishes the buffer that the driver knows at this address, unless it was asked about before. */
void allocations_find(uint64_t address);

/* Whether a read there by the host would move no page. It may still be unmapped. */
bool allocations_is_host_memory(uint64_t address);

/* As records name it: the ordinal plus one, or 0. */
uint32_t allocations_device_of(CUcontext context);

/* Before a context is destroyed. */
void allocations_note_context_end(CUcontext context);
