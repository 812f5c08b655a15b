/* A stand-in for CUDA's runtime, for programs that live in real time rather than play a recording.
 * Its kernels end the moment that they are launched. */
#pragma once

#include <stdbool.h>

void runtime_start(void);
void runtime_launch(void);

/* Stays inside for that long; for a negative number, for ever. */
void runtime_synchronize(int microseconds);

/* Launches a kernel that writes to nowhere, and returns what waiting for it gives. */
int runtime_fault(void);
void runtime_reset(void);

void runtime_profile(bool starts);
void runtime_name_stream(const char *name);
