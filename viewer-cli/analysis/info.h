/* What a trace holds. */
#pragma once

#include "viewer-cli/analysis/usage.h"

struct range_count {
    const char *name;
    int64_t count;
};

struct info {
    struct usage *devices;            /* by device */
    int64_t *stream_ops;              /* by stream */
    ARRAY(struct range_count) ranges; /* in order of first use */
};

void info_analyse(struct info *info, const struct model *model, const bool *selected);
void info_free(struct info *info);
