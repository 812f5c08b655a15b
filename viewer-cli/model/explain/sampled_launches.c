#include "viewer-cli/model/explain/sampled_launches.h"

#include "viewer-cli/model/explain/time_alone.h"
#include "viewer-cli/model/stall_mix.h"

/* A choice: a launch with fewer kernels running, on average, counts as alone. */
#define FEWEST_SHARING 1.1

/* The figures of the launches are multiplied by their durations. */
struct tally {
    struct launch_times times;
    double read_bytes, written_bytes, buffers_ns;
};

struct tallies {
    struct tally alone, shared;
};

static uint64_t kernel_key(const struct trace_op_config *op_config)
{
    return pair_key(op_config->device, op_config->name);
}

static void count_in(struct tallies *tallies, const struct trace *trace, uint32_t op,
                     const struct sharing *sharing)
{
    bool is_shared = sharing->kernels >= FEWEST_SHARING;
    bool is_alike =
        sharing->beside != NONE && kernel_key(trace_op_config_of(trace, sharing->beside)) ==
                                       kernel_key(trace_op_config_of(trace, op));
    struct tally *tally = is_shared ? &tallies->shared : &tallies->alone;
    double weight = trace_weight_of(trace, op);
    double ns = weight * (double)trace_length_of(trace, op);
    tally->times.ns += ns;
    tally->times.kernels += ns * (is_shared ? sharing->kernels : 1);
    tally->times.alike += ns * (is_shared && is_alike ? sharing->kernels : 1);
    struct given_buffers use;
    if (!given_buffers_of(trace, op, &use))
        return;
    tally->read_bytes += weight * use.read_bytes;
    tally->written_bytes += weight * use.written_bytes;
    tally->buffers_ns += ns;
}

static struct launch_times mean_times(struct launch_times sums)
{
    return (struct launch_times){.ns = sums.ns,
                                 .kernels = sums.ns > 0 ? sums.kernels / sums.ns : 1,
                                 .alike = sums.ns > 0 ? sums.alike / sums.ns : 1};
}

static struct sampled_launch launch_of(struct model *model, size_t op_config,
                                       const struct tallies *tallies)
{
    const struct tally *fastest =
        tallies->alone.buffers_ns > 0 ? &tallies->alone : &tallies->shared;
    double ns = greater(fastest->buffers_ns, 1);
    return (struct sampled_launch){.op_config = &model->trace->op_configs.items[op_config],
                                   .footprint = &model->footprints[op_config],
                                   .alone = mean_times(tallies->alone.times),
                                   .shared = mean_times(tallies->shared.times),
                                   .read_bytes_per_ns = fastest->read_bytes / ns,
                                   .written_bytes_per_ns = fastest->written_bytes / ns};
}

static int by_kernel(const void *left, const void *right)
{
    const struct trace_op_config *a = ((const struct sampled_launch *)left)->op_config;
    const struct trace_op_config *b = ((const struct sampled_launch *)right)->op_config;
    int order = compare64((int64_t)kernel_key(a), (int64_t)kernel_key(b));
    return order ? order : compare64(a - b, 0);
}

/* A part of a trace lacks some launches, whose samples count all the same. They are taken to have
 * run for as long as the others. */
static void guess_unread_times(struct sampled_kernel kernel)
{
    double ns = 0;
    double read = 0;
    array_each (launch, &kernel) {
        ns += launch->alone.ns + launch->shared.ns;
        read += launch->alone.ns + launch->shared.ns > 0;
    }
    array_each (launch, &kernel)
        if (launch->alone.ns + launch->shared.ns <= 0)
            launch->alone.ns = read > 0 ? ns / read : 1;
}

sampled_launch_list sampled_launches_find(struct model *model)
{
    const struct trace *trace = model->trace;
    sampled_launch_list launches = {0};
    if (!trace->stalls.count)
        return launches;
    struct sharing *sharings = time_alone_survey(model);
    struct tallies *tallies = memory_zeroed(trace->op_configs.count, sizeof *tallies);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (trace_op_config_of(trace, op)->kind == OP_KERNEL)
            count_in(&tallies[trace->ops.items[op].op_config], trace, op, &sharings[op]);
    for (size_t index = 0; index < trace->op_configs.count; index++) {
        const struct trace_op_config *op_config = &trace->op_configs.items[index];
        if (stall_rows_of(trace, op_config).count && model->footprints[index].wave_blocks &&
            op_config->threads > 0 && !op_config->context_sms)
            array_push(&launches, launch_of(model, index, &tallies[index]));
    }
    free(tallies);
    free(sharings);
    array_sort(&launches, by_kernel);
    for (size_t at = 0; at < launches.count; at += sampled_kernel_at(&launches, at).count)
        guess_unread_times(sampled_kernel_at(&launches, at));
    return launches;
}

struct sampled_kernel sampled_kernel_at(const sampled_launch_list *launches, size_t first)
{
    struct sampled_kernel kernel = {.items = launches->items + first, .count = 1};
    while (first + kernel.count < launches->count &&
           kernel_key(kernel.items[kernel.count].op_config) == kernel_key(kernel.items->op_config))
        kernel.count++;
    return kernel;
}
