/* The reasons for which an operation waits, and all that ktrace says about each. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum cause {
    CAUSE_NONE,
    CAUSE_HOST_SYNC,
    CAUSE_BLOCKING_COPY,
    CAUSE_PAGEABLE_COPY,
    CAUSE_ALLOCATION,
    CAUSE_LOCAL_MEMORY,
    CAUSE_LAUNCH_BLOCKING,
    CAUSE_QUEUE_FULL,
    CAUSE_LAUNCH_BOUND,
    CAUSE_HOST_BUSY,
    CAUSE_SLOW_CALL,
    CAUSE_STREAM_ORDER,
    CAUSE_DEFAULT_STREAM,
    CAUSE_EVENT_WAIT,
    CAUSE_HOST_CALLBACK,
    CAUSE_LAZY_LOAD,
    CAUSE_HARDWARE_QUEUE,
    CAUSE_GPU_FULL,
    CAUSE_CARVEOUT,
    CAUSE_COPY_ENGINE,
    CAUSE_DISPATCH,
    CAUSE_OTHER_PROCESS,
    CAUSE_PROFILER,
    CAUSE_UNEXPLAINED,
    CAUSE_COUNT,
};

/* A set of causes. */
#define CAUSE_BIT(cause) (UINT32_C(1) << (cause))

enum cause_trait {
    CAUSE_ON_HOST = 1,  /* the GPU is waiting for the host */
    CAUSE_ORDERS = 2,   /* its fix removes an ordering, which is safe only for independent work */
    CAUSE_IS_LIMIT = 4, /* worth reporting for its long waits, even when no fix gains anything */
    CAUSE_NO_FIX = 8,
};

struct cause_info {
    const char *name;
    unsigned traits;
    const char *headline;    /* completes "3 kernels ...", for one kernel too */
    const char *summary;     /* completes "The operation waited because ..." */
    const char *help;        /* the fix, in a line */
    const char *replay;      /* what the replay changes */
    const char *explanation; /* a paragraph */
    const char *python_help; /* the fix in a framework's terms, or NULL */
};

const struct cause_info *cause_info(enum cause cause);

/* Returns CAUSE_NONE for a name that is not a cause's. */
enum cause cause_named(const char *name);

static inline bool cause_has(enum cause cause, enum cause_trait trait)
{
    return cause_info(cause)->traits & trait;
}
