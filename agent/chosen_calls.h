/* The driver calls that are worth their cost: those that issue, order or wait for GPU work, and
 * those known to be slow. */
#pragma once

#include <stdint.h>

enum call_trait {
    TRAIT_CHOSEN = 1,
    TRAIT_BLOCKS = 2, /* published on entry too, so that a hang shows */
    TRAIT_QUERY = 4,
    TRAIT_PER_THREAD = 8, /* its null stream is the thread's own */
    TRAIT_ORDERS = 16,    /* holds a stream, and so has its stack taken however quick it is */
    TRAIT_LAUNCHES = 32,
    TRAIT_ASYNC = 64, /* blocks only at times, which its length shows */
};

enum call_purpose {
    PURPOSE_NONE,
    /* From here on, they are watched between windows too. */
    PURPOSE_BEGIN_CAPTURE,
    PURPOSE_END_CAPTURE,
    PURPOSE_INSTANTIATE,
    PURPOSE_OPEN_WINDOW,
    PURPOSE_CLOSE_WINDOW,
};

/* Which of its parameters are read. */
enum call_parameters {
    PARAMETERS_NONE,
    PARAMETERS_STREAM,
    PARAMETERS_SECOND_STREAM,
    PARAMETERS_EVENT,
    PARAMETERS_THIRD_EVENT,
    PARAMETERS_STREAM_EVENT, /* or a value's address */
    PARAMETERS_EVENT_STREAM,
    PARAMETERS_CONTEXT,
    PARAMETERS_CONTEXT_EVENT,
    PARAMETERS_GREEN_CONTEXT_EVENT,
    PARAMETERS_BATCH,
    PARAMETERS_WAITED_SEMAPHORES,
    PARAMETERS_SIGNALLED_SEMAPHORES,
    PARAMETERS_POINTER_SIZE,
    PARAMETERS_FUNCTION,
    PARAMETERS_CONFIG_FUNCTION,
};

/* What a call does with memory, and so where its addresses are. */
enum call_memory {
    MEMORY_USE_NONE,
    LAUNCHES_KERNEL,
    LAUNCHES_KERNEL_EX,
    COPIES,
    COPIES_PEER,
    COPIES_2D,
    COPIES_3D,
    COPIES_BATCH,
    FILLS_8,
    FILLS_16,
    FILLS_32,
    FILLS_2D,
    /* From here on, they are watched between windows too. */
    ALLOCATES,
    ALLOCATES_PITCHED,
    ALLOCATES_PINNED,
    ALLOCATES_MANAGED,
    ALLOCATES_IN_STREAM,
    ALLOCATES_FROM_POOL,
    RESERVES,
    REGISTERS,
    IMPORTS,
    EXPORTS,
    FREES,
    FREES_IN_STREAM,
    CREATES_BACKING,
    RELEASES_BACKING,
    MAPS,
    UNMAPS,
    DESTROYS_POOL,
    INSTANTIATES,
    UPDATES_GRAPH,
};

struct chosen_call {
    uint8_t traits; /* 0 for a call that is not chosen */
    uint8_t parameters;
    uint8_t purpose;
    uint8_t memory;
};

/* Looks a function up by its family, so that new _v2, _ptsz and _ptds variants are covered. */
struct chosen_call chosen_call_find(const char *function);
