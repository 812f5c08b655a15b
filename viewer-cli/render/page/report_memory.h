/* What `ktrace memory` says, with a chart that needs no script and the stacks of each peak. */
#pragma once

#include "viewer-cli/render/answers/memory.h"

#include <stdio.h>

struct report_memory {
    const struct memory_use *use;    /* NULL if the allocations could not be read */
    const char *error;               /* says why */
    const struct shortage *shortage; /* or NULL */
};

/* Text must be diverted to the file. Adds nothing if nothing was allocated. */
void render_report_memory(FILE *file, const struct subject *subject);
