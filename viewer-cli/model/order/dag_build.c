/* Goes through the calls in order and applies CUDA's rules, as the driver did. */
#include "viewer-cli/model/order/dag_build.h"

#include "viewer-cli/model/order/placement.h"

/* The latest work of a set of queues. Each join gathers the one before and the queues that have
 * moved since, which keeps the DAG linear in the trace however many streams there are. */
struct frontier {
    uint32_t join;
    ARRAY(uint32_t) moved;
};

enum {
    ALL_QUEUES,
    BLOCKING_QUEUES,
    FRONTIER_COUNT,
};

struct context_state {
    struct frontier frontiers[FRONTIER_COUNT];
    uint32_t legacy_tail;
    uint32_t load; /* what the latest loading of code waits for */
};

struct queue {
    uint32_t tail;
    uint32_t fence_passed, load_passed;
    uint32_t parent_passed; /* for an extra queue: its stream's tail when it last looked */
    bool has_moved[FRONTIER_COUNT];
};

struct builder {
    struct dag *dag;
    const struct model *model;
    const struct scenario *scenario;
    struct placement placement;
    struct context_state *contexts;
    struct queue *queues;
    uint32_t *next_op;      /* by stream: the first that has no node yet */
    uint32_t *channel_last; /* by channel: an operation */
    struct map events;      /* process and event -> node + 1, or 0 for no work */
    uint32_t launch_entry;  /* what the CUDA graph that is being launched waits for */
};

static uint32_t add_node(struct dag *dag, enum node_kind kind, uint32_t item)
{
    array_push(&dag->nodes, (struct node){(uint32_t)dag->edges.count, item, (uint8_t)kind});
    return (uint32_t)dag->nodes.count - 1;
}

/* Adds to the latest node. */
static void add_edge(struct dag *dag, uint32_t from, enum cause cause, bool from_start)
{
    if (from != NONE)
        array_push(&dag->edges, (struct edge){from, (uint8_t)cause, from_start});
}

static uint32_t join_frontier(struct builder *builder, uint32_t context, int which)
{
    struct frontier *frontier = &builder->contexts[context].frontiers[which];
    if (!frontier->moved.count)
        return frontier->join;
    uint32_t join = add_node(builder->dag, NODE_JOIN, NONE);
    add_edge(builder->dag, frontier->join, CAUSE_NONE, false);
    array_each (queue, &frontier->moved) {
        add_edge(builder->dag, builder->queues[*queue].tail, CAUSE_NONE, false);
        builder->queues[*queue].has_moved[which] = false;
    }
    frontier->moved.count = 0;
    return frontier->join = join;
}

/* All the work of a stream so far, on whichever queues it was put. */
static uint32_t join_stream(struct builder *builder, uint32_t stream)
{
    const uint32_t *first_extra = builder->placement.first_extra;
    if (first_extra[stream] == first_extra[stream + 1])
        return builder->queues[stream].tail;
    uint32_t join = add_node(builder->dag, NODE_JOIN, NONE);
    add_edge(builder->dag, builder->queues[stream].tail, CAUSE_NONE, false);
    for (uint32_t queue = first_extra[stream]; queue < first_extra[stream + 1]; queue++)
        add_edge(builder->dag, builder->queues[queue].tail, CAUSE_NONE, false);
    return join;
}

static enum stream_kind kind_of_queue(const struct builder *builder, struct place place)
{
    enum stream_kind kind = builder->model->trace->streams.items[place.stream].kind;
    return kind == STREAM_LEGACY && place.queue != place.stream ? STREAM_BLOCKING : kind;
}

/* What the legacy default stream makes the next work in this queue wait for, if that is new. */
static uint32_t pass_fence(struct builder *builder, struct place place)
{
    uint32_t context = builder->model->trace->streams.items[place.stream].context;
    enum stream_kind kind = kind_of_queue(builder, place);
    uint32_t fence = kind == STREAM_LEGACY     ? join_frontier(builder, context, BLOCKING_QUEUES)
                     : kind == STREAM_BLOCKING ? builder->contexts[context].legacy_tail
                                               : NONE;
    struct queue *queue = &builder->queues[place.queue];
    if (fence == queue->fence_passed)
        return NONE;
    return queue->fence_passed = fence;
}

static void set_tail(struct builder *builder, struct place place, uint32_t node)
{
    struct context_state *context =
        &builder->contexts[builder->model->trace->streams.items[place.stream].context];
    struct queue *queue = &builder->queues[place.queue];
    enum stream_kind kind = kind_of_queue(builder, place);
    queue->tail = node;
    if (kind == STREAM_LEGACY)
        context->legacy_tail = node;
    for (int which = 0; which < FRONTIER_COUNT; which++) {
        if (queue->has_moved[which] || (which == BLOCKING_QUEUES && kind != STREAM_BLOCKING))
            continue;
        queue->has_moved[which] = true;
        array_push(&context->frontiers[which].moved, place.queue);
    }
}

