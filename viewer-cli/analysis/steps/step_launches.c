#include "viewer-cli/analysis/steps/step_launches.h"

#include "viewer-cli/analysis/steps/step_layers.h"
#include "viewer-cli/analysis/steps/step_twins.h"
#include "viewer-cli/model/frames.h"
#include "viewer-cli/model/order/stream_loop.h"

enum {
    MANY_LAUNCHES = 100, /* a choice: fewer may time a kernel, or deal out one task */
};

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

static uint32_t frame_of(const struct trace *trace, uint32_t op)
{
    return trace_place_of_call(trace, trace->ops.items[op].call).frame;
}

/* Whether the program launches the same kernel at the same size, and nothing else, many times. */
static bool repeats_one_launch(const struct model *model, const bool *scope,
                               const struct stream_loop *loop)
{
    const struct trace *trace = model->trace;
    uint32_t first = loop->first_op;
    if (loop->length != 1 || loop->iterations < MANY_LAUNCHES || frame_of(trace, first) == NONE ||
        trace_op_config_of(trace, first)->kind != OP_KERNEL)
        return false;
    uint32_t same = 0;
    for (uint32_t op = first, seen = 0; seen < loop->iterations;
         op = model->ops[op].next_in_stream) {
        seen += scope[op];
        same += scope[op] && trace->ops.items[op].op_config == trace->ops.items[first].op_config;
    }
    return same == loop->iterations;
}

/* A few launches make a step if the host waits for them, or if Python drives them: there, one
 * launch is often all of a compiled function. */
static bool is_loop_of_steps(const struct model *model, const bool *scope,
                             const struct stream_loop *loop, bool is_python)
{
    if (loop->length >= STEP_FEWEST_OPS)
        return loop->iterations >= FEWEST_STEPS;
    return loop->iterations >= 4 * FEWEST_STEPS &&
           (is_python || waits_in_each(model, loop) || repeats_one_launch(model, scope, loop));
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

static bool is_under(const struct trace *trace, uint32_t frame, uint32_t caller)
{
    while (frame != NONE && frame != caller)
        frame = trace->frames.items[frame].parent;
    return frame == caller;
}

/* The user's line at which the middle step begins, in the function that all its kernels come from.
 * Frames are stored as the program comes to them, so the lowest is the first. */
static uint32_t line_of(const struct trace *trace, const bool *scope,
                        const struct step_marks *marks)
{
    const uint32_t *middle = &marks->first_ops.items[marks->first_ops.count / 2];
    ARRAY(uint32_t) frames = {0};
    uint32_t line = NONE;
    for (uint32_t op = middle[0]; op < middle[1]; op++) {
        uint32_t own = frames_own(trace, frame_of(trace, op));
        if (!scope[op] || own == NONE || trace_op_config_of(trace, op)->kind != OP_KERNEL)
            continue;
        array_push(&frames, own);
        line = own < line ? own : line;
    }
    array_each (frame, &frames)
        while (!is_under(trace, *frame, trace->frames.items[line].parent))
            line = trace->frames.items[line].parent;
    array_free(&frames);
    return frames_own(trace, line);
}

static struct step_marks mark_repeats(const struct model *model, const bool *scope, uint32_t stream,
                                      bool is_python, bool is_whole_run)
{
    struct stream_loop loop = stream_loop_find(model, scope, stream);
    struct step_marks marks = step_marks_none();
    marks.sign = SIGN_LAUNCHES;
    if (!is_loop_of_steps(model, scope, &loop, is_python))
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

/* A copy in only some rounds breaks the repeats, which the kernels alone then show. */
struct step_marks step_launches_find(const struct model *model, const bool *scope, uint32_t stream,
                                     bool is_python, bool is_whole_run)
{
    const struct trace *trace = model->trace;
    struct step_marks marks = mark_repeats(model, scope, stream, is_python, is_whole_run);
    if (!marks.first_ops.count && is_whole_run) {
        array_free(&marks.first_ops);
        bool *kernels = memory_zeroed(trace->ops.count, sizeof *kernels);
        for (uint32_t op = 0; op < trace->ops.count; op++)
            kernels[op] = scope[op] && trace_op_config_of(trace, op)->kind == OP_KERNEL;
        marks = mark_repeats(model, kernels, stream, is_python, is_whole_run);
        free(kernels);
    }
    if (marks.first_ops.count >= FEWEST_STEPS)
        marks.loop = line_of(trace, scope, &marks);
    return marks;
}
