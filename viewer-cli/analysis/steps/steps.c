#include "viewer-cli/analysis/steps/steps.h"

#include "viewer-cli/analysis/steps/step_choice.h"
#include "viewer-cli/analysis/steps/steps_apart.h"
#include "viewer-cli/model/median.h"

/* A choice: how much slower than the later ones a step of the warm-up is. */
#define SLOWER 1.5

void step_add_op(struct step *step, const struct model *model, uint32_t op, int64_t *busy_until_ns)
{
    const struct trace_op *row = &model->trace->ops.items[op];
    step->ops++;
    step->busy_ns += max64(0, row->end_ns - max64(row->start_ns, *busy_until_ns));
    step->end_ns = *busy_until_ns = max64(*busy_until_ns, row->end_ns);
    step->has_first_launch |= row->call != NONE && model->calls[row->call].is_first_launch;
}

void steps_measure(struct steps *steps, const struct model *model, const bool *scope,
                   const struct step_marks *candidate)
{
    const struct trace *trace = model->trace;
    int64_t busy_until_ns = NEVER_NS;
    size_t next = 0;
    for (uint32_t op = candidate->first_ops.items[0]; op <= candidate->last_op; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        if (next < candidate->first_ops.count && op == candidate->first_ops.items[next]) {
            int64_t carried_ns = max64(0, busy_until_ns - row->start_ns);
            if (next++) {
                array_last(&steps->all)->end_ns = row->start_ns;
                array_last(&steps->all)->busy_ns -= carried_ns;
            }
            array_push(&steps->all, (struct step){row->start_ns, .busy_ns = carried_ns});
        }
        if (!scope[op])
            continue;
        step_add_op(array_last(&steps->all), model, op, &busy_until_ns);
    }
}

/* What comes before the first wait for work is only the set-up, unless it reaches the line at which
 * the next request starts. */
static bool is_set_up(const struct trace *trace, const bool *scope, uint32_t next_request)
{
    uint32_t site = trace_place_of(trace, next_request).site;
    for (uint32_t op = 0; op < next_request; op++)
        if (scope[op] && trace_place_of(trace, op).site == site)
            return false;
    return true;
}

/* Requests that overlap count as one. */
static void find_requests(struct steps *steps, const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    const struct trace_overhead *pauses = model->no_work.items;
    int64_t busy_until_ns = NEVER_NS;
    size_t last_pause = SIZE_MAX;
    bool has_waited = false;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        uint32_t process = trace_stream_of(trace, op)->process;
        size_t next = FIRST_NOT(i, model->no_work.count,
                                pauses[i].process < process || (pauses[i].process == process &&
                                                                pauses[i].end_ns <= row->start_ns));
        if (!scope[op])
            continue;
        if (!steps->all.count || (next != last_pause && row->start_ns > busy_until_ns)) {
            bool was_woken = next && pauses[next - 1].process == process &&
                             pauses[next - 1].end_ns > busy_until_ns;
            if (was_woken && !has_waited && steps->all.count == 1 && is_set_up(trace, scope, op))
                steps->all.count = 0;
            has_waited |= was_woken;
            if (was_woken && steps->all.count)
                array_last(&steps->all)->end_ns = max64(busy_until_ns, pauses[next - 1].start_ns);
            array_push(&steps->all,
                       (struct step){was_woken ? pauses[next - 1].end_ns : row->start_ns});
        }
        last_pause = next;
        step_add_op(array_last(&steps->all), model, op, &busy_until_ns);
    }
    steps->are_requests = steps->all.count >= FEWEST_STEPS;
    if (!steps->are_requests)
        array_free(&steps->all);
}

static void find_repeats(struct steps *steps, const struct model *model, const bool *scope)
{
    struct step_marks marks = step_marks_choose(model, scope);
    if (!marks.first_ops.count)
        return;
    steps->range_name = marks.range == NONE ? NONE : model->trace->ranges.items[marks.range].name;
    steps->layers = marks.layers;
    steps->loop = marks.loop;
    steps_measure(steps, model, scope, &marks);
    array_free(&marks.first_ops);
    steps_set_apart(steps, model, scope);
}

/* The last step has no next one to end it, so it is left out where there are others. */
static void summarize(struct steps *steps, size_t first)
{
    struct median lengths = {0};
    steps->shortest_ns = INT64_MAX;
    steps->longest_ns = 0;
    for (size_t i = first; i == first || i + 1 < steps->all.count; i++) {
        int64_t length_ns = step_own_ns(&steps->all.items[i]);
        median_add(&lengths, length_ns);
        steps->shortest_ns = min64(steps->shortest_ns, length_ns);
        steps->longest_ns = max64(steps->longest_ns, length_ns);
    }
    steps->median_ns = median_of(&lengths, 0);
}

/* Against the summary of the later steps. One that launches a kernel for the first time need only
 * be slower than most. */
static bool warms_up(const struct steps *steps, size_t index)
{
    const struct step *step = &steps->all.items[index];
    int64_t usual_ns = step->has_first_launch ? steps->median_ns : steps->longest_ns;
    return index + 1 == steps->apart[APART_COMPILATION].last_step ||
           step_own_ns(step) > max64((int64_t)(SLOWER * (double)usual_ns), usual_ns + HOST_WORK_NS);
}

void steps_conclude(struct steps *steps, int64_t steady_from_ns)
{
    if (!steps->all.count)
        return;
    size_t early = steps->all.count / 3;
    summarize(steps, early);
    for (size_t i = 0; i + 1 < steps->all.count; i++)
        if (steps->all.items[i].start_ns < steady_from_ns || (i < early && warms_up(steps, i)))
            steps->warm_up = i + 1;
    summarize(steps, steps->warm_up);
    steps->last_ns =
        max64(steps->omitted ? steps->last_ns : NEVER_NS, array_last(&steps->all)->end_ns);
}

void steps_find(struct steps *steps, const struct model *model, const bool *scope,
                int64_t steady_from_ns)
{
    *steps = NO_STEPS;
    if (model->no_work.count)
        find_requests(steps, model, scope);
    if (!steps->all.count)
        find_repeats(steps, model, scope);
    steps_conclude(steps, steady_from_ns);
}

void steps_free(struct steps *steps)
{
    array_free(&steps->all);
}
