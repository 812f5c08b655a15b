/* Goes through the calls in order and applies CUDA's rules, as the driver did. */
#include "viewer-cli/model/order/dag_build.h"

#include "viewer-cli/model/order/builder.h"

/* Programmatic dependent launch lets an operation start before those ahead of it have ended. */
static bool overlaps_own_stream(const struct builder *builder, const struct queue *queue,
                                uint32_t ahead, uint32_t op)
{
    return ahead != NONE && ahead == queue->own_tail &&
           builder->model->ops[queue->last_op].next_in_stream == op &&
           queue->busy_until_ns > builder->model->trace->ops.items[op].start_ns;
}

/* It may even end before they do, and what follows it then waits for them too. */
static void set_tail_to_op(struct builder *builder, struct place place, uint32_t overlapped,
                           uint32_t op)
{
    struct queue *queue = &builder->queues[place.queue];
    int64_t end_ns = builder->model->trace->ops.items[op].end_ns;
    bool is_nested = overlapped != NONE && end_ns < queue->busy_until_ns;
    queue->own_tail =
        dag_join(builder->dag, is_nested ? overlapped : NONE, builder->dag->op_node[op]);
    queue->last_op = op;
    queue->busy_until_ns = is_nested ? queue->busy_until_ns : end_ns;
    builder_set_tail(builder, place, queue->own_tail);
}

static void add_channel_edge(struct builder *builder, uint32_t op, struct place place)
{
    const struct trace *trace = builder->model->trace;
    uint32_t ahead = builder->channel_last[place.channel];
    builder->channel_last[place.channel] = op;
    if (ahead == NONE)
        return;
    bool is_recorded = place.channel < builder->model->channel_count;
    if (is_recorded && (trace_placement_of(trace, ahead)->stream == place.stream ||
                        trace->ops.items[ahead].start_ns > trace->ops.items[op].start_ns + TIE_NS))
        return;
    dag_add_edge(builder->dag, builder->dag->op_node[ahead], CAUSE_HARDWARE_QUEUE,
                 !(is_recorded && builder->model->ops[op].waits_for_channel_end));
}

static void add_dependencies(struct builder *builder, uint32_t op, uint32_t ahead)
{
    const struct model *model = builder->model;
    const struct trace_op *ops = model->trace->ops.items;
    for (uint32_t at = model->first_dependency[op]; at < model->first_dependency[op + 1]; at++) {
        const struct dependency *dependency = &model->dependencies.items[at];
        if (dependency->before == NONE)
            continue;
        uint32_t from = builder->dag->op_node[dependency->before];
        bool is_fixed =
            dependency->cause != CAUSE_STREAM_ORDER &&
            scenario_covers(builder->scenario, dependency->cause, op, dependency->call) &&
            !scenario_keeps(builder->scenario, model, dependency->cause, op, dependency->call);
        if (from != ahead && !is_fixed)
            dag_add_edge(builder->dag, from, dependency->cause,
                         ops[dependency->before].end_ns > ops[op].start_ns + TIE_NS);
    }
    if (model->first_dependency[op] == model->first_dependency[op + 1] &&
        builder->launch_entry != ahead)
        dag_add_edge(builder->dag, builder->launch_entry, CAUSE_STREAM_ORDER, false);
}

static void add_conflicts(struct builder *builder, uint32_t op)
{
    struct dag *dag = builder->dag;
    const struct trace_op *ops = builder->model->trace->ops.items;
    for (const struct conflict *conflict = NULL;
         (conflict = model_next_conflict(builder->model, op, conflict));)
        if (dag->op_queue[conflict->before] != dag->op_queue[op] &&
            scenario_keeps_conflict(builder->scenario, conflict))
            dag_add_edge(dag, dag->op_node[conflict->before], CAUSE_NONE,
                         ops[conflict->before].end_ns > ops[op].start_ns + TIE_NS);
}

