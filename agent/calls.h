/* The driver calls that the host threads make, from CUPTI's callbacks. */
#pragma once

#include "agent/chosen_calls.h"

#include <cupti.h>
#include <stdbool.h>

/* `id` is CUPTI's for the function. */
void calls_enter(CUpti_CallbackId id, struct chosen_call kind, const CUpti_CallbackData *data);
void calls_leave(CUpti_CallbackId id, struct chosen_call kind, const CUpti_CallbackData *data);

/* Counts the time from then until now as the agent's own, on the calling thread. */
void calls_charge(int64_t since_ns);

/* Says that the calling thread's current call has so far gone to setting the tracer up. */
void calls_publish_setup(void);

/* For when callbacks are turned on: a call whose exit was missed no longer counts as open. */
void calls_forget_open(void);

bool calls_is_instantiating(void);

/* Returns whether a kernel's launch, outside any capture, both began and ended since this was last
 * called. */
bool calls_end_round(void);
