/* Publishes the memory that a program creates and maps behind its virtual ranges. */
#pragma once

#include "agent/chosen_calls.h"

#include <cupti.h>

/* On entry to a call, and on its exit if it succeeded. */
void backings_note_call(const CUpti_CallbackData *data, struct chosen_call kind);

/* The GPU on which a call of cuMemCreate asks for memory, as records name it; 0 for the host. */
uint32_t backings_device_of(const CUpti_CallbackData *data);
