/* Turns the addresses that an operation names into regions of buffers. Each region, and each set of
 * them, is stored once. */
#pragma once

#include "schema/writer_spans.h"

/* The id of the set for a touch text, or NULL if that cannot be read. */
struct cell writer_touch_set(struct writer *writer, struct writer_process *process,
                             const char *text, struct set_use *use);