/* Puts a host function or a marker into a stream, after `ahead`. A record that nothing fences needs
 * no node of its own. */
static uint32_t add_to_stream(struct builder *builder, uint32_t call, uint32_t stream,
                              enum node_kind kind, uint32_t ahead, uint32_t event)
{
    const struct model *model = builder->model;
    struct place place = {.stream = stream, .queue = stream, .channel = NONE};
    uint32_t fence = builder_pass_fence(builder, place);
    if (model->calls[call].is_contradicted)
        event = fence = NONE;
    if (scenario_fixes_call(builder->scenario, model, CAUSE_DEFAULT_STREAM, call))
        fence = NONE;
    if (kind == NODE_MARKER && fence == NONE && event == NONE)
        return ahead;
    uint32_t node = dag_add_node(builder->dag, kind, call);
    dag_add_edge(builder->dag, ahead, CAUSE_STREAM_ORDER, false);
    dag_add_edge(builder->dag, event,
                 model_role(model, call) == ROLE_VALUE_WAIT ? CAUSE_VALUE_WAIT : CAUSE_EVENT_WAIT,
                 false);
    dag_add_edge(builder->dag, fence, CAUSE_DEFAULT_STREAM, false);
    builder_set_tail(builder, place, node);
    return node;
}

/* Puts into the stream each wait that its whole context was given since the stream was last used.
 */
static void pass_barriers(struct builder *builder, uint32_t stream)
{
    uint32_t own = builder->model->trace->streams.items[stream].context;
    const uint32_t contexts[] = {own, builder->model->contexts[own].primary};
    struct queue *queue = &builder->queues[stream];
    for (size_t i = 0; i < (contexts[1] == own ? 1 : 2); i++) {
        const struct context_state *context = &builder->contexts[contexts[i]];
        if (queue->barriers_passed[i] != context->barrier)
            add_to_stream(builder, context->barrier_call, stream, NODE_MARKER, queue->tail,
                          queue->barriers_passed[i] = context->barrier);
    }
}

static void add_op(struct builder *builder, uint32_t op)
{
    struct dag *dag = builder->dag;
    const struct trace *trace = builder->model->trace;
    const struct op_facts *facts = &builder->model->ops[op];
    struct place place;
    assignment_next(&builder->assignment, op, &place);
    struct queue *queue = &builder->queues[place.queue];
    bool is_extra = place.queue != place.stream;
    pass_barriers(builder, place.stream);
    uint32_t ahead = is_extra ? queue->tail : builder_join_stream(builder, place.stream);
    uint32_t fence = builder_pass_fence(builder, place);

    dag->op_node[op] = dag_add_node(dag, NODE_OP, op);
    if (dag->op_queue)
        dag->op_queue[op] = place.queue;
    uint32_t overlapped = overlaps_own_stream(builder, queue, ahead, op) ? ahead : NONE;
    ahead = overlapped == NONE ? ahead : dag->op_node[queue->last_op];
    dag_add_edge(dag, ahead, CAUSE_STREAM_ORDER, overlapped != NONE);
    uint32_t parent = builder->queues[place.stream].tail;
    if (is_extra && queue->parent_passed != parent)
        dag_add_edge(dag, queue->parent_passed = parent, CAUSE_STREAM_ORDER, false);
    if (!facts->ignores_fence &&
        (!scenario_fixes_op(builder->scenario, CAUSE_DEFAULT_STREAM, op) ||
         scenario_keeps(builder->scenario, builder->model, CAUSE_DEFAULT_STREAM, op, NONE)))
        dag_add_edge(dag, fence, CAUSE_DEFAULT_STREAM, false);

    uint32_t load = builder->contexts[trace_stream_of(trace, op)->context].load;
    if (trace_op_config_of(trace, op)->kind == OP_KERNEL && queue->load_passed != load) {
        queue->load_passed = load;
        if (!facts->ignores_load && !scenario_fixes_op(builder->scenario, CAUSE_LAZY_LOAD, op))
            dag_add_edge(dag, load, CAUSE_LAZY_LOAD, false);
    }
    if (builder->model->first_dependency)
        add_dependencies(builder, op, ahead);
    if (builder->keeps_conflicts)
        add_conflicts(builder, op);
    if (trace->ops.items[op].call != NONE)
        queue->thread = trace_call_info_of(trace, trace->ops.items[op].call)->thread;
    if (place.channel != NONE && !trace_placement_of(trace, op)->in_graph)
        add_channel_edge(builder, op, place);
    set_tail_to_op(builder, place, overlapped, op);
}

