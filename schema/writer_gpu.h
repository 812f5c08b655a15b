/* Rows for kernels, copies and fills. What repeats among them is stored once. */
#pragma once

#include "schema/writer_state.h"

/* Ignores the records of other types. */
void writer_add_gpu_work(struct writer *writer, struct writer_process *process,
                         const struct record *record);
