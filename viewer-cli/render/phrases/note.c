#include "viewer-cli/render/phrases/note.h"

#include "viewer-cli/model/resources.h"
#include "viewer-cli/render/phrases/data.h"
#include "viewer-cli/render/phrases/note_fields.h"

#include <string.h>

static char *note_of_outside(const struct model *model, const struct wait *wait)
{
    const struct trace *trace = model->trace;
    const char *spent = cause_info(wait->cause)->outside;
    const struct sleep *sleep = wait_sleep(model, wait);
    if (sleep)
        return text_format(
            "the thread slept for %s, until %s",
            words_duration(sleep->end_ns - sleep->start_ns).text,
            sleep->cause == CAUSE_NO_WORK ? "it had work again"
            : sleep->blocker == NONE
                ? "the GPU's result had come"
                : words_of("%s had ended", words_op_in_full(trace, sleep->blocker).text).text);
    if (model->calls[wait->held_by].follows_pause)
        spent = "while recording was paused";
    else if (wait->cause == CAUSE_SLOW_CALL && model_role(model, wait->held_by) == ROLE_GRAPH_EDIT)
        spent = model->calls[wait->held_by].is_captured ? "capturing a graph" : "updating a graph";
    return text_format("the thread spent %s %s, between %s and %s",
                       words_duration(model_time_outside(model, wait->held_by)).text, spent,
                       words_call(trace, model_call_before(model, wait->held_by)).text,
                       words_call(trace, wait->held_by).text);
}

static struct words detail_of_call(const struct model *model, uint32_t call)
{
    const struct trace *trace = model->trace;
    const struct trace_call_info *info = trace_call_info_of(trace, call);
    uint32_t op = model->calls[call].first_op;
    if (op != NONE && trace_shape_of(trace, op)->kind == OP_COPY) {
        const struct trace_shape *shape = trace_shape_of(trace, op);
        bool is_download = shape->direction == COPY_TO_HOST;
        return words_of(
            ", for %s %s %s memory,", words_bytes(trace->ops.items[op].bytes).text,
            is_download ? "to" : "from",
            vocabulary_word(&memory_kinds, is_download ? shape->destination : shape->source));
    }
    if (op != NONE)
        return words_of(" of %s", words_op(trace, op).text);
    if (info->polled)
        return words_of(", in a loop,");
    if (!info->takes_event && trace->calls.items[call].argument)
        return words_of(" of %s", words_bytes(trace->calls.items[call].argument).text);
    return words_of("%s", "");
}

static char *note_of_call(const struct model *model, const struct wait *wait)
{
    const struct trace *trace = model->trace;
    const struct trace_call *call = &trace->calls.items[wait->held_by];
    uint32_t awaited = wait->blocker;
    bool is_own = awaited != NONE && trace->ops.items[awaited].call == wait->held_by;
    /* What a blocking copy really waited for is whatever held the copy up. */
    if (is_own)
        awaited = model->ops[awaited].follows_host ? NONE : model->ops[awaited].blocker;
    struct words until =
        awaited == NONE ? words_of("%s", "")
                        : words_of(", until %s had ended", words_op_in_full(trace, awaited).text);
    return text_format("%s%s held the thread for %s%s", words_call(trace, wait->held_by).text,
                       detail_of_call(model, wait->held_by).text,
                       words_duration(call->end_ns - call->start_ns).text, until.text);
}

char *note_of_wait(const struct model *model, const struct wait *wait)
{
    if (wait->held_by != NONE && wait->held_outside)
        return note_of_outside(model, wait);
    if (wait->held_by != NONE && wait->cause &&
        (model->calls[wait->held_by].cause == wait->cause || wait->cause == CAUSE_UNEXPLAINED))
        return note_of_call(model, wait);
    if (model->trace->ops.items[wait->op].call == NONE && wait->cause &&
        !cause_has(wait->cause, CAUSE_IN_KERNEL) && !wait->waited_ns)
        return note_fill(model, wait,
                         wait->blocker == NONE
                             ? "{op} has no recorded call, so its issue time is unknown"
                             : "{op} started right after {blocker}; its issue time is unknown");
    return note_fill(model, wait, cause_info(wait->cause)->note);
}

