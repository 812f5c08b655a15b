#include "viewer-cli/model/order/assignment.h"

#include "viewer-cli/model/order/stream_chains.h"

enum {
    LOOK_AHEAD_OPS = 16, /* bounds the cost of a search */
};

static uint32_t connections_of(const struct assignment *assignment, uint32_t context)
{
    uint32_t chosen = assignment->scenario->connections;
    return chosen ? chosen : assignment->model->contexts[context].connections;
}

static uint32_t extra_queues_for(struct assignment *assignment, uint32_t stream)
{
    const struct model *model = assignment->model;
    const struct scenario *scenario = assignment->scenario;
    if (!scenario_removes(scenario, CAUSE_STREAM_ORDER) ||
        (model->streams[stream].hides_data &&
         scenario->keep_uncertain_waits & CAUSE_BIT(CAUSE_STREAM_ORDER) &&
         !scenario_overrules_any(scenario)))
        return 0;
    bool deals_chains = assignment_deals_chains(model, scenario, stream);
    if (!assignment->dealt_to)
        assignment->dealt_to = indices_of_none(model->trace->ops.count);
    uint32_t wanted = scenario->streams
                          ? scenario->streams
                          : connections_of(assignment, model->trace->streams.items[stream].context);
    uint32_t count = (uint32_t)min64(
        wanted,
        deals_chains
            ? stream_chain_count(model, scenario->scope, stream)
            : stream_loop_to_deal(model, scenario->scope, stream, assignment->dealt_to).iterations);
    return count > 1 ? count : 0;
}

void assignment_init(struct assignment *assignment, const struct model *model,
                     const struct scenario *scenario)
{
    const struct trace *trace = model->trace;
    *assignment = (struct assignment){
        .model = model,
        .scenario = scenario,
        .queue_count = (uint32_t)trace->streams.count,
        .channel_count = model->channel_count + (uint32_t)trace->contexts.count * MAX_CONNECTIONS,
        .first_extra = memory_zeroed(trace->streams.count + 1, sizeof(uint32_t)),
        .chains = memory_zeroed(trace->streams.count, sizeof(uint32_t)),
        .last_stream = indices_of_none(trace->threads.count),
        .channels_dealt = indices_of_none(trace->contexts.count),
    };
    for (uint32_t stream = 0; stream < trace->streams.count; stream++) {
        uint32_t extra = extra_queues_for(assignment, stream);
        assignment->first_extra[stream] = assignment->queue_count;
        assignment->queue_count += extra;
        if (extra || (scenario && scenario->connections))
            assignment->channels_dealt[trace->streams.items[stream].context] = 0;
    }
    assignment->first_extra[trace->streams.count] = assignment->queue_count;
    assignment->queue_channel = indices_of_none(assignment->queue_count);
}

void assignment_free(struct assignment *assignment)
{
    free(assignment->first_extra);
    free(assignment->chains);
    free(assignment->dealt_to);
    free(assignment->last_stream);
    free(assignment->queue_channel);
    free(assignment->channels_dealt);
}

static uint32_t stream_of_next_kernel(const struct model *model, uint32_t call)
{
    const struct trace *trace = model->trace;
    for (int looked = 0; looked < LOOK_AHEAD_OPS && model->calls[call].next != NONE; looked++) {
        uint32_t op = model->calls[model->calls[call].next].next_op;
        if (op == NONE)
            break;
        if (trace_op_config_of(trace, op)->kind == OP_KERNEL)
            return trace_placement_of(trace, op)->stream;
        call = trace->ops.items[op].call;
    }
    return NONE;
}

/* A blocking copy in the default stream serves the kernel beside it: a download the one before, an
 * upload the one after. Once the copy is asynchronous or the fence is gone, only that kernel's
 * stream keeps the two in order, so that is where a programmer would put it. */