/* Programmatic dependent launch lets an operation start before the one ahead of it has ended. */
static bool overlaps_own_stream(const struct builder *builder, uint32_t earlier_node, uint32_t op)
{
    const struct trace *trace = builder->model->trace;
    const struct node *earlier =
        earlier_node == NONE ? NULL : &builder->dag->nodes.items[earlier_node];
    return earlier && earlier->kind == NODE_OP &&
           builder->model->ops[earlier->item].next_in_stream == op &&
           trace->ops.items[earlier->item].end_ns > trace->ops.items[op].start_ns;
}

static void add_channel_edge(struct builder *builder, uint32_t op, struct place place)
{
    const struct trace *trace = builder->model->trace;
    uint32_t ahead = builder->channel_last[place.channel];
    builder->channel_last[place.channel] = op;
    if (ahead == NONE)
        return;
    bool is_recorded = place.channel < builder->model->channel_count;
    if (is_recorded && (trace_lane_of(trace, ahead)->stream == place.stream ||
                        trace->ops.items[ahead].start_ns > trace->ops.items[op].start_ns + TIE_NS))
        return;
    add_edge(builder->dag, builder->dag->op_node[ahead], CAUSE_HARDWARE_QUEUE,
             !(is_recorded && builder->model->ops[op].waits_for_channel_end));
}

static void add_dependencies(struct builder *builder, uint32_t op, uint32_t ahead)
{
    const struct model *model = builder->model;
    const struct trace_op *ops = model->trace->ops.items;
    for (uint32_t at = model->first_dependency[op]; at < model->first_dependency[op + 1]; at++) {
        const struct dependency *dependency = &model->dependencies.items[at];
        uint32_t from = builder->dag->op_node[dependency->before];
        bool is_fixed = dependency->cause != CAUSE_STREAM_ORDER &&
                        scenario_covers(builder->scenario, dependency->cause, op, dependency->call);
        if (from != ahead && !is_fixed)
            add_edge(builder->dag, from, dependency->cause,
                     ops[dependency->before].end_ns > ops[op].start_ns + TIE_NS);
    }
    if (model->first_dependency[op] == model->first_dependency[op + 1] &&
        builder->launch_entry != ahead)
        add_edge(builder->dag, builder->launch_entry, CAUSE_STREAM_ORDER, false);
}

static void add_op(struct builder *builder, uint32_t op)
{
    struct dag *dag = builder->dag;
    const struct trace *trace = builder->model->trace;
    const struct op_facts *facts = &builder->model->ops[op];
    struct place place = placement_next(&builder->placement, op);
    struct queue *queue = &builder->queues[place.queue];
    bool is_extra = place.queue != place.stream;
    uint32_t ahead = is_extra ? queue->tail : join_stream(builder, place.stream);
    uint32_t fence = pass_fence(builder, place);

    dag->op_node[op] = add_node(dag, NODE_OP, op);
    if (dag->op_queue)
        dag->op_queue[op] = place.queue;
    add_edge(dag, ahead, CAUSE_STREAM_ORDER, overlaps_own_stream(builder, ahead, op));
    uint32_t parent = builder->queues[place.stream].tail;
    if (is_extra && queue->parent_passed != parent)
        add_edge(dag, queue->parent_passed = parent, CAUSE_STREAM_ORDER, false);
    if (!facts->ignores_fence && !scenario_fixes_op(builder->scenario, CAUSE_DEFAULT_STREAM, op))
        add_edge(dag, fence, CAUSE_DEFAULT_STREAM, false);

    uint32_t load = builder->contexts[trace_stream_of(trace, op)->context].load;
    if (trace_shape_of(trace, op)->kind == OP_KERNEL && queue->load_passed != load) {
        queue->load_passed = load;
        if (!facts->ignores_load && !scenario_fixes_op(builder->scenario, CAUSE_LAZY_LOAD, op))
            add_edge(dag, load, CAUSE_LAZY_LOAD, false);
    }
    if (builder->model->first_dependency)
        add_dependencies(builder, op, ahead);
    if (place.channel != NONE && !trace_lane_of(trace, op)->in_graph)
        add_channel_edge(builder, op, place);
    set_tail(builder, place, dag->op_node[op]);
}

/* A stream's operations go in the order in which they ran. Where threads raced to one stream, that
 * is not the order in which their calls began. */
