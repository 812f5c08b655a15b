#include "viewer-cli/model/explain/model_build.h"

#include "viewer-cli/model/collective_kernels.h"
#include "viewer-cli/model/explain/bandwidth.h"
#include "viewer-cli/model/explain/bursts.h"
#include "viewer-cli/model/explain/captures.h"
#include "viewer-cli/model/explain/deliveries.h"
#include "viewer-cli/model/explain/dependencies.h"
#include "viewer-cli/model/explain/device_launches.h"
#include "viewer-cli/model/explain/devices.h"
#include "viewer-cli/model/explain/exposed_transfers.h"
#include "viewer-cli/model/explain/gates.h"
#include "viewer-cli/model/explain/held_calls.h"
#include "viewer-cli/model/explain/holds.h"
#include "viewer-cli/model/explain/kernel_delays.h"
#include "viewer-cli/model/explain/lateness.h"
#include "viewer-cli/model/explain/queue_heads.h"
#include "viewer-cli/model/explain/recompiles.h"
#include "viewer-cli/model/explain/recorded.h"
#include "viewer-cli/model/explain/retries.h"
#include "viewer-cli/model/explain/sampled_demand.h"
#include "viewer-cli/model/explain/sleeps.h"
#include "viewer-cli/model/explain/slow_polls.h"
#include "viewer-cli/model/explain/slowdowns.h"
#include "viewer-cli/model/explain/threads.h"
#include "viewer-cli/model/explain/wait_data.h"
#include "viewer-cli/model/flaws/flaws.h"
#include "viewer-cli/model/order/dag_build.h"
#include "viewer-cli/model/origins.h"
#include "viewer-cli/model/resources.h"
#include "viewer-cli/model/samples.h"

#include <string.h>

static void chain_ops(struct model *model)
{
    const struct trace *trace = model->trace;
    for (uint32_t stream = 0; stream < trace->streams.count; stream++)
        model->streams[stream].first_op = NONE;
    for (uint32_t call = 0; call < trace->calls.count; call++)
        model->calls[call] = (struct call_facts){.released_ns = NEVER_NS,
                                                 .previous = NONE,
                                                 .next = NONE,
                                                 .handed_over_by = NONE,
                                                 .first_op = NONE,
                                                 .next_op = NONE,
                                                 .blocker = NONE};

    for (uint32_t op = (uint32_t)trace->ops.count; op-- > 0;) {
        const struct trace_op *row = &trace->ops.items[op];
        struct stream_facts *stream = &model->streams[trace_placement_of(trace, op)->stream];
        model->ops[op] = (struct op_facts){
            .next_in_stream = stream->first_op,
            .next_of_call = row->call == NONE ? NONE : model->calls[row->call].first_op,
            .blocker = NONE,
            .held_by = NONE,
        };
        stream->first_op = op;
        stream->op_count++;
        if (row->call != NONE)
            model->calls[row->call].first_op = op;
    }
}

/* Calls from one stack have several infos where they differ in their threads or streams. */
static void count_line_calls(struct model *model)
{
    const struct trace *trace = model->trace;
    struct intern known = {0};
    uint32_t *lines = memory_zeroed(trace->call_infos.count, sizeof *lines);
    uint32_t *counts = memory_zeroed(trace->call_infos.count, sizeof *counts);
    array_each (info, &trace->call_infos) {
        const uintptr_t key[] = {(uintptr_t)info->name, info->site, info->frame};
        lines[info - trace->call_infos.items] = intern_bytes(&known, key, sizeof key, NULL);
    }
    array_each (call, &trace->calls)
        counts[lines[call->info]]++;
    for (size_t info = 0; info < trace->call_infos.count; info++)
        lines[info] = counts[lines[info]];
    model->line_calls = lines;
    free(counts);
    intern_free(&known);
}

static enum role role_of(const struct trace_call_info *info)
{
    enum role role = api_role(info->name);
    if (info->effect == EFFECT_SIGNALS)
        return role == ROLE_LAUNCH ? ROLE_LAUNCH_EVENT : ROLE_VALUE_WRITE;
    return info->effect == EFFECT_WAITS ? ROLE_VALUE_WAIT : role;
}

static void start_with_op_configs(struct model *model, const struct trace *trace)
{
    *model = (struct model){
        .trace = trace,
        .uses_managed_memory = trace->migrations.count,
        .devices = memory_zeroed(trace->devices.count, sizeof *model->devices),
        .roles = memory_zeroed(trace->call_infos.count, sizeof *model->roles),
        .footprints = memory_zeroed(trace->op_configs.count, sizeof *model->footprints),
        .is_collective = collective_kernels_find(trace),
    };
    for (size_t info = 0; info < trace->call_infos.count; info++) {
        const char *name = trace->call_infos.items[info].name;
        model->roles[info] = role_of(&trace->call_infos.items[info]);
        model->uses_managed_memory |= strstr(name, "Managed") != NULL;
    }
    devices_survey_limits(model);
}

static void find_order(struct model *model, struct trace *trace)
{
    model->calls = memory_zeroed(trace->calls.count, sizeof *model->calls);
    model->ops = memory_zeroed(trace->ops.count, sizeof *model->ops);
    model->streams = memory_zeroed(trace->streams.count, sizeof *model->streams);
    model->contexts = memory_zeroed(trace->contexts.count, sizeof *model->contexts);
    array_each (overhead, &trace->overheads)
        if (overhead->kind == OVERHEAD_PAUSED || overhead->kind == OVERHEAD_RESTING)
            array_push(&model->pauses, *overhead);
    pauses_sort(&model->pauses);
    samples_index(model);
    origins_index(model);
    chain_ops(model);
    count_line_calls(model);
    captures_find(model);
    threads_chain(model);
    device_launches_cover(model, trace);
    resources_assign_pools(model);
    devices_survey(model);
    holds_classify(model);
    held_calls_find(model);
    retries_find(model);
    slow_polls_find(model);
    sleeps_find(model);
    deliveries_find(model);
    dependencies_find(model);
    dag_build(&model->dag, model, NULL);
    recorded_times_settle(model);
    bursts_find(model);
}

static void find_gates(struct model *model)
{
    recompiles_find(model);
    wait_data_find(model);
    gates_find(model);
    lateness_blame(model);
    bursts_excuse_first_ops(model);
    devices_measure_latencies(model);
}

static void find_slowdowns(struct model *model)
{
    const struct trace *trace = model->trace;
    bandwidth_guess(model);
    sampled_demand_fit(model);
    struct sharing *sharings = time_alone_survey(model);
    model->slowdowns = slowdowns_measure(model, sharings);
    model->kernels = kernel_facts_find(trace);
    for (size_t device = 0; device < trace->devices.count; device++)
        model->devices[device].peaks = peaks_of(&trace->devices.items[device]);
    kernel_delays_find(model, sharings);
    flaws_find(model);
    free(sharings);
    exposed_transfers_find(model);
    queue_heads_find(model);
    contention_estimate(&model->contention, model, OUTLOOK_LIKELY);
}

void model_build(struct model *model, struct trace *trace, enum depth depth)
{
    start_with_op_configs(model, trace);
    if (depth <= DEPTH_ORDER)
        find_order(model, trace);
    if (depth <= DEPTH_GATES)
        find_gates(model);
    if (depth == DEPTH_ALL)
        find_slowdowns(model);
}
