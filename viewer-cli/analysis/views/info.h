/* What a trace holds. */
#pragma once

#include "viewer-cli/analysis/measure/segment.h"
#include "viewer-cli/analysis/measure/usage.h"
#include "viewer-cli/analysis/views/reading_totals.h"

struct range_count {
    const char *name;
    int64_t count;
};

struct info {
    struct usage *devices;           /* by device, once it is finished */
    struct reading_totals *readings; /* by device */
    int64_t *stream_ops;             /* by stream */
    int64_t calls;
    ARRAY(struct range_count) ranges; /* in order of first use */

    ARRAY(struct usage_meter) meters;
    struct map range_numbers; /* by name */
};

struct info info_start(const struct trace *trace);
/* The context is a struct info. */
void info_add(void *context, const struct segment *segment);
void info_finish(struct info *info);
void info_free(struct info *info);
