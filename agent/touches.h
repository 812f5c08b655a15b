/* The memory that a copy or a fill names. */
#pragma once

#include "agent/chosen_calls.h"
#include "schema/touch_text.h"

#include <cupti.h>

/* For a call that succeeded. Leaves `text` empty if it names none, or none that can be told. */
void touches_of_call(struct touch_text *text, const CUpti_CallbackData *data,
                     struct chosen_call kind);

void touches_of_3d_copy(struct touch_text *text, const CUDA_MEMCPY3D *copy);
void touches_of_fill(struct touch_text *text, uint64_t address, uint64_t bytes);
