#include "viewer-cli/analysis/waits/fix_choice.h"

#include "viewer-cli/analysis/waits/fix_words.h"
#include "viewer-cli/analysis/waits/kernel_fixes.h"
#include "viewer-cli/model/blame.h"

/* The direction of the copy that the wait's call made or waits for; COPY_DIRECTION_COUNT for none.
 */
static unsigned copy_behind(const struct model *model, const struct wait *wait)
{
    uint32_t call = wait->held_by;
    if (call != NONE && model->calls[call].first_op == NONE)
        call = model->calls[call].awaits == AWAITS_CONTEXT ? NONE : model->calls[call].previous;
    uint32_t op = call == NONE ? NONE : model->calls[call].first_op;
    return op != NONE && trace_op_config_of(model->trace, op)->kind == OP_COPY
               ? trace_op_config_of(model->trace, op)->direction
               : COPY_DIRECTION_COUNT;
}

static bool reads_output(const struct model *model, const struct wait *wait)
{
    return wait->held_by != NONE &&
           situation_of_call(model, wait->cause, wait->held_by, wait_sleep(model, wait))
               .reads_output;
}

/* PyTorch's own waits are safe to change as these say, whatever the trace can prove. Returns NULL
 * for any other wait. */
static const char *torch_words(const struct model *model, const struct wait *wait)
{
    if (wait->cause != CAUSE_HOST_SYNC && wait->cause != CAUSE_PAGEABLE_COPY)
        return NULL;
    unsigned direction = copy_behind(model, wait);
    if (direction == COPY_TO_HOST && reads_output(model, wait))
        return ADVICE_ON_OUTPUT "copy it into pinned memory with non_blocking=True, and wait for "
                                "that copy before reading or reusing the memory";
    if (direction == COPY_TO_HOST)
        return "unless the host needs each at once, keep values on the GPU and read them less "
               "often: .item(), .cpu(), print and `if tensor:` all wait";
    if (direction == COPY_TO_DEVICE)
        return "this upload waits for all earlier work: make the tensor on the GPU, upload it once "
               "before the loop, or upload from pinned memory with non_blocking=True, if the "
               "tensor then stays unchanged";
    return wait->held_by != NONE && model->calls[wait->held_by].awaits == AWAITS_CONTEXT
               ? "call torch.cuda.synchronize() only before reading a timer or a non_blocking "
                 "download, or where other streams need it; time many steps at once"
               : NULL;
}

static bool has_one_stream(const struct model *model, const struct wait *wait)
{
    const struct trace *trace = model->trace;
    size_t used = 0;
    for (size_t stream = 0; stream < trace->streams.count; stream++)
        used += model->streams[stream].op_count &&
                trace->streams.items[stream].process == trace_stream_of(trace, wait->op)->process;
    return used == 1;
}

static void fit_to_data(struct fix *fix, const struct model *model, enum data data, bool is_torch)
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
        else if (reads_output(model, &fix->wait) && cause == CAUSE_HOST_SYNC)
            fix->words = ADVICE_ON_OUTPUT
                "launch that step before waiting for the copy, and give it a second buffer";
        else if (reads_output(model, &fix->wait))
            fix->condition = ADVICE_ON_OUTPUT;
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
                      const struct fix_case *given)
{
    const struct wait *wait = &given->wait;
    const struct cause_info *info = cause_info(wait->cause);
    bool is_torch = info->torch_help && advisor->may_name_torch;
    struct fix fix = {.words = is_torch ? info->torch_help : info->help, .wait = *wait};
    if (wait->flaw) {
        fix_fit_to_flaw(&fix, advisor, model);
        return fix;
    }
    if (fix_fit_to_case(&fix, advisor, model, given)) {
        /* A free also waits for the GPU, and the program may rely on that. */
        if (wait->cause == CAUSE_ALLOCATION && blame_is_blocking(model, wait->held_by, false))
            fit_to_data(&fix, model, given->data, false);
        return fix;
    }
    /* A library's advice knows nothing of the buffers that two operations share. */
    bool shares = given->data == DATA_SHARED || given->data == DATA_KEPT;
    fix.advice = given->of_part || shares ? given->of_part : advice_for_wait(advisor, model, wait);
    if (fix.advice) {
        fix.words = advisor->pins_uploads && fix.advice->help_if_pinned ? fix.advice->help_if_pinned
                                                                        : fix.advice->help;
        fix.setting = fix.advice->setting;
    } else if (!shares && is_torch && torch_words(model, wait)) {
        fix.words = torch_words(model, wait);
        return fix;
    } else if (wait->cause == CAUSE_HOST_SYNC && !is_torch && has_one_stream(model, wait) &&
               (given->data == DATA_UNKNOWN || given->data == DATA_NONE)) {
        fix.words =
            given->data == DATA_NONE
                ? "drop the synchronization, as a stream runs its work in order; if it serves "
                  "a timer, time with events instead"
                : "does the host or another process then use the memory, or read a timer? "
                  "If not: drop this synchronization, as a stream runs its work in order";
        return fix;
    }
    fit_to_data(&fix, model, given->data, is_torch);
    return fix;
}