static void add_ops_through(struct builder *builder, uint32_t op)
{
    uint32_t *next = &builder->next_op[trace_lane_of(builder->model->trace, op)->stream];
    while (builder->dag->op_node[op] == NONE) {
        add_op(builder, *next);
        *next = builder->model->ops[*next].next_in_stream;
    }
}

/* Puts a host function or a marker into a stream, after `ahead`. A record that nothing fences needs
 * no node of its own. */
static uint32_t add_to_stream(struct builder *builder, uint32_t call, uint32_t stream,
                              enum node_kind kind, uint32_t ahead, uint32_t event)
{
    const struct model *model = builder->model;
    struct place place = {stream, stream, NONE};
    uint32_t fence = pass_fence(builder, place);
    if (model->calls[call].is_contradicted)
        event = fence = NONE;
    if (scenario_fixes_call(builder->scenario, model, CAUSE_DEFAULT_STREAM, call))
        fence = NONE;
    if (kind == NODE_MARKER && fence == NONE && event == NONE)
        return ahead;
    uint32_t node = add_node(builder->dag, kind, call);
    add_edge(builder->dag, ahead, CAUSE_STREAM_ORDER, false);
    add_edge(builder->dag, event, CAUSE_EVENT_WAIT, false);
    add_edge(builder->dag, fence, CAUSE_DEFAULT_STREAM, false);
    set_tail(builder, place, node);
    return node;
}

static uint32_t event_of(const struct builder *builder, uint32_t call)
{
    uint32_t stored = map_get(&builder->events, trace_event_key(builder->model->trace, call));
    return stored == NONE ? NONE : stored - 1;
}

static void add_stream_call(struct builder *builder, uint32_t call, uint32_t stream)
{
    const struct model *model = builder->model;
    enum role role = model_role(model, call);
    if (role == ROLE_EVENT_RECORD) {
        uint32_t node =
            add_to_stream(builder, call, stream, NODE_MARKER, join_stream(builder, stream), NONE);
        map_put(&builder->events, trace_event_key(model->trace, call), node + 1);
    } else if (role == ROLE_EVENT_WAIT) {
        if (!scenario_fixes_call(builder->scenario, model, CAUSE_EVENT_WAIT, call))
            add_to_stream(builder, call, stream, NODE_MARKER, builder->queues[stream].tail,
                          event_of(builder, call));
    } else if (role == ROLE_CALLBACK) {
        if (!scenario_fixes_call(builder->scenario, model, CAUSE_HOST_CALLBACK, call))
            builder->dag->call_node[call] = add_to_stream(builder, call, stream, NODE_CALLBACK,
                                                          join_stream(builder, stream), NONE);
    }
}

static uint32_t awaited_stream(struct builder *builder, uint32_t stream)
{
    /* Waiting for the legacy stream is waiting for all that it would wait for. */
    const struct trace_stream *row = &builder->model->trace->streams.items[stream];
    uint32_t own = join_stream(builder, stream);
    uint32_t others =
        row->kind == STREAM_LEGACY ? join_frontier(builder, row->context, BLOCKING_QUEUES) : NONE;
    if (others == NONE)
        return own;
    uint32_t join = add_node(builder->dag, NODE_JOIN, NONE);
    add_edge(builder->dag, own, CAUSE_NONE, false);
    add_edge(builder->dag, others, CAUSE_NONE, false);
    return join;
}

static uint32_t awaited_before_issuing(struct builder *builder, uint32_t call)
{
    const struct call_facts *facts = &builder->model->calls[call];
    const struct trace_call_info *info = trace_call_info_of(builder->model->trace, call);
    switch (facts->awaits) {
    case AWAITS_CONTEXT:
        return info->context == NONE ? NONE : join_frontier(builder, info->context, ALL_QUEUES);
    case AWAITS_STREAM:
        return info->stream == NONE ? NONE : awaited_stream(builder, info->stream);
    case AWAITS_EVENT:
        return event_of(builder, call);
    case AWAITS_BLOCKER:
        return facts->blocker == NONE ? NONE : builder->dag->op_node[facts->blocker];
    default:
        return NONE;
    }
}

static void add_ops_of(struct builder *builder, uint32_t call)
{
    const struct model *model = builder->model;
    for (uint32_t op = model->calls[call].first_op; op != NONE; op = model->ops[op].next_of_call) {
        add_ops_through(builder, op);
        if (model->calls[call].awaits == AWAITS_OWN_OP)
            builder->dag->call_node[call] = builder->dag->op_node[op];
    }
}

/* A graph's branches run on streams of the driver's own. They all wait for the stream that it was
 * launched in, and that then waits for them all. */
