/* Stacks with their nanoseconds, as flame graph tools read them. */
#pragma once

#include "viewer-cli/render/phrases/common.h"

#include <stdio.h>

/* Returns false if a long trace cannot be read. */
bool render_folded(FILE *file, const struct subject *subject);

/* A piece of idle time has one of these for each line that has a share of it. */
struct folded_idle {
    int64_t start_ns;
    uint32_t device, line;
};

/* The same text, and where the time of each of its lines lies. Lines count from 0. */
struct folded_lines {
    char *text;
    uint32_t *of_ops;               /* NONE for an operation that is in no line */
    ARRAY(struct folded_idle) idle; /* by device, and then by time */
};

struct folded_lines folded_lines_of(const struct model *model, const bool *selected);
void folded_lines_free(struct folded_lines *lines);
