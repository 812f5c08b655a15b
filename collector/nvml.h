/* NVIDIA's management library, which is loaded at run time and only read. Any call may take long,
 * or never return. One thread makes them all. */
#pragma once

#include "schema/record.h"

#include <stdbool.h>

struct nvml_gpu {
    void *handle;
    void *samples[2]; /* of its activity counters: the latest, and room for the next. Or NULL */
    int64_t since_ns; /* when the next reading starts */
    bool has_sample;  /* of that time */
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
