/* Rows for allocations, and which one holds an address at the present moment. */
#pragma once

#include "schema/writer_state.h"

void writer_add_buffer(struct writer *writer, struct writer_process *process,
                       const struct record_buffer *buffer);

/* Returns NULL if none does. */
struct live_buffer *writer_buffer_at(const struct writer_process *process, uint64_t address);

/* The same, or else the buffer that ends there. */
struct live_buffer *writer_buffer_for(const struct writer_process *process, uint64_t pointer);

/* Whether an argument's word that is in no buffer could point into the host's memory, or lead to a
 * buffer once an index is added. */
bool writer_may_be_address(const struct writer_process *process, uint64_t word);

/* Stores what has changed in the uses of its live buffers. */
void writer_store_buffer_uses(struct writer *writer, struct writer_process *process);

/* Notes that the work which has named it so far was opaque after all. */
void writer_doubt_buffer_uses(struct writer *writer, const struct live_buffer *buffer);
