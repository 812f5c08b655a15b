/* Frames, sites and samples into rows. */
#pragma once

#include "schema/writer_state.h"

/* Ignores any other record. */
void writer_add_stack_record(struct writer *writer, struct writer_process *process,
                             const struct record *record);
