/* A stretch of a trace, with its model. A trace that is in memory is one segment. */
#pragma once

#include "viewer-cli/model/explain/model_build.h"

/* A row is a segment's own if it starts in its time. The model also holds a lead of the rows before
 * and after, so that it can explain those. */
struct segment {
    const struct model *model;
    const bool *selected; /* by operation: its own that the filters leave */
    const bool *visible;  /* the same with the leads */
    uint32_t first_op, end_op;
    int64_t from_ns, to_ns;
    void *prepared; /* by the visitor */
};

struct segment_visitor {
    enum depth depth;
    void (*fold)(void *context, const struct segment *segment); /* in order, and one at a time */
    void *context;
    /* Runs before that, on several threads at once. Its result is freed after it. May be NULL. */
    void *(*prepare)(const void *context, const struct segment *segment);
    /* The segments that lie wholly between these times are left out, if the first is the earlier.
     */
    int64_t skips_from_ns, skips_to_ns;
    const int64_t *leads_ns; /* by segment: the least that its lead before it lasts. May be NULL */
};

static inline struct segment segment_whole(const struct model *model, const bool *selected)
{
    return (struct segment){.model = model,
                            .selected = selected,
                            .visible = selected,
                            .first_op = 0,
                            .end_op = (uint32_t)model->trace->ops.count,
                            .from_ns = INT64_MIN,
                            .to_ns = INT64_MAX};
}

static inline bool segment_owns(const struct segment *segment, int64_t start_ns)
{
    return start_ns >= segment->from_ns && start_ns < segment->to_ns;
}
