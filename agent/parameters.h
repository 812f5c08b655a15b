/* What the agent reads from a driver call's parameters. */
#pragma once

#include "agent/chosen_calls.h"
#include "schema/record.h"

#include <cupti.h>

/* Returns 0 if CUPTI does not know the stream. */
uint32_t parameters_stream_id(const CUpti_CallbackData *data, struct chosen_call kind,
                              CUstream stream);

/* On entry: fills in the call's stream, event, size, priority, and the context that it names. */
void parameters_read(const CUpti_CallbackData *data, struct chosen_call kind,
                     struct record_call *call);

/* After a call that succeeded: publishes a record for each thing that it waits for or signals, if
 * it can have several. */
void parameters_publish_effects(const CUpti_CallbackData *data, struct chosen_call kind,
                                const struct record_call *call);

/* A new stream may have the handle of an old one. */
void parameters_forget_streams(void);
