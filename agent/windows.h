/* The stretches of a recording in which work is recorded: its bursts, or those that the program
 * marks. The program's threads open and close them, from inside CUPTI's callbacks. */
#pragma once

#include "agent/bursts.h"

/* They start closed. `is_gated` says that launches pass through the launch gate. */
void windows_allow(bool is_gated);
void windows_forbid(void);

/* For cudaProfilerStart and cudaProfilerStop. */
void windows_follow_profiler(bool starts);

/* The first burst is open, and the caller turns its records on. */
void windows_start_bursts(struct cadence cadence);

/* Has the next launch begin or end a burst, if that is due. Returns when to ask again. */
int64_t windows_keep_time(void);
