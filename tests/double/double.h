/* Stand-ins for the CUDA driver and CUPTI, which turn recorded records back into what the real ones
 * once gave the agent. These functions are how the player drives them. */
#pragma once

#include "schema/record.h"

#include <stdbool.h>
#include <stddef.h>

/* driver.c, built as libcuda.so.1. The record must outlive the call. With SECOND_GPU in the
 * environment, it counts one more. */
void driver_set_device(const struct record *device);

/* The parameters of each of its kernels: a pointer and a struct. */
struct driver_arguments {
    uint64_t first;
    uint64_t second[2];
};

/* Gives them other parameters. `find` returns false for an index past the last. */
void driver_set_parameters(bool (*find)(const void *handle, size_t index, size_t *offset,
                                        size_t *size));

/* pools.c, a part of the driver. It aborts the program if it is asked about a destroyed pool, or in
 * a way that would invalidate a capture. With POOLS=silent in the environment, it refuses to tell.
 */
struct driver_pool {
    _Atomic uint64_t first, end; /* its addresses */
    _Atomic uint64_t reserved_bytes;
    _Atomic bool is_destroyed, is_on_host;
};

/* The first is the default one. */
struct driver_pool *driver_pool(size_t number);
struct driver_pool *driver_pool_at(uint64_t address); /* or NULL */
void driver_set_graph_memory(uint64_t bytes);
void driver_set_capturing(bool is_capturing);

/* The handle of the only graph that it knows, whose one node is now of that CUgraphNodeType. */
void *driver_graph(int type);

/* A stream's handle is its id. From this one on, streams belong to a second context, which is never
 * current. A context's handle is its id too, and so is a green context's. */
enum {
    FIRST_CONTEXT = 1,
    SECOND_CONTEXT = 2,
    FIRST_STREAM_OF_SECOND_CONTEXT = 1000,
};

static inline void *handle_of(uintptr_t id)
{
    return (void *)id; /* NOLINT(performance-no-int-to-ptr) */
}

static inline void *context_of_stream(const void *stream)
{
    return handle_of((uintptr_t)stream < FIRST_STREAM_OF_SECOND_CONTEXT ? FIRST_CONTEXT
                                                                        : SECOND_CONTEXT);
}

/* cupti.c, built as libcupti.so.13. */
void cupti_name_call(uint32_t id, const char *name);
void cupti_create_context(void);

/* Loses the records that were not flushed by then. */
void cupti_destroy_context(void);

/* Meanwhile a flush delivers nothing, as while a kernel runs. */
void cupti_hold_buffer(long holds);

/* Each stays in its call for so long after it has taken its buffer. Turning the kernels' records
 * off meanwhile loses one. */
void cupti_delay_launches(long milliseconds);

/* `function` is what the call launches, or NULL. */
void cupti_enter_call(const struct record_call *call, const struct record *function);
void cupti_leave_call(const struct record_call *call, const struct record *function);

/* Makes a whole call, with its parameters laid out as the driver has them. Returns its correlation.
 */
uint32_t cupti_make_call(const char *name, const void *parameters, int result);
uint32_t cupti_make_launch(const char *name, const void *parameters, const char *symbol);

void cupti_load_module(const void *cubin, size_t size);
void cupti_unload_module(void);

/* Queues the activity record that became `record`. `name` is a kernel's. */
void cupti_add_activity(const struct record *record, const char *name);

void cupti_add_edge(const struct record_graph_edge *edge);
void cupti_drop_records(uint64_t count);

/* pc_sampling.c. Queues samples of the module that was last checksummed. `state` is NVIDIA's name
 * for it. SAMPLING in the environment can be "forbidden", "taken", or "late" for samples that come
 * only when it is disabled. */
void cupti_add_samples(const char *symbol, uint64_t offset, const char *state, uint32_t samples,
                       uint32_t idle_samples);

bool cupti_is_sampling(void);

/* A kernel that is recorded before sampling is on never has samples. */
void cupti_note_recorded(const char *symbol);

/* activity.c. Writes the CUPTI struct into zeroed memory, and returns whether there is one. */
enum {
    ACTIVITY_BYTES = 256
};
bool activity_from_record(void *activity, const struct record *record, const char *name);
