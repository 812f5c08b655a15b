#include "viewer-cli/model/order/builder.h"

uint32_t dag_add_node(struct dag *dag, enum node_kind kind, uint32_t item)
{
    array_push(&dag->nodes, (struct node){.first_edge = (uint32_t)dag->edges.count,
                                          .item = item,
                                          .kind = (uint8_t)kind});
    return (uint32_t)dag->nodes.count - 1;
}

void dag_add_edge(struct dag *dag, uint32_t from, enum cause cause, bool from_start)
{
    if (from != NONE)
        array_push(&dag->edges,
                   (struct edge){.from = from, .cause = (uint8_t)cause, .from_start = from_start});
}

uint32_t builder_join_frontier(struct builder *builder, uint32_t context, int which)
{
    struct frontier *frontier = &builder->contexts[context].frontiers[which];
    if (!frontier->moved.count)
        return frontier->join;
    uint32_t join = dag_add_node(builder->dag, NODE_JOIN, NONE);
    dag_add_edge(builder->dag, frontier->join, CAUSE_NONE, false);
    array_each (queue, &frontier->moved) {
        dag_add_edge(builder->dag, builder->queues[*queue].tail, CAUSE_NONE, false);
        builder->queues[*queue].has_moved[which] = false;
    }
    frontier->moved.count = 0;
    return frontier->join = join;
}

uint32_t dag_join(struct dag *dag, uint32_t a, uint32_t b)
{
    if (a == NONE || b == NONE)
        return a == NONE ? b : a;
    uint32_t join = dag_add_node(dag, NODE_JOIN, NONE);
    dag_add_edge(dag, a, CAUSE_NONE, false);
    dag_add_edge(dag, b, CAUSE_NONE, false);
    return join;
}

uint32_t builder_join_context(struct builder *builder, uint32_t context)
{
    const struct model *model = builder->model;
    uint32_t all = builder_join_frontier(builder, context, ALL_QUEUES);
    for (uint32_t green = 0;
         builder->contexts[context].has_greens && green < model->trace->contexts.count; green++)
        if (green != context && model->contexts[green].primary == context)
            all = dag_join(builder->dag, all, builder_join_frontier(builder, green, ALL_QUEUES));
    return all;
}

uint32_t builder_join_stream(struct builder *builder, uint32_t stream)
{
    const uint32_t *first_extra = builder->assignment.first_extra;
    if (first_extra[stream] == first_extra[stream + 1])
        return builder->queues[stream].tail;
    uint32_t join = dag_add_node(builder->dag, NODE_JOIN, NONE);
    dag_add_edge(builder->dag, builder->queues[stream].tail, CAUSE_NONE, false);
    for (uint32_t queue = first_extra[stream]; queue < first_extra[stream + 1]; queue++)
        dag_add_edge(builder->dag, builder->queues[queue].tail, CAUSE_NONE, false);
    return join;
}

uint32_t builder_join_chains_of(struct builder *builder, uint32_t stream, uint32_t thread)
{
    const struct assignment *assignment = &builder->assignment;
    uint32_t join = NONE;
    if (!assignment_deals_chains(builder->model, builder->scenario, stream))
        return NONE;
    for (uint32_t queue = assignment->first_extra[stream];
         queue < assignment->first_extra[stream + 1]; queue++)
        if (builder->queues[queue].thread == thread)
            join = dag_join(builder->dag, join, builder->queues[queue].tail);
    return join == NONE ? NONE : dag_join(builder->dag, join, builder->queues[stream].tail);
}

static enum stream_kind kind_of_queue(const struct builder *builder, struct place place)
{
    enum stream_kind kind = builder->model->trace->streams.items[place.stream].kind;
    return kind == STREAM_LEGACY && place.queue != place.stream ? STREAM_BLOCKING : kind;
}

uint32_t builder_pass_fence(struct builder *builder, struct place place)
{
    uint32_t context = builder->model->trace->streams.items[place.stream].context;
    enum stream_kind kind = kind_of_queue(builder, place);
    uint32_t fence = kind == STREAM_LEGACY
                         ? builder_join_frontier(builder, context, BLOCKING_QUEUES)
                     : kind == STREAM_BLOCKING ? builder->contexts[context].legacy_tail
                                               : NONE;
    struct queue *queue = &builder->queues[place.queue];
    if (fence == queue->fence_passed)
        return NONE;
    return queue->fence_passed = fence;
}

void builder_set_tail(struct builder *builder, struct place place, uint32_t node)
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

void builder_init(struct builder *builder)
{
    const struct trace *trace = builder->model->trace;
    assignment_init(&builder->assignment, builder->model, builder->scenario);
    builder->contexts = memory_zeroed(trace->contexts.count, sizeof *builder->contexts);
    builder->queues = memory_zeroed(builder->assignment.queue_count, sizeof *builder->queues);
    builder->next_op = indices_of_none(trace->streams.count);
    builder->channel_last = indices_of_none(builder->assignment.channel_count);
    for (size_t context = 0; context < trace->contexts.count; context++)
        builder->contexts[context] =
            (struct context_state){.frontiers = {{.join = NONE}, {.join = NONE}},
                                   .legacy_tail = NONE,
                                   .load = NONE,
                                   .barrier = NONE,
                                   .barrier_call = NONE};
    for (size_t context = 0; context < trace->contexts.count; context++)
        builder->contexts[builder->model->contexts[context].primary].has_greens |=
            trace->contexts.items[context].is_green;
    for (size_t queue = 0; queue < builder->assignment.queue_count; queue++)
        builder->queues[queue] = (struct queue){.tail = NONE,
                                                .fence_passed = NONE,
                                                .load_passed = NONE,
                                                .barriers_passed = {NONE, NONE},
                                                .parent_passed = NONE,
                                                .thread = NONE,
                                                .last_op = NONE,
                                                .own_tail = NONE};
    for (size_t stream = 0; stream < trace->streams.count; stream++)
        builder->next_op[stream] = builder->model->streams[stream].first_op;
}

void builder_free(struct builder *builder)
{
    for (size_t context = 0; context < builder->model->trace->contexts.count; context++)
        for (int which = 0; which < FRONTIER_COUNT; which++)
            array_free(&builder->contexts[context].frontiers[which].moved);
    assignment_free(&builder->assignment);
    free(builder->contexts);
    free(builder->queues);
    free(builder->next_op);
    free(builder->channel_last);
    map_free(&builder->events);
}
