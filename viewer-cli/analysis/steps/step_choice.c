#include "viewer-cli/analysis/steps/step_choice.h"

#include "viewer-cli/analysis/steps/step_ranges.h"
#include "viewer-cli/analysis/steps/step_requests.h"
#include "viewer-cli/analysis/steps/step_stacks.h"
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

static bool has_python_frames(const struct trace *trace)
{
    array_each (frame, &trace->frames)
        if (*frame->file && !*frame->module)
            return true;
    return false;
}

/* A few launches make a step if the host waits for them, or if Python drives them: there, one
 * launch is often all of a compiled function. */
static bool is_loop_of_steps(const struct model *model, const struct stream_loop *loop)
{
    if (loop->length >= STEP_FEWEST_OPS)
        return loop->iterations >= FEWEST_STEPS;
    return loop->iterations >= 4 * FEWEST_STEPS &&
           (has_python_frames(model->trace) || waits_in_each(model, loop));
}

static struct step_marks by_launches(const struct model *model, const bool *scope, uint32_t stream)
{
    struct stream_loop loop = stream_loop_find(model, scope, stream);
    struct step_marks marks = step_marks_none();
    if (!is_loop_of_steps(model, &loop))
        return marks;
    for (uint32_t op = loop.first_op; marks.covered < (int64_t)loop.iterations * loop.length;
         op = model->ops[op].next_in_stream) {
        if (!scope[op])
            continue;
        if (marks.covered++ % loop.length == 0)
            array_push(&marks.first_ops, op);
        marks.last_op = op;
    }
    return marks;
}

/* The steps must hold at least half as many operations as the busiest stream does. In Python,
 * stacks tell layers from steps. In native code they do not, and launches tell more where one line
 * has several. */
struct step_marks step_marks_choose(const struct model *model, const bool *scope)
{
    struct step_marks requests = step_requests_find(model, scope);
    if (requests.first_ops.count >= FEWEST_STEPS)
        return requests;
    array_free(&requests.first_ops);

    const struct trace *trace = model->trace;
    int64_t *counts = memory_zeroed(trace->streams.count, sizeof *counts);
    uint32_t busiest = 0;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t stream = trace_placement_of(trace, op)->stream;
        counts[stream] += scope[op];
        busiest = counts[stream] > counts[busiest] ? stream : busiest;
    }
    int64_t needed = divide_up(counts[busiest], 2);
    free(counts);
    bool is_python = has_python_frames(trace);
    struct step_marks all[] = {step_ranges_find(model, scope, FEWEST_STEPS),
                               step_stacks_find(model, scope), by_launches(model, scope, busiest)};
    const size_t order[] = {0, is_python ? 1 : 2, is_python ? 2 : 1};
    struct step_marks *best = NULL;
    for (size_t i = 0; !best && i < COUNT_OF(order); i++)
        best = all[order[i]].covered >= needed && all[order[i]].first_ops.count ? &all[order[i]]
                                                                                : NULL;
    struct step_marks marks = best ? *best : step_marks_none();
    marks.sign = best ? (enum step_sign)(SIGN_RANGES + (best - all)) : SIGN_NONE;
    if (marks.first_ops.count == 1)
        marks.layers = all[1].layers ? all[1].layers : (int64_t)all[2].first_ops.count;
    for (struct step_marks *other = all; other < all + COUNT_OF(all); other++)
        if (other != best)
            array_free(&other->first_ops);
    return marks;
}
