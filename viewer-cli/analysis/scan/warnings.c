#include "viewer-cli/analysis/scan/warnings.h"

#include "base/demangle.h"
#include "viewer-cli/analysis/kernels/kernels.h"
#include "viewer-cli/analysis/kernels/tracing_slowdown.h"
#include "viewer-cli/analysis/waits/sites.h"

#include <inttypes.h>

enum {
    EDGE_FRACTION =
        50 /* a choice: the part of its operations that the ends of bursts account for */
};

static void warn_of_limits(struct health *health, const struct model *model, uint32_t index)
{
    const struct trace_device *device = &model->trace->devices.items[index];
    const char *bent_by = device->is_mps   ? "is shared through MPS"
                          : device->is_mig ? "is a MIG instance"
                          : !arch_is_whole(&device->arch)
                              ? "has only some of its limits in the file"
                          : model->uses_managed_memory ? "serves managed memory"
                                                       : "is split into green contexts";
    if (!device->arch.max_threads)
        health_warn(health, TOPIC_LIMITS,
                    text_format("GPU %" PRId64
                                "'s limits were not recorded, so occupancy and waits "
                                "for room are unknown",
                                device->id));
    else if (model->devices[index].limits_are_bent)
        health_warn(health, TOPIC_LIMITS,
                    text_format("GPU %" PRId64 " %s, so findings about its capacity are inferred",
                                device->id, bent_by));
}

static void warn_of_kernel(struct health *health, const struct trace *trace, uint32_t op_config,
                           const char *doubt)
{
    char *name = signature_shorten(kernel_name(trace, &trace->op_configs.items[op_config]));
    array_push(&health->warnings, text_format("`%.60s` %s", name, doubt));
    free(name);
}

static void warn_of_hidden_launches(struct health *health, const struct trace *trace)
{
    struct map warned = {0};
    for (uint32_t index = 0; index < trace->op_configs.count; index++) {
        const struct trace_op_config *op_config = &trace->op_configs.items[index];
        size_t known = warned.count;
        if (op_config->function_flags & FUNCTION_LAUNCHES &&
            map_number(&warned, op_config->name) == known)
            warn_of_kernel(
                health, trace, index,
                "can launch kernels from the device; those leave no record, so it counts as "
                "running until its stream was next free");
    }
    map_free(&warned);
}

static void warn_of_tracing_slowdown(struct health *health, const struct model *model,
                                     const struct op_config_time *times)
{
    struct tracing_slowdown tracing_slowdown = tracing_slowdown_find(model, times);
    if (tracing_slowdown.op_config == NONE)
        return;
    char *doubt = text_format(
        "has %" PRId64 " blocks of about %.3g us, and tracing %s stretched it: by up to %s%s. Time "
        "it untraced too",
        model->footprints[tracing_slowdown.op_config].blocks,
        (double)tracing_slowdown.block_ns / MICROSECOND_NS,
        tracing_slowdown.any_work ? "has probably" : "may have",
        tracing_slowdown.any_work ? "11%" : "3%",
        tracing_slowdown.on_clock ? ", or 90% if it polls the GPU's clock" : "");
    warn_of_kernel(health, model->trace, tracing_slowdown.op_config, doubt);
    free(doubt);
}

static void warn_of_pauses(struct health *health, const struct trace *trace, uint32_t process,
                           int64_t paused_ns)
{
    char *message = text_format("recording was paused for %.3f ms in all, which shows as idle time "
                                "of the cause profiler; findings leave it out",
                                (double)paused_ns / MILLISECOND_NS);
    array_push(
        &health->warnings,
        health_describe(trace, &(struct trace_problem){.process = process, .message = message}));
    free(message);
}

/* Returns a new string. */
static char *describe_stuck_call(const struct trace *trace, const struct trace_call_info *info)
{
    char name[128];
    api_display_name(info->name, name, sizeof name);
    char *site = info->site == NONE ? text_copy("") : site_text(&trace->sites.items[info->site]);
    char *text =
        text_format("thread %" PRId64 " never returned from %s%s%s",
                    trace->threads.items[info->thread].id, name, *site ? " at " : "", site);
    free(site);
    return text;
}