static char *help_for_room(const struct model *model, const struct wait *wait)
{
    const struct trace_device *device = resources_limits_of(model, wait->op);
    const struct footprint *own = model_footprint(model, wait->op);
    const struct footprint *blocker = model_footprint(model, wait->blocker);
    const char *usual = cause_info(wait->cause)->help;
    if (footprint_waves(blocker) > 1)
        return text_format(
            "%s. Splitting the grid cannot help: the same blocks would still take turns", usual);
    if (room_can_be_made(device, own, blocker, wait->lacking))
        return text_format(
            "make %s use %s, so that both fit on an SM", words_op(model->trace, wait->blocker).text,
            wait->limiter == LIMITER_REGISTERS ? "fewer registers" : "less shared memory");
    int64_t shared_bytes = own->occupancy.taken[LIMITER_SHARED_MEMORY] +
                           blocker->occupancy.taken[LIMITER_SHARED_MEMORY];
    if (wait->limiter == LIMITER_SHARED_MEMORY && shared_bytes > device->arch.shared_bytes)
        return text_format("%s. A block of each needs %s of shared memory together, and an SM has "
                           "%s, so they cannot share one whatever their registers",
                           usual, words_bytes(shared_bytes).text,
                           words_bytes(device->arch.shared_bytes).text);
    return text_copy(usual);
}

static bool is_from_pool(const struct trace *trace, uint32_t call)
{
    return call != NONE && strstr(trace_call_info_of(trace, call)->name, "Async");
}

char *help_for_wait(const struct advisor *advisor, const struct model *model,
                    const struct wait *wait, enum data data)
{
    const struct cause_info *info = cause_info(wait->cause);
    if (wait->cause == CAUSE_GPU_FULL)
        return help_for_room(model, wait);
    if (wait->cause == CAUSE_ALLOCATION && is_from_pool(model->trace, wait->held_by))
        return text_copy("let the pool keep its memory across synchronizations: raise "
                         "cudaMemPoolAttrReleaseThreshold");
    const char *connections =
        wait->cause == CAUSE_HARDWARE_QUEUE
            ? trace_setting_of(model->trace, trace_stream_of(model->trace, wait->op)->process,
                               "CUDA_DEVICE_MAX_CONNECTIONS")
            : NULL;
    if (connections)
        return text_format(
            "issue one operation to each stream in turn. CUDA_DEVICE_MAX_CONNECTIONS "
            "was set to %.8s, and the program may rely on that, as Megatron's tensor "
            "parallelism does on 1",
            connections);
    if (wait->needs_second_wave)
        return text_format("size the grid of %s to the SMs that %s leaves, or split its work into "
                           "many small blocks",
                           words_op(model->trace, wait->op).text,
                           words_op(model->trace, wait->blocker).text);
    const struct advice *advice =
        data == DATA_NONE || data == DATA_READ_BACK || data == DATA_UNKNOWN
            ? advice_for_wait(advisor, model, wait)
            : NULL;
    if (advice)
        return data == DATA_UNKNOWN ? data_help(data, wait->cause, advice->help)
                                    : text_copy(advice->help);
    bool is_torch = info->torch_help && advisor->may_name_torch;
    if (is_torch && data == DATA_READ_BACK)
        return text_copy(cause_info(CAUSE_HOST_SYNC)->torch_help);
    return data_help(data, wait->cause, is_torch ? info->torch_help : info->help);
}

char *help_for_finding(const struct model *model, const struct finding *finding)
{
    if (finding->advice && cause_has_parts(finding->cause))
        return text_copy(finding->advice->help);
    struct advisor advisor = advisor_start(model->trace);
    char *help = help_for_wait(&advisor, model, &finding->evidence.example, finding->evidence.data);
    advisor_free(&advisor);
    if (!finding->needed_waits)
        return help;
    char *limited = text_format("keep the waits there that may carry data; for the rest, %s", help);
    free(help);
    return limited;
}
