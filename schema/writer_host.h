/* Rows for calls and their sites, overheads and ranges. */
#pragma once

#include "schema/writer_state.h"

/* Ignores the records of other types. */
void writer_add_host_work(struct writer *writer, struct writer_process *process,
                          const struct record *record);

/* Stores, without an end, the calls that the process was still in. */
void writer_abandon_calls(struct writer *writer, struct writer_process *process);
