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

/* Returns whether the wait counts. Those inside kernels do not, as they need all of the model. A
 * `sign` of -1 takes it out again. */
static inline bool wait_tally_add(struct wait_tally *tally, const struct model *model,
                                  const struct wait *wait, int sign)
{
    enum data data = wait_data(model, wait);
    if (data_stays(data, false) || cause_has(wait->cause, CAUSE_IN_KERNEL))
        return false;
    struct wait_count *count = &tally->of[wait->cause][data_is_doubtful(data)];
    count->ops[trace_op_config_of(model->trace, wait->op)->kind] += sign;
    count->waited_ns += sign * wait->waited_ns;
    return true;
}

/* Gives evidence the tally's counts for its cause, if that has any. */
static inline void wait_tally_count(const struct wait_tally *tally, struct evidence *evidence)
{
    const struct wait_count *sure = tally->of[evidence->example.cause];
    struct wait_count doubtful =
        data_is_doubtful(evidence->data) ? sure[1] : (struct wait_count){0};
    struct evidence counted = *evidence;
    for (int kind = 0; kind < OP_KIND_COUNT; kind++)
        counted.ops[kind] = sure->ops[kind] + doubtful.ops[kind];
    counted.waited_ns = sure->waited_ns + doubtful.waited_ns;
    if (evidence_count(&counted) > 0)
        *evidence = counted;
}