/* A stream's operations go in the order in which they ran. Where threads raced to one stream, that
 * is not the order in which their calls began. */
static void add_ops_through(struct builder *builder, uint32_t op)
{
    uint32_t *next = &builder->next_op[trace_placement_of(builder->model->trace, op)->stream];
    while (builder->dag->op_node[op] == NONE) {
        add_op(builder, *next);
        *next = builder->model->ops[*next].next_in_stream;
    }
}

static uint32_t event_of(const struct builder *builder, uint32_t call)
{
    uint32_t stored = map_get(&builder->events, trace_event_key(builder->model->trace, call));
    return stored == NONE ? NONE : stored - 1;
}

static void set_event(struct builder *builder, uint32_t call, uint32_t node)
{
    if (trace_call_info_of(builder->model->trace, call)->takes_event)
        map_put(&builder->events, trace_event_key(builder->model->trace, call), node + 1);
}

/* An event in a launch's attributes fires at some time while the kernel runs, and no sooner. */
static uint32_t start_of_launch(struct builder *builder, uint32_t call)
{
    const struct model *model = builder->model;
    while (call != NONE && model_role(model, call) == ROLE_LAUNCH_EVENT)
        call = model->calls[call].previous;
    if (call == NONE || model->calls[call].first_op == NONE)
        return NONE;
    uint32_t start = dag_add_node(builder->dag, NODE_JOIN, NONE);
    dag_add_edge(builder->dag, builder->dag->op_node[model->calls[call].first_op], CAUSE_NONE,
                 true);
    return start;
}

static void add_context_call(struct builder *builder, uint32_t call, uint32_t context)
{
    struct context_state *state = &builder->contexts[context];
    enum role role = model_role(builder->model, call);
    if (role == ROLE_CONTEXT_RECORD) {
        set_event(builder, call,
                  dag_join(builder->dag, builder_join_context(builder, context), state->barrier));
    } else if (role == ROLE_CONTEXT_WAIT &&
               !scenario_fixes_call(builder->scenario, builder->model, CAUSE_EVENT_WAIT, call)) {
        state->barrier = dag_join(builder->dag, state->barrier, event_of(builder, call));
        state->barrier_call = call;
    }
}

static void add_stream_call(struct builder *builder, uint32_t call, uint32_t stream)
{
    const struct model *model = builder->model;
    enum role role = model_role(model, call);
    if (role == ROLE_EVENT_RECORD || role == ROLE_VALUE_WRITE) {
        pass_barriers(builder, stream);
        set_event(builder, call,
                  add_to_stream(builder, call, stream, NODE_MARKER,
                                builder_join_stream(builder, stream), NONE));
    } else if (role == ROLE_LAUNCH_EVENT) {
        set_event(builder, call, start_of_launch(builder, call));
    } else if (role == ROLE_VALUE_WAIT) {
        add_to_stream(builder, call, stream, NODE_MARKER, builder->queues[stream].tail,
                      event_of(builder, call));
    } else if (role == ROLE_EVENT_WAIT) {
        if (!scenario_fixes_call(builder->scenario, model, CAUSE_EVENT_WAIT, call))
            add_to_stream(builder, call, stream, NODE_MARKER, builder->queues[stream].tail,
                          event_of(builder, call));
    } else if (role == ROLE_CALLBACK) {
        pass_barriers(builder, stream);
        if (!scenario_fixes_call(builder->scenario, model, CAUSE_HOST_CALLBACK, call))
            builder->dag->call_node[call] = add_to_stream(
                builder, call, stream, NODE_CALLBACK, builder_join_stream(builder, stream), NONE);
    }
}

