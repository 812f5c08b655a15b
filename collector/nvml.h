/* NVIDIA's management library, which is loaded at run time and only read. Any call may take long,
 * or never return. One thread makes them all. */
#pragma once

#include "schema/record.h"

#include <stdbool.h>
#include <stddef.h>

struct nvml_gpu {
    void *handle;
    void *samples[2]; /* of its activity counters: the latest, and room for the next. Or NULL */
    int64_t since_ns; /* when the next reading starts */
    bool has_sample;  /* of that time */
    bool is_instance; /* of MIG */
};

/* Returns false if the library is missing or refuses to start. */
bool nvml_load(void);

/* Returns false if the library does not know that GPU. A MIG instance stands for the whole GPU,
 * less its activity. Close it in either case. */
bool nvml_open(struct nvml_gpu *gpu, const uint8_t uuid[16], bool is_mig);
void nvml_close(struct nvml_gpu *gpu);

/* Neither this nor nvml_read fills in the UUID. */
struct record_device_limits nvml_limits(const struct nvml_gpu *gpu);

/* Ends a reading and starts the next. Returns false if that tells nothing, as the first does. */
bool nvml_read(struct nvml_gpu *gpu, struct record_reading *reading);

/* The recorded processes that use a GPU. The count can be more than there is room for. */
struct nvml_users {
    uint32_t pids[64];
    size_t count;
};

/* Leaves out the UUID too. Returns false if the library does not tell, or for a MIG instance. */
bool nvml_read_memory(const struct nvml_gpu *gpu, const struct nvml_users *users,
                      struct record_memory_reading *reading);
