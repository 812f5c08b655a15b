/* The stacks in another tool's file: what each call was made under, and what its thread did between
 * calls. A stack goes by the number of its innermost frame, and 0 is none. */
#pragma once

#include "viewer-cli/import/foreign.h"

uint32_t foreign_stack(struct foreign *foreign, uint32_t parent, const struct frame *frame);

/* Takes the thread's state from the function's name, where that tells. */
void foreign_add_scope(struct foreign *foreign, struct foreign_scope scope, const char *function);

/* Gives a stack to each call that has none, and adds samples. The calls are in order of time. */
void foreign_stacks_apply(struct foreign *foreign);

/* Writes a stack's frames and site, once for each source. */
void foreign_stack_write(struct foreign *foreign, struct writer *writer, uint32_t source,
                         uint32_t stack);
