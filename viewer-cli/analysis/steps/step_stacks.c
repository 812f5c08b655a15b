#include "viewer-cli/analysis/steps/step_stacks.h"

#include "viewer-cli/model/frames.h"
#include "viewer-cli/model/median.h"

/* Choices. An outer loop holds the steps, and the inner one their layers, if it has this many
 * rounds and each is this short. Otherwise it holds epochs. */
#define LONGEST_STEP_NS SECOND_NS
enum {
    FEWEST_OUTER_STEPS = 8,
    TRIED_LOOPS = 8, /* bounds the cost */
};

/* Launches in a row with one stack. */
struct visit {
    uint32_t frame, first_op;
    uint32_t shared_depth; /* of its stack and the last visit's */
    uint32_t ops;
};

struct loop {
    uint32_t count;                  /* of visits to each of its stacks */
    int64_t weight;                  /* the visits to them all */
    uint32_t marker;                 /* the frame that is visited first */
    int64_t typical_ops, typical_ns; /* of a round */
    uint32_t depth;                  /* of the frames that stay the same throughout a round */
    bool is_in_model;
};

struct finder {
    const struct trace *trace;
    ARRAY(struct visit) visits;
    uint32_t *counts, *depths, *under_model, *under_forward; /* by frame */
    int64_t ops;
    uint32_t last_op;
};

static uint32_t ancestor_at(const struct finder *finder, uint32_t frame, uint32_t depth)
{
    while (frame != NONE && finder->depths[frame] > depth)
        frame = finder->trace->frames.items[frame].parent;
    return frame;
}

static uint32_t shared_depth(const struct finder *finder, uint32_t a, uint32_t b)
{
    const struct trace_frame *frames = finder->trace->frames.items;
    while (a != b && a != NONE && b != NONE) {
        if (finder->depths[a] > finder->depths[b])
            a = frames[a].parent;
        else
            b = frames[b].parent;
    }
    return a == b && a != NONE ? finder->depths[a] : 0;
}

static void find_visits(struct finder *finder, const struct model *model, const bool *scope)
{
    const struct trace *trace = finder->trace;
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t frame = trace_call_info_of(trace, call)->frame;
        for (uint32_t op = model->calls[call].first_op; op != NONE;
             op = model->ops[op].next_of_call) {
            bool is_new = !finder->visits.count || array_last(&finder->visits)->frame != frame;
            if (!scope[op])
                continue;
            if (is_new && frame != NONE && trace_op_config_of(trace, op)->kind == OP_KERNEL) {
                uint32_t depth =
                    finder->visits.count
                        ? shared_depth(finder, array_last(&finder->visits)->frame, frame)
                        : 0;
                array_push(&finder->visits,
                           (struct visit){.frame = frame, .first_op = op, .shared_depth = depth});
                finder->counts[frame]++;
            }
            if (finder->visits.count)
                array_last(&finder->visits)->ops++;
            finder->ops++;
            finder->last_op = op > finder->last_op ? op : finder->last_op;
        }
    }
}

/* A model that is compiled in pieces begins and ends with one of them, all from one place. */
static bool runs_over_pieces(const struct finder *finder, const struct loop *loop, uint32_t model,
                             uint32_t last_frame)
{
    uint32_t caller = ancestor_at(finder, loop->marker, loop->depth);
    const struct visit *first = finder->visits.items;
    while (first < array_last(&finder->visits) && finder->under_model[first->frame] != model)
        first++;
    return first->frame == last_frame && caller != NONE &&
           frame_roles(&finder->trace->frames.items[caller], FRAME_COMPILED_PIECE);
}

/* A loop in a model's code runs over its layers. But the calls of a model from one line look so
 * too, and then the model's last launch is part of each round. */
static bool runs_over_layers(const struct finder *finder, const struct loop *loop)
{
    uint32_t owner = ancestor_at(finder, loop->marker, loop->depth + 1);
    uint32_t model = finder->under_model[owner];
    if (model == NONE)
        return false;
    size_t last = finder->visits.count;
    while (--last && finder->under_model[finder->visits.items[last].frame] != model)
        continue;
    return 2 * finder->counts[finder->visits.items[last].frame] < loop->count ||
           2 * last < finder->visits.count ||
           runs_over_pieces(finder, loop, model, finder->visits.items[last].frame);
}

static void measure_loop(const struct finder *finder, struct loop *loop)
{
    struct median ops = {0};
    struct median lengths = {0};
    struct median depths = {0};
    const struct visit *start = NULL;
    int64_t round_ops = 0;
    uint32_t depth = UINT32_MAX;
    array_each (visit, &finder->visits) {
        depth = visit->shared_depth < depth ? visit->shared_depth : depth;
        if (visit->frame == loop->marker && start) {
            median_add(&ops, round_ops);
            median_add(&depths, depth);
            median_add(&lengths, finder->trace->ops.items[visit->first_op].start_ns -
                                     finder->trace->ops.items[start->first_op].start_ns);
        }
        if (visit->frame == loop->marker) {
            start = visit;
            round_ops = 0;
            depth = UINT32_MAX;
        }
        round_ops += visit->ops;
    }
    loop->typical_ops = median_of(&ops, 0);
    loop->typical_ns = median_of(&lengths, 0);
    loop->depth = (uint32_t)median_of(&depths, 0);
    loop->is_in_model = runs_over_layers(finder, loop);
}

static int compare_weights(const void *left, const void *right)
{
    const struct loop *a = left;
    const struct loop *b = right;
    return a->weight != b->weight ? compare64(b->weight, a->weight) : compare64(a->count, b->count);
}

typedef ARRAY(struct loop) loop_list;

