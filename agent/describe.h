/* The records that describe the process, its devices and its kernels. */
#pragma once

#include <cuda.h>

/* Publishes the process, and those of its variables that change how CUDA schedules work. */
void describe_process(void);

/* Publishes the device of a context, the first time that one is used. */
void describe_device(CUcontext context);

/* Publishes a kernel's linked registers and local memory, the first time that it has been launched.
 * CUPTI's own records round the first up, and give 0 for the second. */
void describe_function(CUcontext context, void *handle, const char *symbol);
