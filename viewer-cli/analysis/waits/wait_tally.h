/* Counts the waits that a fix could remove, by cause. */
#pragma once

#include "viewer-cli/analysis/waits/evidence.h"

struct wait_count {
    int64_t ops[OP_KIND_COUNT];
    int64_t waited_ns;
};

/* The second of each pair holds those whose data is in doubt. */
struct wait_tally {
    struct wait_count of[CAUSE_COUNT][2];
};

/* Returns whether the wait counts. Those inside kernels do not, as they need all of the model. */
static inline bool wait_tally_add(struct wait_tally *tally, const struct model *model,
                                  const struct wait *wait)
{
    enum data data = wait_data(model, wait);
    if (data_stays(data, false) || cause_has(wait->cause, CAUSE_IN_KERNEL))
        return false;
    struct wait_count *count = &tally->of[wait->cause][data_is_doubtful(data)];
    count->ops[trace_shape_of(model->trace, wait->op)->kind] +=
        trace_weigh(model->trace, wait->op, 1);
    count->waited_ns += trace_weigh(model->trace, wait->op, wait->waited_ns);
    return true;
}
