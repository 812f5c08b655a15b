/* A strip for each device, with the causes of its idle time. It takes two visits of the segments.
 */
#pragma once

#include "viewer-cli/analysis/measure/idle.h"
#include "viewer-cli/analysis/measure/segment.h"
#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/analysis/measure/strip.h"

struct device_timeline {
    struct strip strip;
    bool has_work;
    struct idle_cursor cursor;
    double *idle_shares; /* by cause, and then by column */
};

struct timeline {
    struct filter filter;
    struct interval work; /* from the first to the last */
    int64_t *streams_ns;
    ARRAY(struct device_timeline) devices;
};

struct timeline timeline_create(const struct trace *trace, const struct filter *filter);

/* The context of both visits is the timeline. */
void timeline_measure(void *context, const struct segment *segment);

/* Between the two visits. Returns false if the window holds no work. */
bool timeline_lay_out(struct timeline *timeline, const struct trace *trace, int columns,
                      size_t most_rows);
void timeline_paint(void *context, const struct segment *segment);

/* Sets the strips' idle causes. */
void timeline_finish(struct timeline *timeline);
void timeline_free(struct timeline *timeline);
