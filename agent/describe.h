/* The records that describe the process and its devices. */
#pragma once

#include <cuda.h>

/* Publishes the process, and those of its variables that change how CUDA schedules work. */
void describe_process(void);

/* Publishes the device of a context, the first time that one is used. */
void describe_device(CUcontext context);
