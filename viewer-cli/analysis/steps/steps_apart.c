#include "viewer-cli/analysis/steps/steps_apart.h"

#include "viewer-cli/analysis/waits/parts.h"

static const enum frame_role roles_of_kinds[APART_KIND_COUNT] = {
    [APART_EVALUATION] = FRAME_FORWARD,
    [APART_CHECKPOINT] = FRAME_CHECKPOINT,
    [APART_COMPILATION] = FRAME_COMPILER,
};

struct sorting {
    struct apart_sorter *sorter;
    const struct model *model;
    struct step *step;
};

/* The last kind that fits counts, since a model is also run to compile it. */
static void add_time(const struct sorting *sorting, uint32_t frame, int64_t ns, bool may_evaluate)
{
    struct apart_sorter *sorter = sorting->sorter;
    for (size_t kind = APART_KIND_COUNT; frame != NONE && kind-- > !may_evaluate;) {
        if (sorter->under[kind][frame] == NONE)
            continue;
        sorting->step->rare_ns[kind] += ns;
        sorter->frames[kind] = frames_own(sorting->model->trace, sorter->under[kind][frame]);
        return;
    }
}

static void add_sampled_time(void *context, struct host_time time)
{
    if (time.sample)
        add_time(context, time.sample->frame, time.idle_ns, false);
}

static void add_piece(void *context, struct idle_piece piece)
{
    const struct sorting *sorting = context;
    if (cause_is_host_work(piece.cause) && piece.call != NONE)
        parts_visit_piece(sorting->model, piece, add_sampled_time, context);
}

static bool *find_usual_frames(const struct step_marks *marks, const struct trace *trace,
                               const bool *scope)
{
    bool *is_usual = memory_zeroed(trace->frames.count, sizeof *is_usual);
    size_t *last = memory_zeroed(trace->frames.count, sizeof *last);
    size_t *counts = memory_zeroed(trace->frames.count, sizeof *counts);
    size_t step = 1;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t frame = scope[op] ? trace_place_of(trace, op).frame : NONE;
        step += op ==
                (step < marks->first_ops.count ? marks->first_ops.items[step] : marks->last_op + 1);
        /* A rare branch inside the usual call of a model is no evaluation, so its callers count
         * too. */
        for (; frame != NONE && last[frame] != step; frame = trace->frames.items[frame].parent) {
            last[frame] = step;
            is_usual[frame] = 2 * ++counts[frame] > marks->first_ops.count;
        }
    }
    free(counts);
    free(last);
    return is_usual;
}

/* A rare call of a model is an evaluation only in a program that trains without rollouts, and only
 * if no backward pass comes before the next usual call. All the others become usual. */
static void keep_evaluations(struct apart_sorter *sorter, const struct trace *trace,
                             const bool *scope, bool has_rollouts)
{
    const uint32_t *under_forward = sorter->under[APART_EVALUATION];
    uint32_t *under_backward = frames_under(trace, FRAME_BACKWARD);
    bool *is_trained = memory_zeroed(trace->frames.count, sizeof *is_trained);
    ARRAY(uint32_t) rare_calls = {0};
    bool trains = false;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t frame = scope[op] ? trace_place_of(trace, op).frame : NONE;
        uint32_t call = frame == NONE ? NONE : under_forward[frame];
        if (frame != NONE && under_backward[frame] != NONE) {
            trains = true;
            while (rare_calls.count)
                is_trained[rare_calls.items[--rare_calls.count]] = true;
        } else if (call != NONE && sorter->is_usual[call]) {
            rare_calls.count = 0;
        } else if (call != NONE) {
            array_push(&rare_calls, call);
        }
    }
    for (uint32_t frame = 0; frame < trace->frames.count; frame++)
        sorter->is_usual[frame] |=
            under_forward[frame] == frame && (!trains || has_rollouts || is_trained[frame]);
    array_free(&rare_calls);
    free(is_trained);
    free(under_backward);
}

struct apart_sorter apart_sorter_start(const struct step_marks *marks, const struct trace *trace,
                                       const bool *scope)
{
    struct apart_sorter sorter = {0};
    if (!trace->frames.count || marks->first_ops.count < FEWEST_STEPS)
        return sorter;
    sorter.is_usual = find_usual_frames(marks, trace, scope);
    for (enum apart_kind kind = 0; kind < APART_KIND_COUNT; kind++)
        sorter.under[kind] = frames_under(trace, roles_of_kinds[kind]);
    keep_evaluations(&sorter, trace, scope, marks->has_rollouts);
    return sorter;
}

void apart_sorter_add(struct apart_sorter *sorter, const struct model *model, uint32_t op,
                      int64_t busy_until_ns, struct step *step)
{
    if (!sorter->is_usual)
        return;
    struct sorting sorting = {.sorter = sorter, .model = model, .step = step};
    const struct trace_op *row = &model->trace->ops.items[op];
    uint32_t frame = trace_place_of(model->trace, op).frame;
    /* A graph that was captured while compiling keeps that stack in all its launches. */
    if (frame != NONE && row->call != NONE && sorter->under[APART_COMPILATION][frame] != NONE)
        frame = trace_call_info_of(model->trace, row->call)->frame;
    uint32_t forward = frame == NONE ? NONE : sorter->under[APART_EVALUATION][frame];
    if (forward != NONE ? !sorter->is_usual[forward] : frame != NONE && !sorter->is_usual[frame])
        add_time(&sorting, frame, max64(0, row->end_ns - busy_until_ns), true);
    else if (row->start_ns - busy_until_ns >= HOST_WORK_NS)
        idle_visit(model,
                   &(struct idle_stretch){
                       .start_ns = busy_until_ns, .end_ns = row->start_ns, .ended_by = op},
                   add_piece, &sorting);
}

void apart_sorter_free(struct apart_sorter *sorter)
{
    for (enum apart_kind kind = 0; kind < APART_KIND_COUNT; kind++)
        free(sorter->under[kind]);
    free(sorter->is_usual);
}

/* What most steps have is their own. */
static void conclude(struct steps *steps, enum apart_kind kind)
{
    struct apart *apart = &steps->apart[kind];
    size_t count = 0;
    array_each (step, &steps->all)
        count += step->rare_ns[kind] > 0;
    apart->is_usual = 2 * count > steps->all.count;
    for (size_t i = 0; !apart->is_usual && i < steps->all.count; i++) {
        struct step *step = &steps->all.items[i];
        int64_t ns = min64(step->rare_ns[kind], step_own_ns(step));
        if (ns <= 0)
            continue;
        size_t spacing = i + 1 - apart->last_step;
        apart->spacing = !apart->count || spacing == apart->spacing ? spacing : 0;
        apart->last_step = i + 1;
        apart->count++;
        apart->time_ns += ns;
        step->apart_ns += ns;
    }
    apart->spacing =
        apart->count > 1 && apart->spacing >= FEWEST_STEPS && steps->all.count % apart->spacing == 0
            ? apart->spacing
            : 0;
}

void apart_sorter_conclude(const struct apart_sorter *sorter, struct steps *steps)
{
    for (enum apart_kind kind = 0; kind < APART_KIND_COUNT; kind++) {
        conclude(steps, kind);
        steps->apart[kind].frame = sorter->frames[kind];
    }
}
