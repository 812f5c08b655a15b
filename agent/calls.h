/* The driver calls that the host threads make, from CUPTI's callbacks. */
#pragma once

#include "agent/chosen_calls.h"

#include <cupti.h>
#include <stdbool.h>

/* `id` is CUPTI's for the function. */
void calls_enter(CUpti_CallbackId id, struct chosen_call kind, const CUpti_CallbackData *data);
void calls_leave(CUpti_CallbackId id, struct chosen_call kind, const CUpti_CallbackData *data);

/* For when callbacks are turned on: a call whose exit was missed no longer counts as open. */
void calls_forget_open(void);

bool calls_is_instantiating(void);

/* Whether a kernel was launched, outside any capture, since this was last asked. */
bool calls_take_launched(void);
