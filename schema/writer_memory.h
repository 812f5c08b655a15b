/* Rows for the memory behind virtual ranges, for requests that were not met, and for reserves. */
#pragma once

#include "schema/writer_state.h"

void writer_add_backing(struct writer *writer, struct writer_process *process,
                        const struct record_backing *backing);
void writer_forget_backings(struct writer_process *process);

void writer_add_refusal(struct writer *writer, struct writer_process *process,
                        const struct record_refusal *refusal);
void writer_add_reserve(struct writer *writer, struct writer_process *process,
                        const struct record_reserve *reserve);