static loop_list find_loops(const struct finder *finder)
{
    loop_list loops = {0};
    struct map by_count = {0};
    array_each (visit, &finder->visits) {
        uint32_t count = finder->counts[visit->frame];
        if (count < FEWEST_STEPS)
            continue;
        uint32_t index = map_number(&by_count, count);
        if (index == loops.count || !loops.items)
            array_push(&loops, (struct loop){.count = count, .weight = 0, .marker = visit->frame});
        loops.items[index].weight++;
    }
    map_free(&by_count);
    array_sort(&loops, compare_weights);
    return loops;
}

/* In training, a step is what has one backward pass. Returns 0 if there are too few. */
static uint32_t backward_passes(const struct finder *finder)
{
    uint32_t *under_backward = frames_under(finder->trace, FRAME_BACKWARD);
    uint32_t fewest = 0;
    for (uint32_t frame = 0; frame < finder->trace->frames.count; frame++)
        if (under_backward[frame] != NONE && finder->counts[frame] >= FEWEST_STEPS &&
            (!fewest || finder->counts[frame] < fewest))
            fewest = finder->counts[frame];
    free(under_backward);
    return fewest;
}

static bool is_step_rather_than(const struct loop *loop, const struct loop *other)
{
    const struct loop *outer = loop->count < other->count ? loop : other;
    const struct loop *inner = outer == loop ? other : loop;
    if (2 * inner->count < 3 * outer->count)
        return false;
    bool outer_is_step =
        (outer->count >= FEWEST_OUTER_STEPS && outer->typical_ns < LONGEST_STEP_NS) ||
        inner->typical_ops < STEP_FEWEST_OPS;
    return outer_is_step == (outer == loop);
}

static const struct loop *choose(const struct finder *finder, loop_list *loops)
{
    uint32_t passes = backward_passes(finder);
    const struct loop *best = NULL;
    array_each (loop, loops) {
        if (passes ? loop->count != passes : loop - loops->items >= TRIED_LOOPS)
            continue;
        measure_loop(finder, loop);
        bool is_step =
            passes || (!loop->is_in_model && 2 * loop->typical_ops * loop->count >= finder->ops);
        if (is_step && (!best || is_step_rather_than(loop, best)))
            best = loop;
    }
    return best;
}

/* The outermost loop inside the model's forward pass. `step` may be NULL. */
static const struct loop *find_layers(const struct finder *finder, const loop_list *loops,
                                      const struct loop *step)
{
    const struct loop *layers = NULL;
    for (const struct loop *loop = loops->items;
         loop && loop < loops->items + loops->count && loop < loops->items + TRIED_LOOPS; loop++) {
        bool fits = step ? loop->count >= 2 * step->count && loop->count % step->count == 0
                         : loop->is_in_model;
        if (fits && finder->under_forward[loop->marker] != NONE &&
            (!layers || (loop->count < layers->count && layers->count % loop->count == 0)))
            layers = loop;
    }
    return layers;
}

static struct step_marks marks_of(const struct finder *finder, const loop_list *loops,
                                  const struct loop *step)
{
    struct step_marks marks = step_marks_none();
    const struct loop *layers = find_layers(finder, loops, step);
    marks.layers = layers ? layers->count / (step ? step->count : 1) : 0;
    uint32_t last_visit = 0;
    array_each (visit, &finder->visits) {
        bool starts =
            step ? visit->frame == step->marker : marks.layers && visit == finder->visits.items;
        if (starts && (!marks.first_ops.count || visit->first_op > *array_last(&marks.first_ops)))
            array_push(&marks.first_ops, visit->first_op);
        marks.covered += marks.first_ops.count ? visit->ops : 0;
        last_visit = !step || 2 * finder->counts[visit->frame] >= step->count
                         ? (uint32_t)(visit - finder->visits.items)
                         : last_visit;
    }
    /* What follows the loop is no part of its last step. */
    marks.last_op = last_visit + 1 < finder->visits.count
                        ? finder->visits.items[last_visit + 1].first_op - 1
                        : finder->last_op;
    if (marks.first_ops.count &&
        (marks.last_op < *array_last(&marks.first_ops) || marks.last_op > finder->last_op))
        marks.last_op = finder->last_op;
    if (!step && layers)
        marks.covered = layers->typical_ops * layers->count;
    marks.loop =
        step ? frames_own(finder->trace, ancestor_at(finder, step->marker, step->depth + 1)) : NONE;
    return marks;
}

/* Operators alone repeat within a step as they do between steps. */
static bool has_own_frame(const struct trace *trace)
{
    array_each (frame, &trace->frames)
        if (frame->is_own)
            return true;
    return false;
}

struct step_marks step_stacks_find(const struct model *model, const bool *scope)
{
    const struct trace *trace = model->trace;
    if (!has_own_frame(trace))
        return step_marks_none();
    struct finder finder = {.trace = trace,
                            .counts = memory_zeroed(trace->frames.count, sizeof *finder.counts),
                            .depths = memory_zeroed(trace->frames.count, sizeof *finder.depths),
                            .under_model = frames_under(trace, FRAME_FORWARD | FRAME_OPTIMIZER),
                            .under_forward = frames_under(trace, FRAME_FORWARD)};
    for (size_t frame = 0; frame < trace->frames.count; frame++) {
        uint32_t parent = trace->frames.items[frame].parent;
        finder.depths[frame] = parent == NONE ? 1 : finder.depths[parent] + 1;
    }
    find_visits(&finder, model, scope);
    loop_list loops = find_loops(&finder);
    struct step_marks marks = marks_of(&finder, &loops, choose(&finder, &loops));
    array_free(&loops);
    array_free(&finder.visits);
    free(finder.counts);
    free(finder.depths);
    free(finder.under_model);
    free(finder.under_forward);
    return marks;
}
