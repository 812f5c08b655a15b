/* Turns the addresses that an operation names into regions of buffers. Each region, and each set of
 * them, is stored once. */
#pragma once

#include "schema/writer_state.h"

void writer_note_signature(struct writer *writer, struct writer_process *process, uint64_t key,
                           const char *symbol);

/* The id of the set for a touch text, or NULL if the operation may reach memory that it does not
 * name. */
struct cell writer_touch_set(struct writer *writer, struct writer_process *process,
                             const char *text);
