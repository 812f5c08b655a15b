/* Ties the loose ends that all formats share, and gives the result to the writer as records. */
#pragma once

#include "viewer-cli/import/foreign.h"

void foreign_write(struct foreign *foreign, struct writer *writer);

/* Marks the trace as imported, if it has any work. `what` lists what its format lacks. */
void foreign_note_lacks(const struct foreign *foreign, struct writer *writer, const char *what);
