/* Sampling where kernels stall, in each of the process's contexts. Any thread may call these. They
 * do nothing until it starts, and a failure only leaves the trace without samples. */
#pragma once

#include "agent/libraries.h"

#include <stddef.h>

/* Turns the records of operations on too, and fails only if it cannot. With `is_late`, it returns
 * once sampling has begun, or the program has launched nothing for a while. */
bool pc_sampling_start(bool is_late, struct error *error);
bool pc_sampling_is_on(void);

/* Does nothing for a context that it has had before. */
void pc_sampling_add_context(CUcontext context);
void pc_sampling_end_context(CUcontext context);

/* Around a launch of a kernel or a graph. Sampling begins inside a context's first, which is slow,
 * and other threads wait for that. The second returns whether this was such a launch. */
void pc_sampling_enter_launch(CUcontext context);
bool pc_sampling_leave_launch(CUcontext context);

void pc_sampling_note_graph_launch(void);
void pc_sampling_note_module(const void *cubin, size_t size);

/* Publishes the samples that CUPTI has decoded. They have no times, and can come seconds late, so
 * those from between windows are among them. */
void pc_sampling_drain(void);

void pc_sampling_stop(void);
