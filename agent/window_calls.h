/* Which calls were made in a window. CUPTI cannot turn kernels' records on while it samples, so
 * with stalls they stay on between windows, and those operations are left out here. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Without `is_needed`, every call counts as in a window. */
void window_calls_start(bool is_needed);
bool window_calls_are_needed(void);

/* Not from two threads at once. */
void window_calls_open(void);

/* For each call in a window. */
void window_calls_note(uint32_t correlation);

bool window_calls_have(uint32_t correlation);
