#include "viewer-cli/model/flaws/estimate.h"

/* By outlook: the shares of the two peaks that cuBLAS reaches, and what a launch takes beside them,
 * for its first loads and its last wave. On an H200, products of over 40 us reached 68% to 88% of
 * the BF16 peak, 41% to 85% of the TF32 one, or 73% to 90% of the bandwidth. */
static const double product_shares[] = {
    [OUTLOOK_BEST] = 0.85, [OUTLOOK_LIKELY] = 0.72, [OUTLOOK_WORST] = 0.5};
static const double memory_shares[] = {
    [OUTLOOK_BEST] = 0.9, [OUTLOOK_LIKELY] = 0.8, [OUTLOOK_WORST] = 0.6};
static const double fixed_ns[] = {
    [OUTLOOK_BEST] = 2000, [OUTLOOK_LIKELY] = 4000, [OUTLOOK_WORST] = 7000};

/* Convolutions and fused attention reach less than products do. */
#define SHARE_OF_PRODUCTS 0.55

struct estimate estimate_faster(const struct model *model, uint32_t op, double best, double likely,
                                double worst)
{
    double ns = (double)trace_length_of(model->trace, op) - SHORTEST_FULL_GRID_NS;
    return estimate_of(SHORTEST_FULL_GRID_NS + ns / best, SHORTEST_FULL_GRID_NS + ns / likely,
                       SHORTEST_FULL_GRID_NS + ns / worst);
}

bool estimate_of_library(const struct model *model, uint32_t op, enum number_type type,
                         struct estimate *estimate)
{
    const struct trace_work *work = &trace_op_config_of(model->trace, op)->work;
    const struct peaks *peaks = &model->devices[model_device_of(model, op)].peaks;
    if (!work->flops || peaks->tflops[type] <= 0 || peaks->gb_per_s <= 0)
        return false;
    double computing_ns = (double)work->flops / peaks->tflops[type] / 1000 /
                          (work->kind == WORK_MATMUL ? 1 : SHARE_OF_PRODUCTS);
    double moving_ns = (double)work->bytes / peaks->gb_per_s;
    for (enum outlook outlook = 0; outlook < OUTLOOK_COUNT; outlook++)
        estimate->ns[outlook] = fixed_ns[outlook] + greater(computing_ns / product_shares[outlook],
                                                            moving_ns / memory_shares[outlook]);
    return true;
}

void flaw_add(struct model *model, enum flaw flaw, uint32_t op, uint32_t other,
              struct estimate after)
{
    double ns = (double)trace_length_of(model->trace, op);
    int64_t cuts_ns[OUTLOOK_COUNT];
    for (enum outlook outlook = 0; outlook < OUTLOOK_COUNT; outlook++)
        cuts_ns[outlook] = (int64_t)(ns - lesser(ns, greater(after.ns[outlook], 0)));
    int64_t likely_ns = cuts_ns[OUTLOOK_LIKELY];
    if (likely_ns > 0)
        array_push(&model->kernel_delays,
                   (struct kernel_delay){.ns = likely_ns,
                                         .more_ns = max64(cuts_ns[OUTLOOK_BEST] - likely_ns, 0),
                                         .less_ns = max64(likely_ns - cuts_ns[OUTLOOK_WORST], 0),
                                         .op = op,
                                         .other = other,
                                         .cause = (uint8_t)flaw_cause(flaw),
                                         .flaw = (uint8_t)flaw});
}
