/* What a replay gives. */
#pragma once

#include "viewer-cli/model/model.h"

/* When each operation ran. */
struct schedule {
    int64_t *start_ns, *end_ns; /* by operation */
    uint32_t *order;            /* the operations, by start */
    uint32_t *queue; /* by operation: its stream, or a number above those for a new one */
    uint32_t queue_count;
    int64_t pinning_ns;  /* what the changes add to the set-up, which overlaps nothing */
    bool rests_on_guess; /* apart from slowdowns, it took a figure that depends on the outlook */
};

void schedule_free(struct schedule *schedule);

struct interval {
    int64_t start_ns, end_ns;
};

/* For these, a NULL schedule is the recording. */
static inline uint32_t schedule_op_at(const struct schedule *schedule, uint32_t position)
{
    return schedule ? schedule->order[position] : position;
}

static inline struct interval schedule_interval(const struct schedule *schedule,
                                                const struct trace *trace, uint32_t op)
{
    return schedule ? (struct interval){schedule->start_ns[op], schedule->end_ns[op]}
                    : (struct interval){trace->ops.items[op].start_ns, trace->ops.items[op].end_ns};
}

static inline uint32_t schedule_queue_of(const struct schedule *schedule, const struct trace *trace,
                                         uint32_t op)
{
    return schedule ? schedule->queue[op] : trace_placement_of(trace, op)->stream;
}

static inline size_t schedule_queue_count(const struct schedule *schedule,
                                          const struct trace *trace)
{
    return schedule ? schedule->queue_count : trace->streams.count;
}
