/* Rows for allocations, and which one holds an address at the present moment. */
#pragma once

#include "schema/writer_state.h"

void writer_add_buffer(struct writer *writer, struct writer_process *process,
                       const struct record_buffer *buffer);

/* Returns NULL if none does. */
const struct live_buffer *writer_buffer_at(const struct writer_process *process, uint64_t address);
