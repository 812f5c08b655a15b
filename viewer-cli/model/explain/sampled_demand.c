#include "viewer-cli/model/explain/sampled_demand.h"

#include "viewer-cli/model/explain/sampled_memory.h"

#include <math.h>

/* A choice. It keeps the demand above nothing. */
#define LEAST_UTILIZATION 0.001

/* A choice. A pipeline or shared memory can be full while the schedulers are not. Its waits show
 * that, but count for less: some of them are only its latency. */
#define WAITS_WEIGHT 0.9

/* A choice. Samples do not show how full the units for atomics and local memory are, which matters
 * from this share of a kernel's time on. */
#define MUCH_UNMEASURED 0.25

static double utilization_of_sms(const struct stall_mix *mix)
{
    const double *time = mix->time;
    double others = greater(time[UNIT_TENSOR], greater(time[UNIT_SHARED], time[UNIT_DOUBLE]));
    double most = greater(greater(mix->issue_rate, time[UNIT_ISSUE]), WAITS_WEIGHT * others);
    return greater(LEAST_UTILIZATION, lesser(most, MOST_UTILIZATION));
}

/* On each scheduler that has any, in the smallest of the launches. */
static double fewest_warps(struct sampled_kernel kernel)
{
    double fewest = INFINITY;
    array_each (launch, &kernel) {
        const struct footprint *footprint = launch->footprint;
        double blocks = (double)footprint_first_wave(footprint) / footprint->sms;
        fewest = lesser(fewest, greater(blocks, 1) * block_warps(launch->op_config) / SCHEDULERS);
    }
    return greater(fewest, 1);
}

static void fit(const struct trace *trace, struct sampled_kernel kernel)
{
    struct stall_mix mix;
    if (!stall_mix_of(&mix, trace, kernel.items->op_config, kernel.items->footprint) ||
        isnan(mix.requested))
        return;
    /* A scheduler's warps are sampled in turn, so its rate over that of one warp is their number,
     * whichever launches they were of. It is below any launch's where warps end early. */
    double sampled_warps = mix.issue_rate * mix.samples / greater(mix.selected_samples, 1);
    double warps = greater(sampled_warps, fewest_warps(kernel));
    double warp_demand = contention_demand_at(KNEE_SOFT, utilization_of_sms(&mix)) / warps;
    double unmeasured = mix.time[UNIT_LOCAL] + mix.time[UNIT_ATOMIC];
    array_each (launch, &kernel) {
        struct footprint *footprint = launch->footprint;
        footprint->sampled_load =
            warp_demand * block_warps(launch->op_config) / SCHEDULERS / footprint->sms;
        footprint->sms_knee = KNEE_SOFT;
        footprint->memory_share = mix.time[UNIT_GLOBAL] + unmeasured;
        footprint->is_guess = unmeasured >= MUCH_UNMEASURED;
    }
    sampled_memory_fit(trace, kernel, &mix, sampled_warps / warps);
}

void sampled_demand_fit(struct model *model)
{
    sampled_launch_list launches = sampled_launches_find(model);
    for (size_t at = 0; at < launches.count; at += sampled_kernel_at(&launches, at).count)
        fit(model->trace, sampled_kernel_at(&launches, at));
    array_free(&launches);
}
