/* The other traces that a page shows beside its own. */
#pragma once

#include "viewer-cli/render/phrases/subject.h"

#include <stdio.h>

struct report_others {
    /* Loads that part of a trace, and calls render_report_other_data. One that cannot be read, or
     * has no work there, is left out. */
    void (*add)(void *context, FILE *file, const char *path, struct interval window);
    void *context;
    const struct report_diff *diff; /* or NULL */
};
