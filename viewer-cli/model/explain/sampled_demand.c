#include "viewer-cli/model/explain/sampled_demand.h"

#include "viewer-cli/model/stall_mix.h"

#include <math.h>

/* Choices. These keep the demand finite, and above nothing. */
#define MOST_UTILIZATION 0.97
#define LEAST_UTILIZATION 0.001

/* A pipeline or shared memory can be full while the schedulers are not. Its waits show that, but
 * count for less: some of them are only its latency. */
#define WAITS_WEIGHT 0.9

static double utilization_of_sms(const struct stall_mix *mix)
{
    const double *time = mix->time;
    double others = greater(time[UNIT_TENSOR], greater(time[UNIT_SHARED], time[UNIT_DOUBLE]));
    return greater(greater(mix->issue_rate, time[UNIT_ISSUE]), WAITS_WEIGHT * others);
}

static double demand_at(double utilization)
{
    return contention_demand_at(greater(LEAST_UTILIZATION, lesser(utilization, MOST_UTILIZATION)));
}

static void fit(struct footprint *footprint, const struct stall_mix *mix)
{
    double blocks = (double)footprint_first_wave(footprint);
    /* The samples are of SMs that hold a whole number of its blocks. */
    footprint->sampled_load =
        demand_at(utilization_of_sms(mix)) / (ceil(blocks / footprint->sms) * footprint->sms);
    footprint->memory_share =
        mix->time[UNIT_GLOBAL] + mix->time[UNIT_LOCAL] + mix->time[UNIT_ATOMIC];
    if (footprint->block_bandwidth <= 0)
        footprint->block_bandwidth =
            demand_at(lesser(mix->requested, footprint->memory_share)) / blocks;
}

void sampled_demand_fit(struct model *model)
{
    const struct trace *trace = model->trace;
    for (size_t index = 0; trace->stalls.count && index < trace->op_configs.count; index++) {
        struct footprint *footprint = &model->footprints[index];
        struct stall_mix mix;
        if (stall_mix_of(&mix, trace, &trace->op_configs.items[index], footprint) &&
            !isnan(mix.requested))
            fit(footprint, &mix);
    }
}
