#include "viewer-cli/model/explain/devices.h"

#include "viewer-cli/model/host_link.h"
#include "viewer-cli/model/median.h"
#include "viewer-cli/model/resources.h"

#include <string.h>

enum {
    DEFAULT_CONNECTIONS = 8,    /* CUDA's own */
    MAX_ENGINES = 16,           /* more than any GPU has */
    LARGE_COPY_BYTES = 1 << 20, /* 20 us on PCIe 5.0, so that setting it up hardly counts */
    FEWEST_LATENCIES = 5,       /* a choice: fewer do not show that a long delay is the usual one */
};

/* For a trace with no example of its own; measured on an H200. */
#define USUAL_DISPATCH_NS 1000
#define USUAL_HANDOFF_NS 3000
#define USUAL_LAUNCH_NS 2000

struct copy_survey {
    int64_t engine_free_ns[MAX_ENGINES];
    double pinned_bytes, pinned_ns;
};

static void survey_contexts(struct model *model)
{
    const struct trace *trace = model->trace;
    for (uint32_t context = 0; context < trace->contexts.count; context++) {
        const char *set = trace_setting_of(trace, trace->contexts.items[context].process,
                                           "CUDA_DEVICE_MAX_CONNECTIONS");
        int64_t connections =
            set ? clamp64(strtol(set, NULL, 10), 1, MAX_CONNECTIONS) : DEFAULT_CONNECTIONS;
        model->contexts[context].connections = (uint32_t)connections;
    }
    for (uint32_t index = 0; index < trace->streams.count; index++) {
        const struct trace_stream *stream = &trace->streams.items[index];
        uint32_t op = model->streams[index].first_op;
        while (op != NONE && trace_op_config_of(trace, op)->kind != OP_KERNEL)
            op = model->ops[op].next_in_stream;
        if (op == NONE)
            continue;
        /* The legacy stream has a channel of its own. */
        model->contexts[stream->context].kernel_streams += stream->kind != STREAM_LEGACY;
        model->devices[stream->device].limits_are_bent |=
            trace->contexts.items[stream->context].is_green;
    }
}

/* The driver deals streams over the channels in order of creation, and so of their ids. */
static void survey_channels(struct model *model)
{
    const struct trace *trace = model->trace;
    model->channels = indices_of_none(trace->placements.count);
    model->channel_count = trace->channel_count;
    struct map inferred = {0};
    for (size_t index = 0; index < trace->placements.count; index++) {
        const struct trace_placement *placement = &trace->placements.items[index];
        const struct trace_stream *stream = &trace->streams.items[placement->stream];
        const struct context_facts *context = &model->contexts[stream->context];
        model->channels[index] = placement->channel;
        if (placement->channel == NONE && context->kernel_streams > context->connections &&
            stream->kind != STREAM_LEGACY)
            model->channels[index] =
                trace->channel_count +
                map_number(&inferred,
                           pair_key(stream->context, (uint32_t)stream->id % context->connections));
    }
    model->channel_count += (uint32_t)inferred.count;
    map_free(&inferred);
}

/* A direction has as many engines as copies were ever seen to overlap in it. A pageable copy's
 * record includes the time that the host spent staging it, and so proves nothing. */
static void survey_copy(struct device_facts *device, struct copy_survey *survey,
                        const struct trace_op *op, const struct trace_op_config *op_config)
{
    uint32_t *engines = &device->engines[op_config->direction];
    if (op_config_is_pageable(op_config))
        return;
    uint32_t engine = 0;
    while (engine < MAX_ENGINES - 1 && engine < *engines &&
           survey->engine_free_ns[engine] > op->start_ns + TOLERANCE_NS)
        engine++;
    survey->engine_free_ns[engine] = op->end_ns;
    if (engine >= *engines)
        *engines = engine + 1;
    if (op->bytes >= LARGE_COPY_BYTES) {
        survey->pinned_bytes += (double)op->bytes;
        survey->pinned_ns += (double)(op->end_ns - op->start_ns);
    }
}

