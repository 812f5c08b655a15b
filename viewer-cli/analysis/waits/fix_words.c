#include "viewer-cli/analysis/waits/fix_words.h"

#include "viewer-cli/analysis/waits/launch_words.h"
#include "viewer-cli/model/explain/exposed_transfers.h"
#include "viewer-cli/model/resources.h"

#include <fnmatch.h>
#include <string.h>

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
        fix->words =
            wait->limiter == LIMITER_THREADS
                ? "give {blocker_name} smaller blocks or fewer of them, with more work "
                  "for each thread, so that both fit on an SM"
            : wait->limiter == LIMITER_REGISTERS
                ? "make {blocker_name} use fewer registers or smaller blocks, so that both "
                  "fit on an SM"
                : "make {blocker_name} use less shared memory, so that both fit on an SM";
    else if (wait->limiter == LIMITER_SHARED_MEMORY && shared_bytes > device->arch.shared_bytes)
        fix->remark = ". A block of each needs {shared_together} of shared memory together, and an "
                      "SM has {shared_per_sm}, so they cannot share one whatever their registers";
}

static bool call_is_named(const struct model *model, const struct wait *wait, const char *pattern)
{
    return wait->held_by != NONE &&
           fnmatch(pattern, trace_call_info_of(model->trace, wait->held_by)->name, FNM_EXTMATCH) ==
               0;
}

static bool is_only_call(const struct model *model, const struct wait *wait)
{
    return wait->held_by != NONE && !wait->held_outside &&
           model_line_calls(model, wait->held_by) == 1;
}

static const char *setting_of(const struct model *model, const struct wait *wait, const char *name)
{
    return trace_setting_of(model->trace, trace_stream_of(model->trace, wait->op)->process, name);
}

/* A loop of allocations with no such free only sets up several buffers. */
static bool frees_between_launches(const struct model *model)
{
    for (uint32_t call = 0; call < model->trace->calls.count; call++)
        if (model_role(model, call) == ROLE_FREE && model->calls[call].next_op != NONE &&
            model_line_calls(model, call) > 1)
            return true;
    return false;
}

static bool serves_timer(const struct model *model, const struct wait *wait)
{
    uint32_t next = wait->held_by == NONE ? NONE : model->calls[wait->held_by].next;
    return next != NONE && api_reads_timer(trace_call_info_of(model->trace, next)->name);
}

static const char *words_for_synchronization(const struct model *model,
                                             const struct fix_case *given)
{
    const struct wait *wait = &given->wait;
    const struct sleep *sleep = wait_sleep(model, wait);
    if (sleep && sleep->blocker != NONE &&
        trace_op_config_of(model->trace, sleep->blocker)->direction == COPY_TO_DEVICE)
        return "the host waits for an upload: put the data on the device once, before the loop, or "
               "upload each batch a step ahead";
    return given->data == DATA_READ_BACK && serves_timer(model, wait)
               ? "this wait is for a timer: time many rounds at once, or read the events after the "
                 "loop. Keep a wait before the host uses any result"
               : NULL;
}

static const char *words_for_host_work(const struct fix_case *given)
{
    if (given->is_one_off)
        return "a longer run pays this only once. To shorten it, speed up that code, or keep its "
               "result from one run to the next";
    if (given->outlasts_gpu)
        return "do that work less often, once before the loop, or more quickly: the GPU has too "
               "little work to hide it behind";
    return given->outlasts_rest
               ? "unless the launch needs it, share that host work among several threads or "
                 "processes, or move it out of the loop: it takes longer than all the rest, so one "
                 "thread would hide only a part"
               : NULL;
}

/* Pinning can still pay where a download goes to untouched memory. */
static const char *words_for_lone_copy(const struct model *model, const struct fix_case *given)
{
    uint32_t op =
        is_only_call(model, &given->wait) ? model->calls[given->wait.held_by].first_op : NONE;
    return op != NONE && data_is_doubtful(given->data) &&
                   model_pinning_ns(model, op) >= 10 * MILLISECOND_NS
               ? "this copy is made only once, so copy less if you can. Pinning its memory costs "
                 "much of what it saves, which the gain allows for; if you pin it, wait for the "
                 "copy before the host reads or refills that memory"
               : NULL;
}

static const char *words_for_allocation(const struct advisor *advisor, const struct model *model,
                                        const struct fix_case *given)
{
    if (call_is_named(model, &given->wait, "*Async*") && !is_only_call(model, &given->wait))
        return "let the pool keep its memory across synchronizations: raise "
               "cudaMemPoolAttrReleaseThreshold";
    if (advisor->may_name_torch && given->is_one_off)
        return "the allocator's cache grows only once: run a step before the work that is timed";
    if (!advisor->may_name_torch && (is_only_call(model, &given->wait) ||
                                     (call_is_named(model, &given->wait, "*@(Alloc|Malloc)*") &&
                                      !frees_between_launches(model))))
        return "this memory is allocated only once, so the call can only be moved: allocate before "
               "the GPU's work begins, and free after it has ended";
    return NULL;
}