static uint32_t awaited_stream(struct builder *builder, uint32_t stream, uint32_t thread)
{
    uint32_t chains = builder_join_chains_of(builder, stream, thread);
    if (chains != NONE)
        return chains;
    /* Waiting for the legacy stream is waiting for all that it would wait for. */
    const struct trace_stream *row = &builder->model->trace->streams.items[stream];
    uint32_t own = builder_join_stream(builder, stream);
    uint32_t others = row->kind == STREAM_LEGACY
                          ? builder_join_frontier(builder, row->context, BLOCKING_QUEUES)
                          : NONE;
    return dag_join(builder->dag, own, others);
}

static uint32_t awaited_before_issuing(struct builder *builder, uint32_t call)
{
    const struct call_facts *facts = &builder->model->calls[call];
    const struct trace_call_info *info = trace_call_info_of(builder->model->trace, call);
    switch (facts->awaits) {
    case AWAITS_CONTEXT:
        return info->context == NONE ? NONE : builder_join_context(builder, info->context);
    case AWAITS_STREAM:
        return info->stream == NONE ? NONE : awaited_stream(builder, info->stream, info->thread);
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
    stream = stream == NONE ? trace_placement_of(trace, first)->stream : stream;
    bool has_branches = false;
    for (uint32_t op = first; op != NONE; op = model->ops[op].next_of_call)
        has_branches |= trace_placement_of(trace, op)->stream != stream;
    if (has_branches)
        builder->launch_entry = add_to_stream(builder, call, stream, NODE_MARKER,
                                              builder_join_stream(builder, stream), NONE);
    add_ops_of(builder, call);
    builder->launch_entry = NONE;
    if (!has_branches)
        return;
    uint32_t join = dag_add_node(builder->dag, NODE_JOIN, NONE);
    dag_add_edge(builder->dag, builder->queues[stream].tail, CAUSE_NONE, false);
    for (uint32_t op = first; op != NONE; op = model->ops[op].next_of_call) {
        uint32_t next = model->ops[op].next_in_stream;
        if (next == NONE || trace->ops.items[next].call != call)
            dag_add_edge(builder->dag, builder->dag->op_node[op], CAUSE_NONE, false);
    }
    builder_set_tail(builder, (struct place){.stream = stream, .queue = stream, .channel = NONE},
                     join);
}

static void add_call(struct builder *builder, uint32_t call)
{
    const struct model *model = builder->model;
    const struct call_facts *facts = &model->calls[call];
    const struct trace_call_info *info = trace_call_info_of(model->trace, call);
    if (facts->loads_code && info->context != NONE)
        builder->contexts[info->context].load =
            builder_join_frontier(builder, info->context, ALL_QUEUES);
    builder->dag->call_node[call] = awaited_before_issuing(builder, call);
    if (facts->first_op != NONE && trace_placement_of(model->trace, facts->first_op)->in_graph)
        add_graph_launch(builder, call);
    else
        add_ops_of(builder, call);
    if (!info->returned || info->result != 0)
        return;
    if (info->stream != NONE)
        add_stream_call(builder, call, info->stream);
    else if (info->context != NONE)
        add_context_call(builder, call, info->context);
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
    struct builder builder = {
        .dag = dag, .model = model, .scenario = scenario, .launch_entry = NONE};
    builder.keeps_conflicts =
        scenario && model->first_conflict &&
        (scenario->removed | scenario->removed_at_targets) & causes_with(CAUSE_ORDERS);
    builder_init(&builder);
    dag->op_queue = scenario ? indices_of_none(trace->ops.count) : NULL;
    dag->queue_count = builder.assignment.queue_count;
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
