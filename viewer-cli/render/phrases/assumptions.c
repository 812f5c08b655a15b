#include "viewer-cli/render/phrases/assumptions.h"

#include "viewer-cli/render/output/words.h"

#include <inttypes.h>

enum {
    NAMED_OPS = 6
};

static char *describe_loop(const struct model *model, const bool *scope,
                           const struct stream_loop *loop)
{
    const struct trace *trace = model->trace;
    char *list = text_copy("");
    uint32_t named = 0;
    for (uint32_t op = loop->first_op; named < loop->length && named < NAMED_OPS;
         op = model->ops[op].next_in_stream) {
        const struct trace_op_config *op_config = trace_op_config_of(trace, op);
        if (!scope[op])
            continue;
        struct words name = op_config->direction == COPY_TO_DEVICE ? words_of("copy in")
                            : op_config->direction == COPY_TO_HOST ? words_of("copy out")
                                                                   : words_op(trace, op);
        text_append(&list, "%s%s", named++ ? ", " : "", name.text);
    }
    char *text = text_format(
        "stream %s repeats %" PRIu32 " times: %s%s. Each repeat keeps its order, and goes to the "
        "next stream in turn",
        words_stream(trace, trace_placement_of(trace, loop->first_op)->stream).text,
        loop->iterations, list,
        named < loop->length ? words_of(" and %" PRIu32 " more", loop->length - named).text : "");
    free(list);
    return text;
}

static void add_streams(assumption_list *list, const struct model *model,
                        const struct scenario *scenario, const struct whatif *whatif)
{
    if (whatif->chains) {
        array_push(list, whatif->chains == 1
                             ? text_copy("the buffers tie each stream's operations into one chain, "
                                         "so there is nothing to deal over more streams")
                             : text_format("a stream holds %" PRIu32
                                           " chains of operations that share buffers. Each chain "
                                           "keeps its order, and goes to the next stream in turn",
                                           whatif->chains));
        return;
    }
    if (!whatif->loop.iterations) {
        array_push(list, text_copy("no stream repeats a sequence outside a graph, so there is "
                                   "nothing to deal over more streams"));
        return;
    }
    array_push(list, describe_loop(model, scenario->scope, &whatif->loop));
    if (whatif->looping_streams > 1)
        array_push(list, text_format("each of the %" PRIu32 " streams with a loop is dealt over "
                                     "streams of its own",
                                     whatif->looping_streams));
}

static void add_fixes(assumption_list *list, const struct model *model,
                      const struct scenario *scenario, const struct whatif *whatif)
{
    bool removes_order = false;
    for (enum cause cause = CAUSE_NONE + 1; cause < CAUSE_COUNT; cause++) {
        const struct cause_info *info = cause_info(cause);
        if (!scenario_removes(scenario, cause))
            continue;
        removes_order |= info->traits & CAUSE_ORDERS;
        if (cause == CAUSE_STREAM_ORDER)
            add_streams(list, model, scenario, whatif);
        else
            array_push(list,
                       text_format("%s%s: %s%s", info->name,
                                   scenario->removed & CAUSE_BIT(cause) ? "" : ", at that site",
                                   info->replay,
                                   whatif->absent & CAUSE_BIT(cause)
                                       ? " (nothing waited for this in the recording)"
                                       : ""));
    }
    if (removes_order && scenario_overrules_any(scenario))
        array_push(
            list,
            text_copy(
                "the work that --independent names shares no data, whatever the trace shows"));
    if (removes_order && model->trace->touch_sets.count && !scenario->all_is_independent)
        array_push(list, text_copy("operations that name a common buffer stay in order, by an "
                                   "event where a wait goes"));
    if (whatif->rests_on_doubt)
        array_push(
            list,
            text_format(
                "the waits that may carry data can go. Can they? If they stay, the span is %s",
                words_duration(whatif->sure_ns).text));
}

static void add_contention(assumption_list *list, const struct crowd *crowd)
{
    if (crowd->with_evidence)
        array_push(list, text_format("kernels side by side slow each other as elsewhere in the "
                                     "trace, where they took up to %.2f times as long",
                                     crowd->largest_slowdown));
    if (crowd->with_stalls)
        array_push(list,
                   text_format(
                       "%s beside others as far as the stalls show the SMs and memory to be in use",
                       words_count(crowd->with_stalls, "kernel slows", "kernels slow").text));
    if (crowd->without_evidence)
        array_push(
            list,
            text_format("the trace does not show how much %s beside others; the range "
                        "allows for anything from no slowdown to a shared bottleneck",
                        words_count(crowd->without_evidence, "kernel slows", "kernels slow").text));
}

assumption_list assumptions_of(const struct model *model, const struct scenario *scenario,
                               const struct whatif *whatif)
{
    assumption_list list = {0};
    add_fixes(&list, model, scenario, whatif);
    if (whatif->assumed_bytes_per_ns > 0)
        array_push(&list, text_format("pinned copies run at %s; the trace has no large one to "
                                      "measure",
                                      words_bandwidth(whatif->assumed_bytes_per_ns).text));
    if (scenario->scales)
        array_push(&list, text_copy("a scaled kernel keeps its grid, registers and shared memory"));
    if (scenario->connections)
        array_push(&list,
                   text_format("streams take turns at %s, in order of first use",
                               words_count(scenario->connections, "channel", "channels").text));
    if (scenario->priorities)
        array_push(&list, text_copy("priority decides whose blocks are placed next, and stops none "
                                    "that is running"));
    add_contention(&list, &whatif->crowd);
    array_push(&list, text_copy("all else takes its recorded time, the cost of tracing included"));
    return list;
}

void assumptions_free(assumption_list *list)
{
    array_each (text, list)
        free(*text);
    array_free(list);
}
