#include "viewer-cli/model/flaws/flaws.h"

#include "viewer-cli/model/flaws/chains.h"
#include "viewer-cli/model/flaws/clocks.h"
#include "viewer-cli/model/flaws/products.h"
#include "viewer-cli/model/flaws/slow_kernels.h"

#define FLAW_BIT(flaw) (1U << (flaw))

/* Returns a new array by operation: a bit for each of its flaws. */
static uint32_t *flaws_by_op(const struct model *model)
{
    uint32_t *flaws = memory_zeroed(model->trace->ops.count, sizeof *flaws);
    array_each (delay, &model->kernel_delays)
        flaws[delay->op] |= delay->flaw ? FLAW_BIT(delay->flaw) : 0;
    return flaws;
}

/* A finding has one fix, so each cause keeps only the flaw that costs the most. A copy's whole time
 * is a ceiling, and counts for half, as ceilings do in the ranking; so do the other flaws of a slow
 * kernel, beside its stalls. The layout of the channels is the reason for whatever else is wrong
 * with the kernels that it slows. */
static void keep_largest(struct model *model)
{
    double total_ns[FLAW_COUNT] = {0};
    array_each (delay, &model->kernel_delays)
        total_ns[delay->flaw] += trace_weight_of(model->trace, delay->op) * (double)delay->ns;
    total_ns[FLAW_COPY] /= 2;
    total_ns[FLAW_STALLED] *= 2;
    enum flaw largest[CAUSE_COUNT] = {0};
    total_ns[FLAW_NONE] = -1;
    for (enum flaw flaw = FLAW_NONE + 1; flaw < FLAW_COUNT; flaw++)
        if (total_ns[flaw] > total_ns[largest[flaw_cause(flaw)]])
            largest[flaw_cause(flaw)] = flaw;
    model->flaw_ceilings = largest[CAUSE_LAYOUT] == FLAW_COPY ? CAUSE_BIT(CAUSE_LAYOUT) : 0;
    if (largest[CAUSE_SLOW_KERNEL] != FLAW_STALLED)
        model->flaw_ceilings |= CAUSE_BIT(CAUSE_SLOW_KERNEL);

    uint32_t *flaws = flaws_by_op(model);
    size_t kept = 0;
    array_each (delay, &model->kernel_delays) {
        bool is_side_effect = largest[CAUSE_LAYOUT] == FLAW_CHANNELS_FIRST &&
                              flaws[delay->op] & FLAW_BIT(FLAW_CHANNELS_FIRST) &&
                              (delay->flaw == FLAW_MISALIGNED || delay->flaw == FLAW_FEW_BLOCKS);
        if (!delay->flaw || (delay->flaw == largest[delay->cause] && !is_side_effect))
            model->kernel_delays.items[kept++] = *delay;
    }
    model->kernel_delays.count = kept;
    free(flaws);
}

void flaws_find(struct model *model)
{
    products_find_flaws(model);
    chains_find_flaws(model);
    bool *is_explained = memory_zeroed(model->trace->ops.count, sizeof *is_explained);
    array_each (delay, &model->kernel_delays)
        is_explained[delay->op] |= delay->flaw != FLAW_LAST_WAVE && delay->cause != CAUSE_SLOWED;
    slow_kernels_find(model, is_explained);
    free(is_explained);
    clocks_find_flaws(model);
    keep_largest(model);
}
