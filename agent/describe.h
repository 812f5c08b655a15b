/* The records that describe the process, its devices and its kernels. */
#pragma once

#include "transport/ring.h"

#include <cuda.h>

/* Publishes the process, and those of its variables that change how CUDA schedules work. This
 * must come first, and so goes to a ring that no other thread has yet. */
void describe_process(struct ring *ring, int64_t start_ns);

/* Publishes the device of a context, the first time that one is used. */
void describe_device(CUcontext context);

/* The same for contexts that were there before the recording. */
void describe_devices_in_use(void);

/* Publishes a kernel's linked registers and local memory, the first time that it has been launched.
 * CUPTI's own records round the first up, and give 0 for the second. `config` may be NULL. */
void describe_function(CUcontext context, void *handle, const char *symbol,
                       const CUlaunchConfig *config);

/* Tells a kernel from all others, those that had its handle before a module was unloaded too. */
uint64_t describe_function_key(CUcontext context, void *handle, const char *symbol);

/* For when a module is unloaded. */
void describe_forget_functions(void);
