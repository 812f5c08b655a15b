#include "viewer-cli/analysis/steps/step_choice.h"

#include "viewer-cli/analysis/steps/range_names.h"
#include "viewer-cli/analysis/steps/step_checks.h"
#include "viewer-cli/analysis/steps/step_launches.h"
#include "viewer-cli/analysis/steps/step_layers.h"
#include "viewer-cli/analysis/steps/step_nesting.h"
#include "viewer-cli/analysis/steps/step_ranges.h"
#include "viewer-cli/analysis/steps/step_requests.h"
#include "viewer-cli/analysis/steps/step_stacks.h"
#include "viewer-cli/model/frames.h"

/* Returns a new array. A compiler launches each kernel that it tries many times. */
static bool *without_compilation(const struct trace *trace, const bool *scope)
{
    bool *kept = memory_copy(scope, trace->ops.count, sizeof *scope);
    enum range_meaning *meanings = range_meanings(trace);
    uint32_t op = 0;
    array_each (range, &trace->ranges) {
        if (meanings[range - trace->ranges.items] != RANGE_COMPILATION)
            continue;
        uint32_t process = trace->threads.items[range->thread].process;
        for (; op < trace->ops.count && trace->ops.items[op].start_ns < range->end_ns; op++)
            kept[op] &= trace->ops.items[op].start_ns < range->start_ns ||
                        trace_stream_of(trace, op)->process != process;
    }
    free(meanings);
    return kept;
}

static uint32_t busiest_stream(const struct trace *trace, const bool *scope, int64_t *ops)
{
    int64_t *counts = memory_zeroed(trace->streams.count, sizeof *counts);
    uint32_t busiest = 0;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t stream = trace_placement_of(trace, op)->stream;
        counts[stream] += scope[op];
        busiest = counts[stream] > counts[busiest] ? stream : busiest;
    }
    *ops = counts[busiest];
    free(counts);
    return busiest;
}

/* Whether the stacks show that the ranges mark layers, micro-steps or epochs. */
static bool overrules(const struct step_marks *stacks, const struct step_marks *ranges)
{
    size_t count = stacks->first_ops.count;
    if (count && 2 * ranges->first_ops.count >= 3 * count)
        return stacks->micro_steps || (!ranges->is_sure && (stacks->is_sure || stacks->layers));
    return 2 * count >= 3 * ranges->first_ops.count && stacks->is_sure && !ranges->is_sure;
}

/* Native stacks do not tell layers from steps, and miss a loop that has only one line. So launches
 * that repeat at another pace come first, unless they only show epochs. At the same pace, stacks
 * also find the steps beyond an interruption; but a rule from launches holds for other loops too.
 */
static bool trusts_native_stacks(const struct trace *trace, const bool *scope,
                                 const struct step_marks *stacks, const struct step_marks *launches,
                                 bool is_whole_run)
{
    size_t rounds = stacks->first_ops.count;
    size_t repeats = launches->first_ops.count;
    if (!rounds || 2 * rounds < 3 * repeats)
        return is_whole_run && rounds >= repeats;
    return rounds >= MOST_INNER_ROUNDS * repeats || stacks->has_branch ||
           step_nesting_reads_back(trace, scope, stacks);
}

static bool has_name(const struct trace_frame *frame)
{
    return frame->line || *frame->function;
}

/* The steps must hold at least half as many operations as the busiest stream does. */
static struct step_marks choose(const struct model *model, const bool *scope, bool is_whole_run)
{
    const struct trace *trace = model->trace;
    int64_t ops = 0;
    uint32_t busiest = busiest_stream(trace, scope, &ops);
    bool is_python = frames_have_python(trace);
    bool may_tune =
        is_python || trace->processes.items[trace->streams.items[busiest].process].is_imported;
    struct step_marks ranges = step_ranges_find(model, scope, FEWEST_STEPS);
    struct step_marks stacks = step_stacks_find(model, scope, is_whole_run);
    struct step_marks launches =
        stacks.rules_out_launches
            ? step_marks_none()
            : step_launches_find(model, scope, busiest, is_python, is_whole_run);
    bool stacks_lead =
        is_python || trusts_native_stacks(trace, scope, &stacks, &launches, is_whole_run);
    struct step_marks *all[] = {&ranges, stacks_lead ? &stacks : &launches,
                                stacks_lead ? &launches : &stacks};
    if (2 * stacks.covered >= ops && overrules(&stacks, &ranges))
        ranges.first_ops.count = 0;
    struct step_marks marks = step_marks_none();
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (!marks.sign && all[i]->first_ops.count && 2 * all[i]->covered >= ops &&
            (all[i]->is_sure || step_marks_look_like_steps(model, scope, all[i], may_tune)))
            marks = *all[i];
        else
            array_free(&all[i]->first_ops);
    }
    if (marks.loop != NONE && !has_name(&trace->frames.items[marks.loop]))
        marks.loop = NONE;
    if (marks.first_ops.count == 1 && !marks.layers && !marks.micro_steps)
        marks.layers = stacks.layers ? stacks.layers
                                     : step_layers_by_names(trace, scope, marks.first_ops.items[0],
                                                            marks.last_op);
    return marks;
}

struct step_marks step_marks_choose(const struct model *model, const bool *scope, bool is_whole_run)
{
    struct step_marks marks = step_requests_find(model, scope);
    if (marks.first_ops.count >= FEWEST_STEPS)
        return marks;
    array_free(&marks.first_ops);
    bool *kept = without_compilation(model->trace, scope);
    marks = choose(model, kept, is_whole_run);
    free(kept);
    return marks;
}
