/* How much longer tracing made a run, through the time that it took from the launching threads. */
#pragma once

#include "viewer-cli/model/model.h"

struct tracer_cost {
    int64_t low_ns, high_ns;
};

/* Counts every call that leads up to the selected operations, as far as the GPU later waited for
 * that thread. The agent times its own part of each call, and CUPTI's is a share of the call's
 * length. Where a trace lacks the agent's time, as imports and older ones do, a launch is taken to
 * have had 0.2 to 2 us of it, or up to 5 us of another tool's. Needs the model's gates. */
struct tracer_cost tracer_cost_of(const struct model *model, const bool *selected);
