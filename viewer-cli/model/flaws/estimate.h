/* What a kernel should take once a flaw is mended. */
#pragma once

#include "viewer-cli/model/model.h"

/* The shortest kernels that fill a GPU take 2.4 us in tests/recordings, and 2.0 us in the public
 * traces. */
#define SHORTEST_FULL_GRID_NS (2 * MICROSECOND_NS)

struct estimate {
    double ns[OUTLOOK_COUNT];
};

static inline struct estimate estimate_of(double best_ns, double likely_ns, double worst_ns)
{
    return (struct estimate){
        {[OUTLOOK_BEST] = best_ns, [OUTLOOK_LIKELY] = likely_ns, [OUTLOOK_WORST] = worst_ns}};
}

/* The operation, so many times faster, but no shorter than a kernel can be. */
struct estimate estimate_faster(const struct model *model, uint32_t op, double best, double likely,
                                double worst);

/* The operation's work, done by a library in this type, with no flaw. Returns false if the work or
 * the GPU's limits are not known. */
bool estimate_of_library(const struct model *model, uint32_t op, enum number_type type,
                         struct estimate *estimate);

/* Adds a delay, unless the operation would gain nothing. `other` may be NONE. */
void flaw_add(struct model *model, enum flaw flaw, uint32_t op, uint32_t other,
              struct estimate after);

static inline const struct kernel_facts *model_kernel(const struct model *model, uint32_t op)
{
    return &model->kernels[model->trace->ops.items[op].op_config];
}

static inline bool op_has_trait(const struct model *model, uint32_t op, unsigned traits)
{
    return model_kernel(model, op)->traits & traits;
}
