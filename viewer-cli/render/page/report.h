/* The report as one HTML page. */
#pragma once

#include "viewer-cli/render/phrases/common.h"

#include <stdio.h>

/* The other traces that a page shows beside its own. */
struct report_others {
    /* Loads that part of a trace, and calls render_report_other. One that cannot be read, or has no
     * work there, is left out. */
    void (*add)(void *context, FILE *file, const char *path, struct interval window);
    void *context;
};

/* The subject needs totals and `others`. */
bool render_report(FILE *file, const struct subject *subject);

/* The subject needs totals. */
void render_report_other(FILE *file, const struct subject *subject);
