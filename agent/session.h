/* When this process records: at once, after a delay, for a while, or whenever `ktrace attach` asks.
 */
#pragma once

#include <stdbool.h>

/* Call it once CUDA is starting, or with `is_late` once it is running. What cannot work is said on
 * stderr, and the program carries on. `agent_path` is this library's file, and must last. */
void session_start(const char *agent_path, bool is_late, bool misses_nvtx);
