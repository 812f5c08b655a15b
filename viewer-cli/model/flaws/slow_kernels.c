#include "viewer-cli/model/flaws/slow_kernels.h"

#include "viewer-cli/model/flaws/estimate.h"

#include <math.h>

/* Choices: the share of all kernels' time that is much, and the share of a limit under which a
 * library's kernel is slow. The libraries are tuned, so only a shape can make them so. */
#define MUCH_TIME 0.15
#define SLOW_FOR_LIBRARY 0.2
/* A choice: a mended kernel seldom reaches the peak. */
#define LIKELY_OF_PEAK 0.8
/* A shorter kernel spends most of its time starting and ending. */
#define SHORTEST_NS (8 * MICROSECOND_NS)

static void add_op(struct rates *rates, const struct model *model, uint32_t op, double weight)
{
    rates_add(rates, model_kernel(model, op), &trace_op_config_of(model->trace, op)->work, weight,
              weight * (double)trace_length_of(model->trace, op));
}

struct rates rates_of_op(const struct model *model, uint32_t op)
{
    struct rates rates = {0};
    add_op(&rates, model, op, 1);
    return rates;
}

static bool is_candidate(const struct model *model, uint32_t op)
{
    return model_computes(model, op) && trace_op_config_of(model->trace, op)->name != NONE &&
           !trace_is_whole_graph(model->trace, op);
}

const struct diagnosis *diagnosis_of_op(const struct model *model, uint32_t op)
{
    const struct diagnosis *diagnosis =
        model->diagnoses ? &model->diagnoses[model->trace->ops.items[op].op_config] : NULL;
    return diagnosis && diagnosis->is_known ? diagnosis : NULL;
}

static const struct diagnosis *diagnose(struct model *model, uint32_t op,
                                        const struct rates *of_name)
{
    const struct trace *trace = model->trace;
    if (!stall_rows_of(trace, trace_op_config_of(trace, op)).count)
        return NULL;
    if (!model->diagnoses)
        model->diagnoses = memory_zeroed(trace->op_configs.count, sizeof *model->diagnoses);
    struct diagnosis *diagnosis = &model->diagnoses[trace->ops.items[op].op_config];
    if (diagnosis->mix.samples <= 0)
        *diagnosis =
            diagnosis_of(trace, trace_op_config_of(trace, op), model_footprint(model, op), of_name);
    return diagnosis_of_op(model, op);
}

/* The fix takes away a part of its reason's time. At best the other waits go too, since a unit that
 * is overrun holds up the rest. No kernel outruns the memory or its schedulers. */
static struct estimate estimate_of_fix(const struct diagnosis *diagnosis, double ns,
                                       double least_ns)
{
    double share = diagnosis->shares[diagnosis->reason];
    double worst = reason_info(diagnosis->reason)->least_cut;
    least_ns = greater(lesser(least_ns, ns * diagnosis_moving_share(diagnosis)),
                       greater(ns * diagnosis_issuing_share(diagnosis), SHORTEST_FULL_GRID_NS));
    return estimate_of(least_ns,
                       greater(least_ns / LIKELY_OF_PEAK, ns * (1 - (1 + worst) / 2 * share)),
                       greater(least_ns / NEAR_FOR_MEMORY, ns * (1 - worst * share)));
}

static void add_if_slow(struct model *model, uint32_t op, const struct rates *of_name)
{
    struct rates own = rates_of_op(model, op);
    bool is_own = !op_has_trait(model, op, TRAIT_OF_LIBRARY);
    if (trace_length_of(model->trace, op) < SHORTEST_NS ||
        (!is_own && (rates_are_near_limit(of_name) || rates_are_near_limit(&own) ||
                     !(own.flops > 0 && rates_of_peak(of_name) < SLOW_FOR_LIBRARY))))
        return;
    /* A kernel need not use all of a buffer that it shares with others. */
    bool is_bounded = !is_own || !model_kernel(model, op)->buffers.is_loose;
    double least_ns = greater(is_bounded ? own.least_ns : 0, SHORTEST_FULL_GRID_NS);
    const struct diagnosis *diagnosis = is_own ? diagnose(model, op, of_name) : NULL;
    if (diagnosis ? diagnosis_is_at_limit(diagnosis) : rates_are_near_limit(of_name))
        return;
    if (diagnosis && reason_info(diagnosis->reason)->least_cut > 0)
        flaw_add(model, FLAW_STALLED, op, NONE,
                 estimate_of_fix(diagnosis, (double)trace_length_of(model->trace, op), least_ns));
    else
        flaw_add(model, is_own ? FLAW_OWN_KERNEL : FLAW_SLOW_SHAPE, op, NONE,
                 estimate_of(least_ns, least_ns, least_ns));
}

void slow_kernels_find(struct model *model, const bool *is_explained)
{
    const struct trace *trace = model->trace;
    struct map numbers = {0};
    ARRAY(struct rates) by_name = {0};
    uint32_t *number_of = indices_of_none(trace->op_configs.count);
    double *device_ns = memory_zeroed(trace->devices.count, sizeof *device_ns);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (!is_candidate(model, op))
            continue;
        uint32_t *number = &number_of[trace->ops.items[op].op_config];
        if (*number == NONE)
            *number = map_number(&numbers, pair_key(model_device_of(model, op),
                                                    trace_op_config_of(trace, op)->name));
        if (*number == by_name.count)
            array_push(&by_name, (struct rates){0});
        add_op(&by_name.items[*number], model, op, trace_weight_of(trace, op));
        device_ns[model_device_of(model, op)] +=
            trace_weight_of(trace, op) * (double)trace_length_of(trace, op);
    }
    for (uint32_t op = 0; by_name.count && op < trace->ops.count; op++) {
        if (!is_candidate(model, op) || is_explained[op])
            continue;
        const struct rates *of_name = &by_name.items[number_of[trace->ops.items[op].op_config]];
        if (of_name->total_ns >= MUCH_TIME * device_ns[model_device_of(model, op)])
            add_if_slow(model, op, of_name);
    }
    free(device_ns);
    free(number_of);
    array_free(&by_name);
    map_free(&numbers);
}
