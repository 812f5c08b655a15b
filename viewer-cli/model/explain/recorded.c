#include "viewer-cli/model/explain/recorded.h"

#include "viewer-cli/model/explain/callbacks.h"

/* `callback_ends_ns`, by node, may be NULL: host functions then take no time. */
static void find_done_times(struct model *model, const int64_t *callback_ends_ns)
{
    struct dag *dag = &model->dag;
    for (uint32_t index = 0; index < dag->nodes.count; index++) {
        const struct node *node = &dag->nodes.items[index];
        int64_t done_ns = NEVER_NS;
        uint32_t last = index;
        if (node->kind == NODE_OP) {
            done_ns = model->trace->ops.items[node->item].end_ns;
        } else {
            last = NONE;
            for (uint32_t at = node->first_edge; at < dag_edges_end(dag, index); at++) {
                uint32_t from = dag->edges.items[at].from;
                int64_t opened_ns =
                    dag->edges.items[at].from_start
                        ? model->trace->ops.items[dag->nodes.items[from].item].start_ns
                        : dag->done_ns[from];
                if (opened_ns >= done_ns) {
                    done_ns = opened_ns;
                    last = dag->last_to_end[from];
                }
            }
        }
        if (node->kind == NODE_CALLBACK) {
            done_ns = max64(done_ns, model->trace->calls.items[node->item].start_ns);
            if (callback_ends_ns && callback_ends_ns[index] > done_ns) {
                done_ns = callback_ends_ns[index];
                last = index;
            }
        }
        dag->done_ns[index] = done_ns;
        dag->last_to_end[index] = last;
    }
}

static void check_wait(struct model *model, uint32_t call)
{
    const struct dag *dag = &model->dag;
    const struct trace_call *row = &model->trace->calls.items[call];
    struct call_facts *facts = &model->calls[call];
    uint32_t node = dag->call_node[call];
    int64_t done_ns = node == NONE ? NEVER_NS : dag->done_ns[node];
    bool returned_sooner = done_ns > row->end_ns + SKEW_NS && facts->awaits != AWAITS_OWN_OP;
    /* A call that only sometimes waits for the GPU did so if it returned right after the work. */
    bool is_unproven = facts->cause == CAUSE_SLOW_CALL && (done_ns < row->start_ns + TOLERANCE_NS ||
                                                           done_ns < row->end_ns - WAKE_UP_NS);
    if (returned_sooner || is_unproven) {
        facts->awaits = AWAITS_NOTHING;
        facts->blocker = NONE;
        return;
    }
    facts->released_ns = min64(done_ns, row->end_ns);
    uint32_t last = done_ns > row->start_ns ? dag->last_to_end[node] : NONE;
    bool is_op = last != NONE && dag->nodes.items[last].kind == NODE_OP;
    facts->blocker = is_op ? dag->nodes.items[last].item : NONE;
}

/* A kernel waits for a load of other code only where the times show it. */
static bool load_held(const struct model *model, uint32_t op, int64_t done_ns)
{
    const struct trace_op *row = &model->trace->ops.items[op];
    bool is_own = row->call != NONE && model->calls[row->call].loads_code;
    return done_ns <= row->start_ns + TIE_NS &&
           (is_own || row->start_ns - done_ns <= model_load_tolerance_ns(model, op, done_ns));
}

static void check_orderings(struct model *model, uint32_t op)
{
    const struct dag *dag = &model->dag;
    int64_t start_ns = model->trace->ops.items[op].start_ns;
    for (uint32_t index = dag->op_node[op]; index != NONE; index = dag_marker_before(dag, index)) {
        const struct node *node = &dag->nodes.items[index];
        for (uint32_t at = node->first_edge; at < dag_edges_end(dag, index); at++) {
            const struct edge *edge = &dag->edges.items[at];
            int64_t done_ns = dag->done_ns[edge->from];
            bool is_broken = done_ns > start_ns + TOLERANCE_NS;
            if (edge->cause == CAUSE_LAZY_LOAD)
                model->ops[op].ignores_load = !load_held(model, op, done_ns);
            else if (is_broken && node->kind == NODE_MARKER && edge->cause != CAUSE_STREAM_ORDER)
                model->calls[node->item].is_contradicted = true;
            else if (is_broken && edge->cause == CAUSE_DEFAULT_STREAM)
                model->ops[op].ignores_fence = true;
        }
    }
}

void recorded_times_settle(struct model *model)
{
    struct dag *dag = &model->dag;
    dag->done_ns = memory_zeroed(dag->nodes.count, sizeof *dag->done_ns);
    dag->last_to_end = indices_of_none(dag->nodes.count);
    find_done_times(model, NULL);
    int64_t *callback_ends_ns = callbacks_infer_ends(model);
    if (callback_ends_ns) {
        find_done_times(model, callback_ends_ns);
        callbacks_measure(model);
        free(callback_ends_ns);
    }
    for (uint32_t call = 0; call < model->trace->calls.count; call++)
        if (model->calls[call].awaits)
            check_wait(model, call);
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        check_orderings(model, op);
}
