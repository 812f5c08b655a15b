/* Publishes the requests for a GPU's memory that were not met, between windows too. */
#pragma once

#include "agent/chosen_calls.h"
#include "schema/record.h"

#include <cupti.h>
#include <stdbool.h>

/* On the exit of a call that found no memory. */
void refusals_note_call(const CUpti_CallbackData *data, struct chosen_call kind);

/* Whether an exception of that type is worth asking for its message. */
bool refusals_may_be(const char *type);

/* Returns whether the message says that a GPU's memory ran out, and if so fills in all but the
 * stack. Only numbers are taken from it, since it may hold the program's data. */
bool refusals_read(const char *message, struct record_refusal *refusal);
