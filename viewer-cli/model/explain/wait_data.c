#include "viewer-cli/model/explain/wait_data.h"

#include "viewer-cli/model/explain/carriers.h"
#include "viewer-cli/model/explain/conflicts.h"
#include "viewer-cli/model/explain/host_data.h"
#include "viewer-cli/model/explain/releases.h"
#include "viewer-cli/model/explain/unproven.h"
#include "viewer-cli/model/explain/unread_waits.h"

static void survey_streams(struct model *model, const struct unread *unread)
{
    const struct trace *trace = model->trace;
    for (size_t stream = 0; stream < trace->streams.count; stream++)
        model->streams[stream].shows_chains = model->streams[stream].op_count;
    array_each (placement, &trace->placements)
        model->streams[placement->stream].hides_data |= unread_hides_data(unread, trace, placement);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (unread_has_call_of(unread, trace, op))
            continue;
        const struct trace_touch_set *set = trace_touches_of(trace, op);
        struct stream_facts *stream = &model->streams[trace_placement_of(trace, op)->stream];
        stream->hides_data |= model_is_opaque(model, op);
        stream->shows_chains &=
            set && set->count && !stream->hides_data && !trace_placement_of(trace, op)->in_graph;
    }
}

static bool is_collective(const struct model *model, uint32_t node)
{
    return node != NONE && model->dag.nodes.items[node].kind == NODE_OP &&
           model->is_collective[model->trace->ops.items[model->dag.nodes.items[node].item]
                                    .op_config];
}

static void keep_event_waits(struct model *model, uint32_t index, bool is_for_collective)
{
    const struct dag *dag = &model->dag;
    const struct node *node = &dag->nodes.items[index];
    for (uint32_t at = node->first_edge; at < dag_edges_end(dag, index); at++) {
        const struct edge *edge = &dag->edges.items[at];
        if (edge->cause == CAUSE_EVENT_WAIT &&
            (is_for_collective || is_collective(model, dag->last_to_end[edge->from])))
            carriers_mark(model, node->item, node->kind == NODE_OP ? NONE : node->item, DATA_KEPT,
                          NONE);
    }
}

/* A collective's input and result are handed over by events, whatever buffers it names. */
static void keep_waits_of_collectives(struct model *model)
{
    const struct dag *dag = &model->dag;
    for (uint32_t index = 0; index < dag->nodes.count; index++) {
        keep_event_waits(model, index, false);
        if (!is_collective(model, index))
            continue;
        for (uint32_t at = index; at != NONE; at = dag_marker_before(dag, at))
            keep_event_waits(model, at, true);
    }
    for (uint32_t op = 0; model->first_dependency && op < model->trace->ops.count; op++) {
        for (uint32_t at = model->first_dependency[op]; at < model->first_dependency[op + 1];
             at++) {
            const struct dependency *dependency = &model->dependencies.items[at];
            if (dependency->cause == CAUSE_EVENT_WAIT && dependency->call != NONE)
                carriers_mark(model, op, dependency->call, model->ops[op].data, NONE);
        }
    }
}

/* A rank may hand its buffers to MPI after any wait. A failed query is part of the next one. */
static void finish_host_waits(struct model *model)
{
    const struct trace *trace = model->trace;
    for (uint32_t call = (uint32_t)trace->calls.count; call-- > 0;) {
        if (ancestry_is_host_wait(model, call) &&
            trace->processes.items[trace_process_of_call(trace, call)].rank >= 0)
            carriers_mark(model, NONE, call, DATA_UNKNOWN, NONE);
        if (!model_is_query(model, call) || ancestry_is_host_wait(model, call))
            continue;
        uint32_t next = model->calls[call].next;
        carriers_mark(model, NONE, call,
                      next != NONE && model_is_query(model, next) ? model->calls[next].data
                                                                  : DATA_UNKNOWN,
                      NONE);
    }
}

void wait_data_find(struct model *model)
{
    struct ancestry ancestry = {
        .model = model, .search_of = memory_zeroed(model->dag.nodes.count, sizeof(uint32_t))};
    struct unread unread = unread_survey(model);
    conflicts_find(model, &unread);
    host_data_mark(model, &ancestry);
    releases_mark(model, &ancestry, &unread);
    carriers_find(model, &ancestry, &unread);
    unread_waits_mark(model, &ancestry, &unread);
    unproven_mark(model, &unread);
    survey_streams(model, &unread);
    keep_waits_of_collectives(model);
    finish_host_waits(model);
    free(ancestry.search_of);
}
