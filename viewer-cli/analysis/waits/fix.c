#include "viewer-cli/analysis/waits/fix.h"

#include "viewer-cli/model/resources.h"

#include <string.h>

/* The replay of launch-bound is of one graph launch. Under a framework, some launching stays. */
cause_set fix_ceilings(const struct trace *trace)
{
    return causes_with(CAUSE_IS_CEILING) |
           (advice_sees_framework(trace) ? CAUSE_BIT(CAUSE_LAUNCH_BOUND) : 0);
}

static void fit_to_room(struct fix *fix, const struct model *model)
{
    const struct wait *wait = &fix->wait;
    const struct trace_device *device = resources_limits_of(model, wait->op);
    const struct footprint *own = model_footprint(model, wait->op);
    const struct footprint *blocker = model_footprint(model, wait->blocker);
    int64_t shared_bytes = own->occupancy.taken[LIMITER_SHARED_MEMORY] +
                           blocker->occupancy.taken[LIMITER_SHARED_MEMORY];
    if (footprint_waves(blocker) > 1)
        fix->remark = ". Splitting the grid cannot help: the same blocks would still take turns";
    else if (room_can_be_made(device, own, blocker, wait->lacking))
        fix->words = wait->limiter == LIMITER_REGISTERS
                         ? "make {blocker_name} use fewer registers, so that both fit on an SM"
                         : "make {blocker_name} use less shared memory, so that both fit on an SM";
    else if (wait->limiter == LIMITER_SHARED_MEMORY && shared_bytes > device->arch.shared_bytes)
        fix->remark = ". A block of each needs {shared_together} of shared memory together, and an "
                      "SM has {shared_per_sm}, so they cannot share one whatever their registers";
}

/* Returns NULL unless the wait shows more than its cause does. */
static const char *specific_words(const struct model *model, const struct wait *wait)
{
    const struct trace *trace = model->trace;
    if (wait->cause == CAUSE_ALLOCATION && wait->held_by != NONE &&
        strstr(trace_call_info_of(trace, wait->held_by)->name, "Async"))
        return "let the pool keep its memory across synchronizations: raise "
               "cudaMemPoolAttrReleaseThreshold";
    if (wait->cause == CAUSE_HARDWARE_QUEUE &&
        trace_setting_of(trace, trace_stream_of(trace, wait->op)->process,
                         "CUDA_DEVICE_MAX_CONNECTIONS"))
        return "issue one operation to each stream in turn. CUDA_DEVICE_MAX_CONNECTIONS was set to "
               "{connections}, and the program may rely on that, as Megatron's tensor parallelism "
               "does on 1";
    if (wait->needs_second_wave)
        return "size the grid of {op_name} to the SMs that {blocker_name} leaves, or split its "
               "work "
               "into many small blocks";
    return NULL;
}

static void fit_to_data(struct fix *fix, enum data data, bool is_torch)
{
    enum cause cause = fix->wait.cause;
    switch (data) {
    case DATA_KEPT:
        fix->words = "keep this wait: it carries data";
        break;
    case DATA_READ_BACK:
        if (fix->advice)
            break;
        if (is_torch)
            fix->words = cause_info(CAUSE_HOST_SYNC)->torch_help;
        else if (cause == CAUSE_HOST_SYNC)
            fix->words =
                "read the result later or less often, or decide on the device; keep a wait "
                "before each read, and before any other stream uses the result";
        else
            fix->condition =
                "read the result later or less often, or decide on the device; if it can wait: ";
        break;
    case DATA_UNKNOWN:
        fix->condition = "is the order needed? If not: ";
        break;
    case DATA_SHARED:
        if (cause == CAUSE_EVENT_WAIT) {
            fix->words =
                "wait for no more than the data needs: record an event right after the last "
                "operation that shares a buffer, and wait for that one";
            break;
        }
        fix->condition = "order the work that shares a buffer with cudaEventRecord and "
                         "cudaStreamWaitEvent; then ";
        fix->words = cause == CAUSE_HOST_SYNC ? "the host need not wait" : fix->words;
        break;
    case DATA_NONE:
        break;
    }
}

struct fix fix_choose(const struct advisor *advisor, const struct model *model,
                      const struct wait *wait, enum data data, const struct advice *of_part)
{
    const struct cause_info *info = cause_info(wait->cause);
    struct fix fix = {.words = info->help, .wait = *wait, .advice = of_part};
    if (of_part) {
        fix.words = of_part->help;
    } else if (wait->cause == CAUSE_GPU_FULL) {
        fit_to_room(&fix, model);
    } else if (specific_words(model, wait)) {
        fix.words = specific_words(model, wait);
    } else {
        bool is_torch = info->torch_help && advisor->may_name_torch;
        /* A library's advice knows nothing of the buffers that two operations share. */
        if (data != DATA_SHARED && data != DATA_KEPT)
            fix.advice = advice_for_wait(advisor, model, wait);
        fix.words = fix.advice ? fix.advice->help : is_torch ? info->torch_help : info->help;
        fit_to_data(&fix, data, is_torch);
    }
    return fix;
}
