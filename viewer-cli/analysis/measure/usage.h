/* How much of its time a device was in use. */
#pragma once

#include "viewer-cli/model/replay/replay.h"

struct usage {
    int64_t ops[OP_KIND_COUNT];
    int64_t streams;
    int64_t first_ns, last_ns;
    int64_t span_ns;    /* without the rests between bursts */
    int64_t busy_ns;    /* the union of the operations */
    int64_t overlap_ns; /* with two or more streams running */
    /* Of the idle time: when the process that ended it had no work, and that together with when it
     * was not being recorded. */
    int64_t no_work_ns, paused_ns;
    int64_t summed_ns; /* their durations, added up */
};

/* `scope` holds operations of one device. Without a schedule, measures the recording; only that has
 * a `paused_ns`. Of an excerpt, each time counts by the weight of the earliest recorded operation
 * that has yet to end. So a fix that lets some work run ahead gains only as the rest catches up. */
struct usage usage_measure(const struct model *model, const struct schedule *schedule,
                           const bool *scope);

/* Measures operation by operation, in order of start. Between one start and the next, the device
 * is busy until the latest end so far, and overlapped until the latest end in any other stream
 * than that one's. */
struct usage_meter {
    struct usage usage;
    int64_t now_ns, latest_ns, runner_up_ns;
    int64_t recorded_ns; /* the latest start so far, as recorded */
    uint32_t latest_stream;
    double weight;                      /* of the time at hand, */
    const struct weight_change *change; /* until this; NULL unless the trace is an excerpt */
    bool *is_used;                      /* by stream */
};

struct usage_meter usage_meter_start(size_t streams);
void usage_meter_add(struct usage_meter *meter, const struct model *model,
                     const struct schedule *schedule, uint32_t op);
struct usage usage_meter_finish(struct usage_meter *meter);

/* The span that shares are taken of. */
static inline int64_t usage_recorded_span(const struct usage *usage)
{
    return usage->span_ns - usage->paused_ns;
}

static inline int64_t usage_op_count(const struct usage *usage)
{
    return usage->ops[OP_KERNEL] + usage->ops[OP_COPY] + usage->ops[OP_FILL];
}