static const char *words_for_slow_call(const struct model *model, const struct wait *wait)
{
    const struct trace_call_info *info =
        wait->held_by == NONE ? NULL : trace_call_info_of(model->trace, wait->held_by);
    /* Without stacks, first uses look like code that is built again. */
    if (info && api_loads_code(info->name))
        return info->frame == NONE && !is_only_call(model, wait)
                   ? "code is loaded here. If that is at its first use, run it on dummy data "
                     "before the work that is timed; if it is built for each shape, pad to a few "
                     "shapes"
                   : "code is loaded here at its first use, and only once: run this line on dummy "
                     "data before the work that is timed";
    return is_only_call(model, wait) && model_role(model, wait->held_by) == ROLE_OTHER
               ? "this call is made only once, so it can only be moved: make it before the GPU's "
                 "work begins"
               : NULL;
}

/* A framework has so much code that loading all of it takes far longer than it saves. */
static void fit_to_loading(struct fix *fix, const struct advisor *advisor,
                           const struct model *model)
{
    const char *loading = setting_of(model, &fix->wait, "CUDA_MODULE_LOADING");
    if (advisor->sees_framework)
        fix->words = cause_info(CAUSE_LAZY_LOAD)->torch_help;
    else if (loading && strcmp(loading, "EAGER") == 0)
        fix->words = "launch each kernel once on dummy data while warming up";
    else
        fix->setting = "CUDA_MODULE_LOADING=EAGER";
}

/* Returns NULL unless the case shows more than its cause does. */
static const char *words_for(const struct advisor *advisor, const struct model *model,
                             const struct fix_case *given)
{
    const struct wait *wait = &given->wait;
    switch (wait->cause) {
    case CAUSE_ALLOCATION:
        return words_for_allocation(advisor, model, given);
    case CAUSE_HOST_SYNC:
        return words_for_synchronization(model, given);
    case CAUSE_SLOW_CALL:
        return words_for_slow_call(model, wait);
    case CAUSE_HOST_BUSY:
        return given->of_part ? NULL : words_for_host_work(given);
    case CAUSE_BLOCKING_COPY:
    case CAUSE_PAGEABLE_COPY:
        return words_for_lone_copy(model, given);
    case CAUSE_UNPIPELINED:
        return model->trace->ops.items[wait->op].call != NONE &&
                       model_line_calls(model, model->trace->ops.items[wait->op].call) >=
                           FEWEST_PIPELINED_ROUNDS
                   ? "if the next input does not depend on the last result, copy it into a second "
                     "buffer, in a stream of its own, while the kernels run; order each buffer's "
                     "copies and kernels with events"
                   : NULL;
    case CAUSE_SLOWED:
        return wait->needs_second_wave ? "size the grid of {op_name} to the SMs that "
                                         "{blocker_name} leaves, or split its work into many "
                                         "small blocks"
                                       : NULL;
    default:
        return NULL;
    }
}

bool fix_fit_to_case(struct fix *fix, const struct advisor *advisor, const struct model *model,
                     const struct fix_case *given)
{
    const struct wait *wait = &given->wait;
    switch (wait->cause) {
    case CAUSE_GPU_FULL:
        fit_to_room(fix, model);
        return true;
    case CAUSE_LAUNCH_BOUND:
        return fix_fit_to_launching(fix, advisor, model, given);
    case CAUSE_DISPATCH:
        return fix_fit_to_dispatch(fix, advisor, model, given);
    case CAUSE_LAZY_LOAD:
        fit_to_loading(fix, advisor, model);
        return true;
    case CAUSE_LAUNCH_BLOCKING:
        fix->setting = "CUDA_LAUNCH_BLOCKING=0";
        return true;
    case CAUSE_QUEUE_FULL:
        if (setting_of(model, wait, "CUDA_SCALE_LAUNCH_QUEUES"))
            fix->words = "feed the streams in turn";
        else
            fix->setting = "CUDA_SCALE_LAUNCH_QUEUES=4x";
        return true;
    case CAUSE_HARDWARE_QUEUE:
        if (setting_of(model, wait, "CUDA_DEVICE_MAX_CONNECTIONS"))
            fix->words = "issue one operation to each stream in turn. CUDA_DEVICE_MAX_CONNECTIONS "
                         "was set to {connections}, and the program may rely on that, as "
                         "Megatron's tensor parallelism does on 1";
        else
            fix->setting = "CUDA_DEVICE_MAX_CONNECTIONS=32";
        return true;
    default:
        break;
    }
    const char *words = words_for(advisor, model, given);
    fix->words = words ? words : fix->words;
    return words;
}
