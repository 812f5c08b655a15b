/* CUPTI's activity records to ours. Not thread-safe. */
#pragma once

#include <cupti.h>
#include <stdbool.h>

/* Publishes what the activity says. Returns false for an operation that has no times. */
bool translate_activity(const CUpti_Activity *activity);
