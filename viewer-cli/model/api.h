/* What each CUDA call means to the model, and the name by which runtime users know it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum role {
    ROLE_OTHER,
    ROLE_LAUNCH, /* issues work and should return at once: kernels, graphs, fills */
    ROLE_COPY_ASYNC,
    ROLE_COPY,
    ROLE_CALLBACK,
    ROLE_EVENT_RECORD,
    ROLE_EVENT_WAIT,
    ROLE_LAUNCH_EVENT,   /* an event in the attributes of the launch before */
    ROLE_CONTEXT_RECORD, /* an event for all the work of a context */
    ROLE_CONTEXT_WAIT,
    ROLE_VALUE_WRITE, /* a stream writes a value, or signals a semaphore */
    ROLE_VALUE_WAIT,
    ROLE_VALUE_BATCH, /* may wait for several values; in a recording, a further row tells each */
    ROLE_SYNC_CONTEXT,
    ROLE_SYNC_STREAM,
    ROLE_SYNC_EVENT,
    ROLE_QUERY_STREAM,
    ROLE_QUERY_EVENT,
    ROLE_ALLOCATE, /* and the frees that do not wait */
    ROLE_FREE,
    ROLE_BEGIN_CAPTURE,
    ROLE_END_CAPTURE,
    ROLE_GRAPH_EDIT, /* builds or updates a CUDA graph, as every call under capture does */
};

enum role api_role(const char *function);

/* For a driver's call of ROLE_OTHER: whether it may come while any work still runs. */
bool api_leaves_work_alone(const char *function);

/* Whether it loads or links a module. */
bool api_loads_code(const char *function);

/* Whether it reads the time between two events. */
bool api_reads_timer(const char *function);

/* Writes "cudaFree (cuMemFree)" for "cuMemFree_v2", or the bare family if the runtime has no
 * such call. */
void api_display_name(const char *function, char *text, size_t size);

/* Whether `name` is the function's own, its family's or the runtime's for it. */
bool api_is_named(const char *function, const char *name);
