#include "viewer-cli/render/phrases/note.h"

#include "viewer-cli/render/phrases/note_fields.h"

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
    if (op != NONE && trace_op_config_of(trace, op)->kind == OP_COPY) {
        const struct trace_op_config *op_config = trace_op_config_of(trace, op);
        bool is_download = op_config->direction == COPY_TO_HOST;
        return words_of(", for %s %s %s memory,", words_bytes(trace->ops.items[op].bytes).text,
                        is_download ? "to" : "from",
                        vocabulary_word(&memory_kinds,
                                        is_download ? op_config->destination : op_config->source));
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

char *help_of_fix(const struct model *model, const struct fix *fix)
{
    char *template = text_format(
        "%s%s%s%s",
        fix->keeps_some_waits ? "keep the waits there that may carry data; for the rest, " : "",
        fix->condition ? fix->condition : "", fix->words, fix->remark ? fix->remark : "");
    char *help = note_fill(model, &fix->wait, template);
    free(template);
    return help;
}