static void add_graph_launch(struct builder *builder, uint32_t call)
{
    const struct model *model = builder->model;
    const struct trace *trace = model->trace;
    uint32_t first = model->calls[call].first_op;
    uint32_t stream = trace_call_info_of(trace, call)->stream;
    stream = stream == NONE ? trace_lane_of(trace, first)->stream : stream;
    bool has_branches = false;
    for (uint32_t op = first; op != NONE; op = model->ops[op].next_of_call)
        has_branches |= trace_lane_of(trace, op)->stream != stream;
    if (has_branches)
        builder->launch_entry =
            add_to_stream(builder, call, stream, NODE_MARKER, join_stream(builder, stream), NONE);
    add_ops_of(builder, call);
    builder->launch_entry = NONE;
    if (!has_branches)
        return;
    uint32_t join = add_node(builder->dag, NODE_JOIN, NONE);
    add_edge(builder->dag, builder->queues[stream].tail, CAUSE_NONE, false);
    for (uint32_t op = first; op != NONE; op = model->ops[op].next_of_call) {
        uint32_t next = model->ops[op].next_in_stream;
        if (next == NONE || trace->ops.items[next].call != call)
            add_edge(builder->dag, builder->dag->op_node[op], CAUSE_NONE, false);
    }
    set_tail(builder, (struct place){stream, stream, NONE}, join);
}

static void add_call(struct builder *builder, uint32_t call)
{
    const struct model *model = builder->model;
    const struct call_facts *facts = &model->calls[call];
    const struct trace_call_info *info = trace_call_info_of(model->trace, call);
    if (facts->loads_code && info->context != NONE)
        builder->contexts[info->context].load = join_frontier(builder, info->context, ALL_QUEUES);
    builder->dag->call_node[call] = awaited_before_issuing(builder, call);
    if (facts->first_op != NONE && trace_lane_of(model->trace, facts->first_op)->in_graph)
        add_graph_launch(builder, call);
    else
        add_ops_of(builder, call);
    if (info->stream != NONE && info->returned && info->result == 0)
        add_stream_call(builder, call, info->stream);
}

static void builder_init(struct builder *builder)
{
    const struct trace *trace = builder->model->trace;
    placement_init(&builder->placement, builder->model, builder->scenario);
    builder->contexts = memory_zeroed(trace->contexts.count, sizeof *builder->contexts);
    builder->queues = memory_zeroed(builder->placement.queue_count, sizeof *builder->queues);
    builder->next_op = indices_of_none(trace->streams.count);
    builder->channel_last = indices_of_none(builder->placement.channel_count);
    for (size_t context = 0; context < trace->contexts.count; context++)
        builder->contexts[context] = (struct context_state){{{NONE}, {NONE}}, NONE, NONE};
    for (size_t queue = 0; queue < builder->placement.queue_count; queue++)
        builder->queues[queue] = (struct queue){NONE, NONE, NONE, NONE};
    for (size_t stream = 0; stream < trace->streams.count; stream++)
        builder->next_op[stream] = builder->model->streams[stream].first_op;
}

static void builder_free(struct builder *builder)
{
    for (size_t context = 0; context < builder->model->trace->contexts.count; context++)
        for (int which = 0; which < FRONTIER_COUNT; which++)
            array_free(&builder->contexts[context].frontiers[which].moved);
    placement_free(&builder->placement);
    free(builder->contexts);
    free(builder->queues);
    free(builder->next_op);
    free(builder->channel_last);
    map_free(&builder->events);
}

void dag_build(struct dag *dag, const struct model *model, const struct scenario *scenario)
{
    const struct trace *trace = model->trace;
    *dag = (struct dag){.op_node = indices_of_none(trace->ops.count),
                        .call_node = indices_of_none(trace->calls.count)};
    if (scenario) {
        array_reserve(&dag->nodes, model->dag.nodes.count);
        array_reserve(&dag->edges, model->dag.edges.count);
    }
    struct builder builder = {dag, model, scenario, .launch_entry = NONE};
    builder_init(&builder);
    dag->op_queue = scenario ? indices_of_none(trace->ops.count) : NULL;
    dag->queue_count = builder.placement.queue_count;
    uint32_t op = 0;
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        /* An operation whose call is missing had been issued by the time that it started. */
        for (; op < trace->ops.count &&
               trace->ops.items[op].start_ns < trace->calls.items[call].start_ns;
             op++)
            if (trace->ops.items[op].call == NONE)
                add_ops_through(&builder, op);
        add_call(&builder, call);
    }
    for (; op < trace->ops.count; op++)
        add_ops_through(&builder, op);
    builder_free(&builder);
}
