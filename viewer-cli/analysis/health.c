#include "viewer-cli/analysis/health.h"

#include "base/demangle.h"
#include "viewer-cli/analysis/kernels.h"
#include "viewer-cli/analysis/sites.h"
#include "viewer-cli/analysis/stretch.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static char *describe_problem(const struct trace *trace, const struct trace_problem *problem)
{
    char process[48] = "";
    char count[32] = "";
    if (problem->process != NONE && trace->processes.count > 1)
        snprintf(process, sizeof process, "pid %" PRId64 ": ",
                 trace->processes.items[problem->process].pid);
    if (problem->count)
        snprintf(count, sizeof count, " (%" PRId64 ")", problem->count);
    return text_format("%s%s%s", process, problem->message, count);
}

void health_of_trace(struct health *health, const struct trace *trace)
{
    *health = (struct health){.is_complete = true};
    array_each (problem, &trace->problems) {
        health->is_complete &= problem_weight_of(problem->kind) == PROBLEM_DOUBT;
        if (problem_weight_of(problem->kind) == PROBLEM_DROPS)
            health->dropped_records += problem->count;
        array_push(&health->warnings, describe_problem(trace, problem));
    }
}

static void warn_of_limits(struct health *health, const struct model *model, uint32_t index)
{
    const struct trace_device *device = &model->trace->devices.items[index];
    const char *bent_by = device->is_mps               ? "is shared through MPS"
                          : device->is_mig             ? "is a MIG instance"
                          : model->uses_managed_memory ? "serves managed memory"
                                                       : "is split into green contexts";
    if (!device->arch.max_threads)
        array_push(&health->warnings,
                   text_format("GPU %" PRId64 "'s limits were not recorded, so occupancy and waits "
                               "for room are unknown",
                               device->id));
    else if (model->devices[index].limits_are_bent)
        array_push(&health->warnings,
                   text_format("GPU %" PRId64 " %s, so findings about its capacity are inferred",
                               device->id, bent_by));
}

static void warn_of_kernel(struct health *health, const struct trace *trace, uint32_t shape,
                           const char *doubt)
{
    char *name = signature_shorten(kernel_name(trace, &trace->shapes.items[shape]));
    array_push(&health->warnings, text_format("`%.60s` %s", name, doubt));
    free(name);
}

static void warn_of_hidden_launches(struct health *health, const struct trace *trace)
{
    struct map warned = {0};
    for (uint32_t index = 0; index < trace->shapes.count; index++) {
        const struct trace_shape *shape = &trace->shapes.items[index];
        size_t known = warned.count;
        if (shape->function_flags & FUNCTION_LAUNCHES && map_number(&warned, shape->name) == known)
            warn_of_kernel(
                health, trace, index,
                "can launch kernels from the device; those leave no record, so it counts as "
                "running until its stream was next free");
    }
    map_free(&warned);
}

static void warn_of_stretch(struct health *health, const struct model *model)
{
    struct stretch stretch = stretch_find(model);
    if (stretch.shape == NONE)
        return;
    char *doubt = text_format(
        "has %" PRId64 " blocks of about %.3g us, and tracing %s stretched it: by up to %s%s. Time "
        "it untraced too",
        model->footprints[stretch.shape].blocks, (double)stretch.block_ns / MICROSECOND_NS,
        stretch.any_work ? "has probably" : "may have", stretch.any_work ? "11%" : "3%",
        stretch.on_clock ? ", or 90% if it polls the GPU's clock" : "");
    warn_of_kernel(health, model->trace, stretch.shape, doubt);
    free(doubt);
}

static void warn_of_pauses(struct health *health, const struct model *model, uint32_t process)
{
    const struct trace *trace = model->trace;
    int64_t paused_ns = pauses_within(&model->pauses, process, trace->ops.items[0].start_ns,
                                      array_last(&trace->ops)->start_ns);
    if (!paused_ns)
        return;
    char *message = text_format("recording was paused for %.3f ms in all, which shows as idle time "
                                "of the cause profiler; findings leave it out",
                                (double)paused_ns / MILLISECOND_NS);
    array_push(&health->warnings,
               describe_problem(trace, &(struct trace_problem){process, .message = message}));
    free(message);
}

void health_add_doubts(struct health *health, const struct model *model)
{
    const struct trace *trace = model->trace;
    int64_t inferred_edges = 0;
    array_each (dependency, &model->dependencies)
        inferred_edges += dependency->is_inferred && dependency->cause == CAUSE_STREAM_ORDER;
    for (uint32_t device = 0; device < trace->devices.count; device++)
        warn_of_limits(health, model, device);
    warn_of_hidden_launches(health, trace);
    warn_of_stretch(health, model);
    if (trace->ops_without_call)
        array_push(
            &health->warnings,
            text_format("operations have no recorded call, so the host's part in their waits "
                        "is unknown (%" PRId64 ")",
                        trace->ops_without_call));
    if (inferred_edges)
        array_push(&health->warnings,
                   text_format("edges between a CUDA graph's branches were not recorded, and are "
                               "inferred from timing (%" PRId64 ")",
                               inferred_edges));
    for (uint32_t process = 0; trace->ops.count && process < trace->processes.count; process++)
        warn_of_pauses(health, model, process);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        const struct trace_call_info *info = trace_call_info_of(trace, call);
        char name[128];
        if (info->returned)
            continue;
        api_display_name(info->name, name, sizeof name);
        char *site =
            info->site == NONE ? text_copy("") : site_text(&trace->sites.items[info->site]);
        array_push(&health->warnings, text_format("thread %" PRId64 " never returned from %s%s%s",
                                                  trace->threads.items[info->thread].id, name,
                                                  *site ? " at " : "", site));
        free(site);
    }
}

void health_merge(struct health *all, const struct health *one, const char *path)
{
    all->is_complete &= one->is_complete;
    all->dropped_records += one->dropped_records;
    array_each (warning, &one->warnings)
        array_push(&all->warnings, text_format("%s: %s", path, *warning));
}

const char *health_without_pid(const char *warning)
{
    bool has_pid = strncmp(warning, "pid ", strlen("pid ")) == 0 && strstr(warning, ": ");
    return has_pid ? strstr(warning, ": ") + strlen(": ") : warning;
}

char *health_gist(const char *warning)
{
    char *gist = text_copy(health_without_pid(warning));
    char *end = gist;
    for (const char *at = gist; *at; at++)
        if (!isdigit((unsigned char)*at))
            *end++ = *at;
    *end = '\0';
    return gist;
}

void health_free(struct health *health)
{
    array_each (warning, &health->warnings)
        free(*warning);
    array_free(&health->warnings);
}
