/* What a kernel's module and signature prove about the memory that it can reach. */
#pragma once

#include "schema/writer_state.h"

void writer_note_kernel(struct writer *writer, struct writer_process *process,
                        const struct record_function *function, const char *symbol);

/* Returns NULL if no RECORD_FUNCTION had that key. */
struct writer_kernel *writer_kernel_of(const struct writer_process *process, uint64_t key);

/* OPACITY_NONE if the kernel, which may be NULL, reaches only what its arguments point to. */
enum opacity writer_kernel_opacity(const struct writer_kernel *kernel);