static uint32_t stream_for_copy(const struct assignment *assignment, uint32_t op, uint32_t recorded)
{
    const struct model *model = assignment->model;
    const struct trace *trace = model->trace;
    const struct trace_stream *streams = trace->streams.items;
    uint32_t call = trace->ops.items[op].call;
    enum cause cause = model->calls[call].cause;
    if (!assignment->scenario || streams[recorded].kind != STREAM_LEGACY ||
        (cause != CAUSE_BLOCKING_COPY && cause != CAUSE_PAGEABLE_COPY))
        return recorded;
    bool is_unblocked = scenario_unblocks(assignment->scenario, model, call);
    if (!is_unblocked && !scenario_covers(assignment->scenario, CAUSE_DEFAULT_STREAM, op, NONE))
        return recorded;

    uint32_t beside = trace_op_config_of(trace, op)->direction == COPY_TO_HOST
                          ? assignment->last_stream[trace_call_info_of(trace, call)->thread]
                          : stream_of_next_kernel(model, call);
    bool fits = beside != NONE && streams[beside].context == streams[recorded].context &&
                (is_unblocked || streams[beside].kind == STREAM_BLOCKING);
    return fits ? beside : recorded;
}

static uint32_t queue_of_chain(struct assignment *assignment, uint32_t op, uint32_t stream,
                               uint32_t extra)
{
    uint32_t before = stream_chain_before(assignment->model, assignment->scenario->scope, op);
    uint32_t queue = before == NONE ? NONE : assignment->dealt_to[before];
    return assignment->dealt_to[op] = queue != NONE ? queue
                                                    : assignment->first_extra[stream] +
                                                          assignment->chains[stream]++ % extra;
}

static uint32_t queue_for(struct assignment *assignment, uint32_t op, uint32_t stream)
{
    uint32_t extra = assignment->first_extra[stream + 1] - assignment->first_extra[stream];
    if (!extra || !scenario_covers(assignment->scenario, CAUSE_STREAM_ORDER, op, NONE))
        return stream;
    if (assignment_deals_chains(assignment->model, assignment->scenario, stream))
        return queue_of_chain(assignment, op, stream, extra);
    uint32_t iteration = assignment->dealt_to[op];
    return iteration != NONE ? assignment->first_extra[stream] + iteration % extra : stream;
}

/* The driver gives a stream a free channel while there is one. So a recorded sharing of channels
 * carries over into a replay only if there were too few, or if it was seen to bind. */
static uint32_t channel_for(struct assignment *assignment, uint32_t op, uint32_t queue)
{
    const struct model *model = assignment->model;
    const struct trace *trace = model->trace;
    uint32_t recorded = model->channels[trace->ops.items[op].placement];
    if (!assignment->scenario)
        return recorded;
    if (scenario_fixes_op(assignment->scenario, CAUSE_HARDWARE_QUEUE, op))
        return NONE;

    const struct trace_stream *stream = trace_stream_of(trace, op);
    const struct context_facts *context = &model->contexts[stream->context];
    bool is_kernel = trace_op_config_of(trace, op)->kind == OP_KERNEL;
    uint32_t *dealt = &assignment->channels_dealt[stream->context];
    if (*dealt == NONE)
        return !is_kernel || context->kernel_streams > context->connections ||
                       context->channels_bind
                   ? recorded
                   : NONE;
    if (!is_kernel)
        return NONE;
    if (assignment->queue_channel[queue] == NONE)
        assignment->queue_channel[queue] = model->channel_count +
                                           stream->context * MAX_CONNECTIONS +
                                           (*dealt)++ % connections_of(assignment, stream->context);
    return assignment->queue_channel[queue];
}

void assignment_next(struct assignment *assignment, uint32_t op, struct place *place)
{
    const struct trace *trace = assignment->model->trace;
    uint32_t recorded = trace_placement_of(trace, op)->stream;
    uint32_t call = trace->ops.items[op].call;
    uint32_t stream = call == NONE ? recorded : stream_for_copy(assignment, op, recorded);
    if (call != NONE)
        assignment->last_stream[trace_call_info_of(trace, call)->thread] = stream;
    place->stream = stream;
    place->queue = stream == recorded ? queue_for(assignment, op, recorded) : stream;
    place->channel = stream == recorded ? channel_for(assignment, op, place->queue) : NONE;
}
