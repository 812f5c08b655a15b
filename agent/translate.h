/* CUPTI's activity records to ours. Not thread-safe. */
#pragma once

#include <cupti.h>
#include <stdbool.h>

/* Publishes what the activity says. Returns false for an operation that has no times. */
bool translate_activity(const CUpti_Activity *activity);

/* Of all operations so far; 0 if there were none. */
int64_t translate_latest_end_ns(void);
