#include "viewer-cli/render/note.h"

#include "viewer-cli/render/words.h"

#include <inttypes.h>

static struct words blocker_of(const struct model *model, const struct wait *wait)
{
    return wait->blocker == NONE ? words_of("earlier work")
                                 : words_op_in_full(model->trace, wait->blocker);
}

static char *note_of_outside(const struct model *model, const struct wait *wait)
{
    const struct trace *trace = model->trace;
    const char *spent = model->calls[wait->held_by].follows_pause ? "while recording was paused"
                        : model->calls[wait->held_by].is_captured && wait->cause == CAUSE_SLOW_CALL
                            ? "capturing a graph"
                        : wait->cause == CAUSE_HOST_BUSY   ? "outside CUDA"
                        : wait->cause == CAUSE_LAZY_LOAD   ? "loading code"
                        : wait->cause == CAUSE_SLOW_CALL   ? "compiling code"
                        : wait->cause == CAUSE_UNEXPLAINED ? "where records may be missing"
                                                           : "in the tracer";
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

static char *note_of_launching(const struct model *model, const struct wait *wait)
{
    return text_format("%s could have started %s sooner; a launch call takes about %s",
                       words_op_in_full(model->trace, wait->op).text,
                       words_duration(wait->waited_ns).text,
                       words_duration(model->call_cost_ns).text);
}

static char *note_of_full_gpu(const struct model *model, const struct wait *wait)
{
    const struct footprint *footprint = model_footprint(model, wait->blocker);
    return text_format(
        "%s waited %s for the %s that %s held. That has %s, and %" PRId64
        " fit at once (%d per SM, %.0f%% occupancy): %s. Occupancy is not spare room",
        words_op_in_full(model->trace, wait->op).text, words_duration(wait->waited_ns).text,
        words_limiter(wait->limiter), blocker_of(model, wait).text,
        words_count(footprint->blocks, "block", "blocks").text, footprint->wave_blocks,
        footprint->occupancy.blocks_per_sm, 100 * footprint->occupancy.fraction,
        words_count(footprint_waves(footprint), "wave", "waves").text);
}

static struct words what_it_waited_for(const struct model *model, const struct wait *wait)
{
    const struct trace *trace = model->trace;
    struct words blocker = blocker_of(model, wait);
    switch (wait->cause) {
    case CAUSE_STREAM_ORDER:
        return words_of("behind %s", blocker.text);
    case CAUSE_DEFAULT_STREAM:
        return words_of("behind the default stream's fence, for %s", blocker.text);
    case CAUSE_EVENT_WAIT:
        return words_of("for an event that was recorded after %s", blocker.text);
    case CAUSE_HOST_CALLBACK:
        return words_of("for a host function from %s, which ran for about %s",
                        words_call(trace, wait->held_by).text,
                        words_duration(model_callback_ns(model, wait->held_by)).text);
    case CAUSE_LAZY_LOAD:
        return words_of("for code to be loaded, which waited for %s", blocker.text);
    case CAUSE_HARDWARE_QUEUE:
        if (trace_lane_of(trace, wait->op)->channel == NONE)
            return words_of("behind %s, which probably shares its channel", blocker.text);
        return words_of("in channel %" PRId64 ", behind %s",
                        trace_lane_of(trace, wait->op)->channel_id, blocker.text);
    case CAUSE_CARVEOUT:
        return words_of("for more shared memory than the %s that %s had set the SMs to",
                        words_bytes(trace_shape_of(trace, wait->blocker)->shared_config_bytes).text,
                        blocker.text);
    case CAUSE_COPY_ENGINE:
        return words_of("for the engine, held by %s", blocker.text);
    case CAUSE_DISPATCH:
        return words_of("after the end of %s", blocker.text);
    case CAUSE_OTHER_PROCESS:
        return words_of("while the GPU ran %s", blocker.text);
    case CAUSE_PROFILER:
        return words_of("while CUPTI was busy");
    default:
        return words_of("after all its known gates had opened");
    }
}

char *note_of_wait(const struct model *model, const struct wait *wait)
{
    bool was_held_on_host =
        wait->held_by != NONE &&
        (wait->held_outside || model->calls[wait->held_by].cause == wait->cause);
    if (!wait->cause)
        return text_format("%s was the first to run, or did not wait",
                           words_op_in_full(model->trace, wait->op).text);
    if (was_held_on_host)
        return wait->held_outside ? note_of_outside(model, wait) : note_of_call(model, wait);
    if (wait->cause == CAUSE_LAUNCH_BOUND)
        return note_of_launching(model, wait);
    if (wait->cause == CAUSE_GPU_FULL)
        return note_of_full_gpu(model, wait);
    struct words length = wait->waited_ns
                              ? words_of("waited %s", words_duration(wait->waited_ns).text)
                              : words_of("would wait");
    return text_format("%s %s %s", words_op_in_full(model->trace, wait->op).text, length.text,
                       what_it_waited_for(model, wait).text);
}

static bool is_python(const struct trace *trace)
{
    array_each (site, &trace->sites)
        if (*site->file && !*site->module)
            return true;
    return false;
}

char *help_for_wait(const struct model *model, const struct wait *wait)
{
    const struct cause_info *info = cause_info(wait->cause);
    if (wait->cause == CAUSE_GPU_FULL && footprint_waves(model_footprint(model, wait->blocker)) > 1)
        return text_format(
            "%s. Splitting the grid cannot help: the same blocks would still take turns",
            info->help);
    if (wait->cause == CAUSE_GPU_FULL && wait->limiter >= LIMITER_REGISTERS)
        return text_format(
            "make %s use %s, so that both fit on an SM", words_op(model->trace, wait->blocker).text,
            wait->limiter == LIMITER_REGISTERS ? "fewer registers" : "less shared memory");
    return text_format(
        "%s%s", info->python_help && is_python(model->trace) ? info->python_help : info->help,
        info->traits & CAUSE_ORDERS ? "; the gain holds if the work is independent" : "");
}
