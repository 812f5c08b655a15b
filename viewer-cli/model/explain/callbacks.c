#include "viewer-cli/model/explain/callbacks.h"

enum {
    /* A choice: a host function is believed only if it is at most this many times as long as the
     * delay that shows it. */
    MOST_TIMES_LONGER = 10
};

/* The latest that a node can have been done, and for how long whatever sets that limit had no other
 * reason to wait. */
struct deadline {
    int64_t ns;
    int64_t unexplained_ns;
};

static void tighten(struct deadline *deadline, struct deadline other)
{
    if (other.ns < deadline->ns)
        *deadline = other;
}

static struct deadline deadline_from_op(const struct model *model, uint32_t index)
{
    const struct dag *dag = &model->dag;
    const struct trace_op *op = &model->trace->ops.items[dag->nodes.items[index].item];
    int64_t ready_ns = op->call == NONE ? NEVER_NS : model->trace->calls.items[op->call].end_ns;
    /* A blocking call outlasts its operation's start, and so says nothing of the issue. */
    if (op->call != NONE && model->calls[op->call].awaits == AWAITS_OWN_OP)
        ready_ns = model->trace->calls.items[op->call].start_ns + WAKE_UP_NS;
    for (uint32_t at = dag->nodes.items[index].first_edge; at < dag_edges_end(dag, index); at++) {
        const struct edge *edge = &dag->edges.items[at];
        if (edge->cause != CAUSE_HARDWARE_QUEUE && dag->done_ns[edge->from] <= op->start_ns)
            ready_ns = max64(ready_ns, dag->done_ns[edge->from]);
    }
    return (struct deadline){op->start_ns - TIE_NS,
                             op->start_ns - ready_ns > TOLERANCE_NS ? op->start_ns - ready_ns : 0};
}

static void add_deadlines_of_calls(const struct model *model, struct deadline *deadlines)
{
    const struct dag *dag = &model->dag;
    for (uint32_t call = 0; call < model->trace->calls.count; call++) {
        const struct trace_call *row = &model->trace->calls.items[call];
        uint32_t node = dag->call_node[call];
        if (node == NONE || model->calls[call].cause != CAUSE_HOST_SYNC)
            continue;
        int64_t late_ns = row->end_ns - max64(row->start_ns, dag->done_ns[node]);
        tighten(&deadlines[node],
                (struct deadline){row->end_ns - TOLERANCE_NS, late_ns > WAKE_UP_NS ? late_ns : 0});
    }
}

static bool has_callbacks(const struct dag *dag)
{
    array_each (node, &dag->nodes)
        if (node->kind == NODE_CALLBACK)
            return true;
    return false;
}

int64_t *callbacks_infer_ends(const struct model *model)
{
    const struct dag *dag = &model->dag;
    if (!has_callbacks(dag))
        return NULL;
    struct deadline *deadlines = memory_zeroed(dag->nodes.count, sizeof *deadlines);
    for (size_t index = 0; index < dag->nodes.count; index++)
        deadlines[index].ns = INT64_MAX;
    add_deadlines_of_calls(model, deadlines);

    int64_t *ends_ns = memory_zeroed(dag->nodes.count, sizeof *ends_ns);
    for (uint32_t index = (uint32_t)dag->nodes.count; index-- > 0;) {
        const struct node *node = &dag->nodes.items[index];
        struct deadline own = deadlines[index];
        bool is_shown = own.unexplained_ns &&
                        (own.ns - dag->done_ns[index]) / MOST_TIMES_LONGER <= own.unexplained_ns;
        ends_ns[index] = is_shown ? own.ns : NEVER_NS;
        struct deadline passed_on = node->kind == NODE_OP ? deadline_from_op(model, index) : own;
        /* Where several host functions run in a row, the whole delay is charged to the last. */
        if (node->kind == NODE_CALLBACK)
            passed_on.unexplained_ns = 0;
        for (uint32_t at = node->first_edge; at < dag_edges_end(dag, index); at++) {
            const struct edge *edge = &dag->edges.items[at];
            if (edge->cause != CAUSE_HARDWARE_QUEUE && edge->cause != CAUSE_LAZY_LOAD)
                tighten(&deadlines[edge->from], passed_on);
        }
    }
    free(deadlines);
    return ends_ns;
}

struct host_function {
    int64_t ready_ns, end_ns;
    uint32_t call;
};

static int compare_ends(const void *left, const void *right)
{
    const struct host_function *a = left;
    const struct host_function *b = right;
    return a->end_ns != b->end_ns ? compare64(a->end_ns, b->end_ns) : compare64(a->call, b->call);
}

/* A process runs its host functions one at a time, so each began when the one before had ended. */
void callbacks_measure(struct model *model)
{
    model->callback_ns = memory_zeroed(model->trace->calls.count, sizeof *model->callback_ns);
    const struct dag *dag = &model->dag;
    const struct trace *trace = model->trace;
    ARRAY(struct host_function) functions = {0};
    for (uint32_t index = 0; index < dag->nodes.count; index++) {
        const struct node *node = &dag->nodes.items[index];
        if (node->kind != NODE_CALLBACK)
            continue;
        struct host_function function = {.ready_ns = trace->calls.items[node->item].start_ns,
                                         .end_ns = dag->done_ns[index],
                                         .call = node->item};
        for (uint32_t at = node->first_edge; at < dag_edges_end(dag, index); at++)
            function.ready_ns = max64(function.ready_ns, dag->done_ns[dag->edges.items[at].from]);
        array_push(&functions, function);
    }
    array_sort(&functions, compare_ends);

    int64_t *free_ns = memory_zeroed(trace->processes.count, sizeof *free_ns);
    array_each (function, &functions) {
        int64_t *thread_free_ns = &free_ns[trace_process_of_call(trace, function->call)];
        int64_t start_ns = max64(function->ready_ns, *thread_free_ns);
        model->calls[function->call].is_inferred = true;
        model->callback_ns[function->call] = max64(0, function->end_ns - start_ns);
        *thread_free_ns = function->end_ns;
    }
    free(free_ns);
    array_free(&functions);
}