static void conclude_copies(struct device_facts *facts, const struct trace_device *device,
                            const struct copy_survey *surveys)
{
    const enum copy_direction directions[] = {COPY_TO_DEVICE, COPY_TO_HOST};
    for (size_t i = 0; i < COUNT_OF(directions); i++) {
        enum copy_direction direction = directions[i];
        const struct copy_survey *seen = &surveys[direction];
        if (seen->pinned_ns <= 0)
            seen = &surveys[directions[1 - i]];
        facts->pinned_speed_is_assumed[direction] = seen->pinned_ns <= 0;
        double assumed = host_link_usual_speed(host_link_of(device));
        facts->pinned_bytes_per_ns[direction] =
            seen->pinned_ns > 0 ? seen->pinned_bytes / seen->pinned_ns : assumed;
    }
    for (enum copy_direction direction = 0; direction < COPY_DIRECTION_COUNT; direction++)
        facts->engines[direction] += !facts->engines[direction];
}

static void survey_ops(struct model *model)
{
    const struct trace *trace = model->trace;
    struct device_survey {
        bool has_started;
        int64_t busy_until_ns;
        struct copy_survey copies[COPY_DIRECTION_COUNT];
    } *surveys = memory_zeroed(trace->devices.count, sizeof *surveys);

    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        const struct trace_op_config *op_config = trace_op_config_of(trace, op);
        struct device_facts *device = &model->devices[model_device_of(model, op)];
        struct device_survey *survey = &surveys[model_device_of(model, op)];
        if (!survey->has_started)
            device->first_start_ns = survey->busy_until_ns = row->start_ns;
        survey->has_started = true;
        model->ops[op].ends_idle = row->start_ns > survey->busy_until_ns;
        survey->busy_until_ns = max64(survey->busy_until_ns, row->end_ns);
        if (resources_need_engine(op_config))
            survey_copy(device, &survey->copies[op_config->direction], row, op_config);
    }
    for (uint32_t device = 0; device < trace->devices.count; device++)
        conclude_copies(&model->devices[device], &trace->devices.items[device],
                        surveys[device].copies);
    free(surveys);
}

void devices_survey_limits(struct model *model)
{
    const struct trace *trace = model->trace;
    for (uint32_t index = 0; index < trace->op_configs.count; index++) {
        const struct trace_op_config *op_config = &trace->op_configs.items[index];
        model->footprints[index].blocks = 1;
        if (op_config->kind == OP_KERNEL && op_config->device != NONE)
            model->footprints[index] =
                footprint_of(&trace->devices.items[op_config->device], op_config);
    }
    for (uint32_t index = 0; index < trace->devices.count; index++) {
        const struct trace_device *device = &trace->devices.items[index];
        model->devices[index].limits_are_bent =
            device->is_mps || device->is_mig || model->uses_managed_memory ||
            (device->arch.max_threads && !arch_is_whole(&device->arch));
    }
}

void devices_survey(struct model *model)
{
    survey_contexts(model);
    survey_channels(model);
    survey_ops(model);
}

static int64_t usual_latency(struct median *seen, int64_t otherwise_ns)
{
    int64_t median_ns = median_of(seen, otherwise_ns);
    return seen->seen < FEWEST_LATENCIES ? min64(median_ns, otherwise_ns) : median_ns;
}

void devices_measure_latencies(struct model *model)
{
    const struct trace *trace = model->trace;
    struct latencies {
        struct median dispatch, handoff, launch;
    } *all = memory_zeroed(trace->devices.count, sizeof *all);

    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct op_facts *facts = &model->ops[op];
        struct latencies *seen = &all[model_device_of(model, op)];
        int64_t latency_ns = trace->ops.items[op].start_ns -
                             (facts->follows_host ? facts->issued_ns : facts->gpu_ready_ns);
        if (latency_ns < 0 || latency_ns > TOLERANCE_NS)
            continue;
        if (facts->follows_host)
            median_add(&seen->launch, latency_ns);
        else if (facts->follows_ordering && facts->blocker != NONE)
            median_add(model_is_dispatch(model, facts->blocker, op) ? &seen->dispatch
                                                                    : &seen->handoff,
                       latency_ns);
    }
    for (uint32_t index = 0; index < trace->devices.count; index++) {
        struct device_facts *device = &model->devices[index];
        device->dispatch_is_assumed = all[index].dispatch.seen < FEWEST_LATENCIES;
        device->dispatch_ns = usual_latency(&all[index].dispatch, USUAL_DISPATCH_NS);
        device->handoff_ns = usual_latency(&all[index].handoff, USUAL_HANDOFF_NS);
        device->launch_ns = usual_latency(&all[index].launch, USUAL_LAUNCH_NS);
    }
    free(all);
}
