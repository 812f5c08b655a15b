/* The launches whose work another profiler dropped. */
#pragma once

#include "viewer-cli/import/foreign.h"

/* Adds a row to `health` if there are any. The calls are in order of start, and those inside others
 * are folded. */
void foreign_note_lost_work(const struct foreign *foreign, struct writer *writer);
