/* CUPTI's one subscription in a process, and where each of its callbacks goes. */
#pragma once

#include "base/error.h"

/* Fails if another tool has it. Enables nothing yet. `is_late` says that CUDA is running already.
 */
bool subscription_take(bool is_late, struct error *error);

/* Enables what must be seen between windows too. `on_profiler_call` is told of cudaProfilerStart
 * and cudaProfilerStop, unless it is NULL. */
bool subscription_start(void (*on_profiler_call)(bool starts), struct error *error);

/* Enables the callbacks of all other calls, for good. A first watch does that too. */
void subscription_see_all_calls(void);

/* Turns the recording of all other calls on or off. */
void subscription_watch(bool is_on);

/* Has launches pass through the launch gate from here on. While it samples, they do anyway. */
void subscription_gate_launches(void);

/* Has the next thread that returns from a launch call `run`, once. Needs a first watch. */
void subscription_after_launch(void (*run)(void));

/* Gives it up, if we have it. */
void subscription_drop(void);
