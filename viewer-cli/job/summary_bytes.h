/* A summary on its way from one ktrace to another of the same version. It is never stored. */
#pragma once

#include "viewer-cli/job/summary.h"

#include <stdio.h>

/* Leaves out the path and the failure. */
void summary_write(struct summary *summary, FILE *file);

/* Takes at most `size` bytes, and returns whether they were a summary. Free it in any case. */
bool summary_read(struct summary *summary, FILE *file, size_t size);