struct warnings warnings_start(const struct trace *trace)
{
    return (struct warnings){.times = op_config_times_create(trace),
                             .paused_ns = memory_zeroed(trace->processes.count, sizeof(int64_t))};
}

void warnings_add(struct warnings *warnings, const struct segment *segment)
{
    const struct model *model = segment->model;
    const struct trace *trace = model->trace;
    op_config_times_add(warnings->times, segment, NULL);
    /* The calls that are under way at the ends of a burst are not seen. */
    if (!model->burst_starts_ns.count ||
        EDGE_FRACTION * trace->ops_without_call > (int64_t)trace->ops.count)
        warnings->ops_without_call += trace->ops_without_call;
    warnings->clocks_apart_ns = max64(warnings->clocks_apart_ns, trace->clocks_apart_ns);
    warnings->has_impossible_times |= trace->is_part && trace->impossible_times;
    if (model->first_dependency)
        for (uint32_t at = model->first_dependency[segment->first_op];
             at < model->first_dependency[segment->end_op]; at++)
            warnings->inferred_edges += model->dependencies.items[at].is_inferred &&
                                        model->dependencies.items[at].cause == CAUSE_STREAM_ORDER;
    array_each (pause, &model->pauses)
        if (pause->kind == OVERHEAD_PAUSED && trace->ops.count)
            warnings->paused_ns[pause->process] += max64(
                0, min64(min64(pause->end_ns, segment->to_ns), array_last(&trace->ops)->start_ns) -
                       max64(max64(pause->start_ns, segment->from_ns), trace->ops.items->start_ns));
    array_each (call, &trace->calls)
        if (!trace->call_infos.items[call->info].returned && segment_owns(segment, call->start_ns))
            array_push(&warnings->stuck_calls,
                       describe_stuck_call(trace, &trace->call_infos.items[call->info]));
}

void warnings_finish(struct warnings *warnings, const struct model *model, struct health *health)
{
    const struct trace *trace = model->trace;
    health->is_complete &= !warnings->has_impossible_times;
    if (warnings->has_impossible_times)
        array_push(&health->warnings, health_describe(trace, &IMPOSSIBLE_TIMES(0)));
    for (uint32_t device = 0; device < trace->devices.count; device++)
        warn_of_limits(health, model, device);
    warn_of_hidden_launches(health, trace);
    warn_of_tracing_slowdown(health, model, warnings->times);
    if (warnings->clocks_apart_ns)
        health_warn(health, TOPIC_CALLS,
                    text_format("the clocks of the host and the GPU disagree: operations begin up "
                                "to %.3f ms before their calls, and those are taken to have none",
                                (double)warnings->clocks_apart_ns / MILLISECOND_NS));
    if (warnings->ops_without_call)
        health_warn(
            health, TOPIC_CALLS,
            text_format("operations have no recorded call, so the host's part in their waits "
                        "is unknown (%" PRId64 ")",
                        warnings->ops_without_call));
    if (warnings->inferred_edges)
        health_warn(health, TOPIC_CALLS,
                    text_format("edges between a CUDA graph's branches were not recorded, and are "
                                "inferred from timing (%" PRId64 ")",
                                warnings->inferred_edges));
    for (uint32_t process = 0; process < trace->processes.count; process++)
        if (warnings->paused_ns[process])
            warn_of_pauses(health, trace, process, warnings->paused_ns[process]);
    array_each (text, &warnings->stuck_calls)
        array_push(&health->warnings, *text);
    array_free(&warnings->stuck_calls);
    free(warnings->paused_ns);
    free(warnings->times);
}

void health_add_warnings(struct health *health, const struct model *model)
{
    struct warnings warnings = warnings_start(model->trace);
    struct segment whole = segment_whole(model, NULL);
    warnings_add(&warnings, &whole);
    warnings_finish(&warnings, model, health);
}
