/* How much of its time a device was in use. */
#pragma once

#include "viewer-cli/model/replay/replay.h"

struct usage {
    int64_t ops[OP_KIND_COUNT];
    int64_t streams;
    int64_t first_ns, last_ns;
    int64_t span_ns;
    int64_t busy_ns;    /* the union of the operations */
    int64_t overlap_ns; /* with two or more streams running */
    /* Of the idle time: when the process that ended it had no work, and that together with when it
     * was not being recorded. */
    int64_t no_work_ns, paused_ns;
    int64_t summed_ns; /* their durations, added up */
};

/* `scope` holds operations of one device. Without a schedule, measures the recording; only that has
 * a `paused_ns`. */
struct usage usage_measure(const struct model *model, const struct schedule *schedule,
                           const bool *scope);

/* The span that shares are taken of. */
static inline int64_t usage_recorded_span(const struct usage *usage)
{
    return usage->span_ns - usage->paused_ns;
}

static inline int64_t usage_op_count(const struct usage *usage)
{
    return usage->ops[OP_KERNEL] + usage->ops[OP_COPY] + usage->ops[OP_FILL];
}
