/* Which operations compete for SMs and for copy engines. The explanation and the replay both go by
 * these rules.
 *
 * A pool is a set of SMs that kernels share, and is named by one of its contexts. Contexts take
 * turns on a device, so each is a pool of its own. The exceptions:
 * - Under MPS, all the contexts of a device are one pool.
 * - A green context is a pool of only its own SMs.
 * - It joins the pool of its primary context if the trace does not say how many SMs it has, or if
 *   the primary context runs kernels that fill the GPU, and so the green context's SMs too. */
#pragma once

#include "viewer-cli/model/model.h"

/* Sets each context's `primary`, `sm_pool` and `pool_limits`. Needs the footprints. */
void resources_assign_pools(struct model *model);

static inline const struct context_facts *resources_context_of(const struct model *model,
                                                               uint32_t op)
{
    return &model->contexts[trace_stream_of(model->trace, op)->context];
}

static inline uint32_t resources_pool_of(const struct model *model, uint32_t op)
{
    return resources_context_of(model, op)->sm_pool;
}

/* The device as room_for should see it for this operation. */
static inline const struct trace_device *resources_limits_of(const struct model *model, uint32_t op)
{
    return &resources_context_of(model, op)->pool_limits;
}

/* Whether two operations of one device get it in time slices, rather than together. */
bool resources_take_turns(const struct model *model, uint32_t op, uint32_t other);

/* Copies that leave or enter a device need one of that direction's engines, which all its processes
 * share. Fills and copies within a device run on the SMs. */
static inline bool resources_need_engine(const struct trace_op_config *op_config)
{
    return op_config->kind == OP_COPY &&
           (op_config->direction == COPY_TO_DEVICE || op_config->direction == COPY_TO_HOST ||
            op_config->direction == COPY_PEER);
}
