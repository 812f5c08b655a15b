#include "viewer-cli/analysis/steps_apart.h"

#include "viewer-cli/analysis/parts.h"
#include "viewer-cli/analysis/step_marks.h"

static const struct frame_pattern kind_frames[APART_KIND_COUNT][5] = {
    [APART_EVALUATION] = {FORWARD_FRAMES},
    [APART_CHECKPOINT] = {{"torch/serialization.py", "save"},
                          {"safetensors/*", "save*"},
                          {"*lightning*", "save_checkpoint"},
                          {"orbax/*"}},
    [APART_COMPILATION] = {{"torch/_dynamo/convert_frame.py", "_compile"},
                           {"jax/_src/pjit.py", "cache_miss"},
                           {"triton/compiler/*"}},
};

struct sorter {
    const struct model *model;
    struct steps *steps;
    uint32_t *under[APART_KIND_COUNT];     /* by frame */
    bool *is_usual;                        /* by frame: most steps launch from it */
    int64_t (*times_ns)[APART_KIND_COUNT]; /* by step */
    size_t step;
};

/* The last kind that fits counts, since a model is also run to compile it. */
static void add_time(struct sorter *sorter, uint32_t frame, int64_t ns, bool may_evaluate)
{
    for (size_t kind = APART_KIND_COUNT; frame != NONE && kind-- > !may_evaluate;) {
        if (sorter->under[kind][frame] == NONE)
            continue;
        sorter->times_ns[sorter->step][kind] += ns;
        sorter->steps->apart[kind].frame =
            frames_own(sorter->model->trace, sorter->under[kind][frame]);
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
    const struct sorter *sorter = context;
    if (piece.cause == CAUSE_HOST_BUSY && piece.call != NONE)
        parts_visit_piece(sorter->model, piece, add_sampled_time, context);
}

static size_t step_at(const struct steps *steps, int64_t ns)
{
    return FIRST_NOT(i, steps->all.count, steps->all.items[i].end_ns < ns);
}

static bool *find_usual_frames(const struct steps *steps, const struct trace *trace,
                               const bool *scope)
{
    bool *is_usual = memory_zeroed(trace->frames.count, sizeof *is_usual);
    size_t *last = memory_zeroed(trace->frames.count, sizeof *last);
    size_t *counts = memory_zeroed(trace->frames.count, sizeof *counts);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t frame = scope[op] ? trace_place_of(trace, op).frame : NONE;
        size_t step = step_at(steps, trace->ops.items[op].start_ns + 1) + 1;
        /* A rare branch inside the usual call of a model is no evaluation, so its callers count
         * too. */
        for (; frame != NONE && last[frame] != step; frame = trace->frames.items[frame].parent) {
            last[frame] = step;
            is_usual[frame] = 2 * ++counts[frame] > steps->all.count;
        }
    }
    free(counts);
    free(last);
    return is_usual;
}

static void add_op(struct sorter *sorter, uint32_t op, int64_t busy_until_ns)
{
    const struct trace *trace = sorter->model->trace;
    const struct trace_op *row = &trace->ops.items[op];
    uint32_t frame = trace_place_of(trace, op).frame;
    uint32_t model = frame == NONE ? NONE : sorter->under[APART_EVALUATION][frame];
    bool is_rare =
        model != NONE ? !sorter->is_usual[model] : frame != NONE && !sorter->is_usual[frame];
    sorter->step = step_at(sorter->steps, row->start_ns);
    if (sorter->step == sorter->steps->all.count ||
        row->start_ns <= sorter->steps->all.items->start_ns)
        return;
    if (is_rare)
        add_time(sorter, frame, max64(0, row->end_ns - busy_until_ns), true);
    else if (row->start_ns - busy_until_ns >= HOST_WORK_NS)
        idle_visit(sorter->model,
                   &(struct idle_stretch){busy_until_ns, row->start_ns, .ended_by = op}, add_piece,
                   sorter);
}

/* What most steps have is their own. */
static void conclude(struct sorter *sorter, enum apart_kind kind)
{
    struct steps *steps = sorter->steps;
    struct apart *apart = &steps->apart[kind];
    size_t count = 0;
    for (size_t i = 0; i < steps->all.count; i++)
        count += sorter->times_ns[i][kind] > 0;
    for (size_t i = 0; 2 * count <= steps->all.count && i < steps->all.count; i++) {
        struct step *step = &steps->all.items[i];
        int64_t ns = min64(sorter->times_ns[i][kind], step_own_ns(step));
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

void steps_set_apart(struct steps *steps, const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    if (!trace->frames.count || steps->all.count < FEWEST_STEPS)
        return;
    struct sorter sorter = {model, steps, .is_usual = find_usual_frames(steps, trace, scope),
                            .times_ns = memory_zeroed(steps->all.count, sizeof *sorter.times_ns)};
    for (enum apart_kind kind = 0; kind < APART_KIND_COUNT; kind++)
        sorter.under[kind] = frames_under(trace, kind_frames[kind]);
    int64_t busy_until_ns = NEVER_NS;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (scope[op] && busy_until_ns != NEVER_NS)
            add_op(&sorter, op, busy_until_ns);
        busy_until_ns =
            scope[op] ? max64(busy_until_ns, trace->ops.items[op].end_ns) : busy_until_ns;
    }
    for (enum apart_kind kind = 0; kind < APART_KIND_COUNT; kind++) {
        conclude(&sorter, kind);
        free(sorter.under[kind]);
    }
    free(sorter.times_ns);
    free(sorter.is_usual);
}
