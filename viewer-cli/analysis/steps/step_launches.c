#include "viewer-cli/analysis/steps/step_launches.h"

#include "viewer-cli/analysis/steps/step_layers.h"
#include "viewer-cli/analysis/steps/step_twins.h"
#include "viewer-cli/model/order/stream_loop.h"

static bool waits_in_each(const struct model *model, const struct stream_loop *loop)
{
    uint32_t waits = 0;
    uint32_t op = loop->first_op;
    for (uint32_t i = 0; i < loop->iterations * loop->length && op != NONE;
         i++, op = model->ops[op].next_in_stream) {
        uint32_t call = model->trace->ops.items[op].call;
        uint32_t next = call == NONE ? NONE : model->calls[call].next;
        waits += next != NONE && model->calls[next].awaits && model->calls[next].first_op == NONE;
    }
    return waits + 1 >= loop->iterations;
}

/* A few launches make a step if the host waits for them, or if Python drives them: there, one
 * launch is often all of a compiled function. */
static bool is_loop_of_steps(const struct model *model, const struct stream_loop *loop,
                             bool is_python)
{
    if (loop->length >= STEP_FEWEST_OPS)
        return loop->iterations >= FEWEST_STEPS;
    return loop->iterations >= 4 * FEWEST_STEPS && (is_python || waits_in_each(model, loop));
}

static void add_twins(struct step_marks *marks, const struct model *model, const bool *scope,
                      uint32_t length)
{
    struct step_marks twins = step_twins_find(model, scope, marks);
    array_each (op, &twins.first_ops)
        array_push(&marks->first_ops, *op);
    step_marks_sort(marks);
    marks->has_twins = twins.first_ops.count;
    marks->covered += (int64_t)twins.first_ops.count * length;
    marks->last_op = twins.last_op > marks->last_op ? twins.last_op : marks->last_op;
    array_free(&twins.first_ops);
}

static void keep_one_for_each_call(struct step_marks *marks, const struct trace *trace)
{
    size_t kept = 0;
    uint32_t last_call = NONE;
    array_each (op, &marks->first_ops) {
        uint32_t call = trace->ops.items[*op].call;
        if (call == NONE || call != last_call)
            marks->first_ops.items[kept++] = *op;
        last_call = call;
    }
    marks->first_ops.count = kept;
}

/* Returns false unless the launch is a pass through a model's layers. A native program's graph is
 * as likely to hold a solver's iterations. */
static bool widen_to_pass(struct step_marks *marks, const struct model *model, const bool *scope,
                          bool is_python)
{
    uint32_t *first = marks->first_ops.items;
    for (uint32_t op = model->calls[model->trace->ops.items[*first].call].first_op; op != NONE;
         op = model->ops[op].next_of_call) {
        *first = scope[op] && op < *first ? op : *first;
        marks->last_op = scope[op] && op > marks->last_op ? op : marks->last_op;
    }
    marks->layers = step_layers_by_names(model->trace, scope, *first, marks->last_op);
    return marks->layers && (is_python || trace_process_of(model->trace, *first)->is_imported);
}

struct step_marks step_launches_find(const struct model *model, const bool *scope, uint32_t stream,
                                     bool is_python, bool is_whole_run)
{
    struct stream_loop loop = stream_loop_find(model, scope, stream);
    struct step_marks marks = step_marks_none();
    marks.sign = SIGN_LAUNCHES;
    if (!is_loop_of_steps(model, &loop, is_python))
        return marks;
    for (uint32_t op = loop.first_op; marks.covered < (int64_t)loop.iterations * loop.length;
         op = model->ops[op].next_in_stream) {
        if (!scope[op])
            continue;
        if (marks.covered++ % loop.length == 0)
            array_push(&marks.first_ops, op);
        marks.last_op = op;
    }
    if (is_whole_run)
        add_twins(&marks, model, scope, loop.length);
    keep_one_for_each_call(&marks, model->trace);
    bool is_pass = marks.first_ops.count == 1 && widen_to_pass(&marks, model, scope, is_python);
    if (!is_pass && marks.first_ops.count < FEWEST_STEPS)
        marks.first_ops.count = 0;
    return marks;
}
