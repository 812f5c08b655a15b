#include "viewer-cli/analysis/steps/step_stacks.h"

#include "viewer-cli/analysis/steps/step_branches.h"
#include "viewer-cli/analysis/steps/step_layers.h"
#include "viewer-cli/analysis/steps/step_nesting.h"
#include "viewer-cli/analysis/steps/step_rollouts.h"
#include "viewer-cli/analysis/steps/step_training.h"
#include "viewer-cli/analysis/steps/step_twins.h"
#include "viewer-cli/model/frames.h"
#include "viewer-cli/model/median.h"

#include <string.h>

/* Choices. An outer loop holds the steps, and the inner one their layers, if it has this many
 * rounds, each is this short, and each has few inner rounds. Otherwise it holds epochs. */
#define LONGEST_STEP_NS SECOND_NS
enum {
    FEWEST_OUTER_STEPS = 8,
    TRIED_LOOPS = 8, /* bounds the cost */
};

struct loop {
    uint32_t count;                  /* of visits to each of its stacks */
    int64_t weight;                  /* the visits to them all */
    uint32_t marker;                 /* the frame that is visited first */
    int64_t typical_ops, typical_ns; /* of a round */
    uint32_t depth;                  /* of the frames that stay the same throughout a round */
    bool is_in_model, has_branch;
};

struct finder {
    const struct model *model;
    const struct trace *trace;
    const bool *scope;
    bool is_whole_run;
    visit_list visits;
    uint32_t *shared_depths;                 /* by visit: of its stack and the last visit's */
    uint32_t *counts, *depths, *under_model; /* by frame */
    struct training training;
    int64_t ops, ops_in_model;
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

static void find_visits(struct finder *finder)
{
    finder->visits = step_visits_find(finder->model, finder->scope);
    const struct visit *visits = finder->visits.items;
    finder->shared_depths = memory_zeroed(finder->visits.count, sizeof *finder->shared_depths);
    for (size_t at = 0; at < finder->visits.count; at++) {
        finder->shared_depths[at] =
            at ? shared_depth(finder, visits[at - 1].frame, visits[at].frame) : 0;
        finder->counts[visits[at].frame]++;
        finder->ops += visits[at].ops;
        finder->ops_in_model += finder->under_model[visits[at].frame] == NONE ? 0 : visits[at].ops;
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
        uint32_t shared = finder->shared_depths[visit - finder->visits.items];
        depth = shared < depth ? shared : depth;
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

/* What follows the loop is no part of its last step. That ends with the last visit to a stack which
 * the earlier steps have often. */
static void find_end(const struct finder *finder, const struct visit *first,
                     const struct visit *last, struct step_marks *marks)
{
    bool *is_in_loop = memory_zeroed(finder->trace->frames.count, sizeof *is_in_loop);
    const struct visit *end = last;
    for (const struct visit *visit = first; visit <= array_last(&finder->visits); visit++) {
        is_in_loop[visit->frame] |= visit < last || first == last;
        if (is_in_loop[visit->frame] &&
            2 * max64(marks->micro_steps, 1) * finder->counts[visit->frame] >=
                finder->counts[last->frame])
            end = visit > end ? visit : end;
    }
    for (const struct visit *visit = first; visit <= end; visit++) {
        marks->covered += visit->ops;
        marks->last_op = visit->last_op > marks->last_op ? visit->last_op : marks->last_op;
    }
    free(is_in_loop);
}

/* A round begins at each visit to a marker. In training, the rounds up to an update of the weights
 * are the micro-steps of one step. `is_marker` is by frame. */
static struct step_marks mark_rounds(const struct finder *finder, const bool *is_marker,
                                     bool are_micro_steps)
{
    struct step_marks marks = step_marks_none();
    const struct visit *first = NULL;
    const struct visit *last = NULL;
    struct median rounds = {0};
    int64_t step_rounds = 0;
    bool is_due = true;
    array_each (visit, &finder->visits) {
        if (is_marker[visit->frame] && is_due && (!last || visit->first_op > last->first_op)) {
            array_push(&marks.first_ops, visit->first_op);
            first = first ? first : visit;
            last = visit;
            step_rounds = 0;
            is_due = !are_micro_steps;
        }
        step_rounds += is_marker[visit->frame];
        if (!is_due && finder->training.ends_step[visit - finder->visits.items]) {
            median_add(&rounds, step_rounds);
            is_due = true;
        }
    }
    int64_t micro_steps = median_of(&rounds, 0);
    marks.micro_steps = micro_steps > 1 ? micro_steps : 0;
    if (last)
        find_end(finder, first, last, &marks);
    return marks;
}

/* A stack at which a twin's rounds begin marks them all, so also a first one that is unlike the
 * rest. Returns whether there is any. */
static bool add_twins(const struct finder *finder, const struct step_marks *marks, bool *is_marker)
{
    struct step_marks twins = step_twins_find(finder->model, finder->scope, marks);
    uint32_t *matches = memory_zeroed(finder->trace->frames.count, sizeof *matches);
    const uint32_t *ops = twins.first_ops.items;
    size_t count = twins.first_ops.count;
    bool has_any = false;
    array_each (visit, &finder->visits) {
        size_t at = FIRST_NOT(i, count, ops[i] < visit->first_op);
        if (at == count || ops[at] != visit->first_op || ++matches[visit->frame] < 2 ||
            2 * max64(marks->micro_steps, 1) * matches[visit->frame] <=
                finder->counts[visit->frame])
            continue;
        has_any = is_marker[visit->frame] = true;
    }
    free(matches);
    array_free(&twins.first_ops);
    return has_any;
}

/* Returns the caller under which `frame` has the `length` innermost frames of `like`, or NONE. */
static uint32_t caller_of_same_lines(const struct trace *trace, uint32_t frame, uint32_t like,
                                     uint32_t length)
{
    for (; length && frame != NONE; length--) {
        const struct trace_frame *own = &trace->frames.items[frame];
        const struct trace_frame *other = &trace->frames.items[like];
        if (own->function != other->function || own->file != other->file ||
            own->line != other->line || own->offset != other->offset)
            return NONE;
        frame = own->parent;
        like = other->parent;
    }
    return frame;
}

/* A line that calls the function of a training step only once or twice makes too few rounds for
 * twins. Returns whether there is any. */
static bool add_rare_callers(const struct finder *finder, const struct loop *loop, bool *is_marker)
{
    const struct trace *trace = finder->trace;
    uint32_t backward = finder->training.backward;
    if (backward == NONE || finder->counts[backward] != loop->count ||
        shared_depth(finder, loop->marker, backward) < loop->depth)
        return false;
    struct map passes = {0}; /* by caller */
    bool has_any = false;
    for (int round = 0; round < 2; round++) {
        uint32_t like = round ? loop->marker : backward;
        for (uint32_t frame = 0; frame < trace->frames.count; frame++) {
            uint32_t count = finder->counts[frame];
            uint32_t caller =
                count && count < FEWEST_STEPS
                    ? caller_of_same_lines(trace, frame, like, finder->depths[like] - loop->depth)
                    : NONE;
            if (caller != NONE && !round)
                map_put(&passes, caller, count);
            else if (caller != NONE && map_get(&passes, caller) == count)
                has_any = is_marker[frame] = true;
        }
    }
    map_free(&passes);
    return has_any;
}

static struct step_marks marks_of(const struct finder *finder, const struct loop *loop,
                                  bool are_micro_steps)
{
    bool *is_marker = memory_zeroed(finder->trace->frames.count, sizeof *is_marker);
    is_marker[loop->marker] = true;
    struct step_marks marks = mark_rounds(finder, is_marker, are_micro_steps);
    bool has_callers = finder->is_whole_run && add_rare_callers(finder, loop, is_marker);
    if (finder->is_whole_run && (add_twins(finder, &marks, is_marker) || has_callers ||
                                 (finder->training.backward == NONE &&
                                  step_twins_add_cousins(finder->trace, finder->scope,
                                                         &finder->visits, &marks, is_marker)))) {
        array_free(&marks.first_ops);
        marks = mark_rounds(finder, is_marker, are_micro_steps);
        marks.has_twins = true;
    }
    uint32_t opener = loop->marker;
    for (uint32_t frame = 0; frame < finder->trace->frames.count; frame++) {
        if (!is_marker[frame] || !finder->is_whole_run || finder->training.backward != NONE)
            continue;
        uint32_t own = step_nesting_rewind(finder->trace, &finder->visits, frame, &marks);
        opener = frame == loop->marker ? own : opener;
    }
    free(is_marker);
    marks.loop = frames_own(finder->trace, ancestor_at(finder, opener, loop->depth + 1));
    return marks;
}

/* In the middle round. */
static int64_t layers_of(const struct finder *finder, const struct loop *loop)
{
    const struct visit *first = NULL;
    uint32_t round = 0;
    array_each (visit, &finder->visits) {
        if (visit->frame != loop->marker)
            continue;
        if (first)
            return step_layers_by_stacks(finder->trace, first, visit);
        first = round++ == loop->count / 2 ? visit : NULL;
    }
    return 0;
}

/* The first stack that is visited as often as the backward call, and once before it. A loop in the
 * set-up may have as many rounds by chance. */
static uint32_t start_of_training(const struct finder *finder)
{
    uint32_t backward = finder->training.backward;
    uint32_t *before = memory_zeroed(finder->trace->frames.count, sizeof *before);
    const struct visit *visit = finder->visits.items;
    for (const struct visit *each = visit; !before[backward]; each++)
        before[each->frame]++;
    while (before[visit->frame] != 1 || finder->counts[visit->frame] != finder->counts[backward])
        visit++;
    free(before);
    return visit->frame;
}

/* Where rare calls of a model take longer than the training, the updates are not the run's steps.
 * A rollout with its updates is one, but an epoch with its evaluation is not. */
static void allow_for_rollouts(const struct finder *finder, const struct loop *loop,
                               struct step_marks *marks)
{
    uint32_t backward = finder->training.backward;
    struct rollouts rollouts = step_rollouts_find(finder->trace, &finder->visits, backward);
    marks->has_rollouts = rollouts.lead && finder->is_whole_run;
    if (rollouts.time_ns > loop->typical_ns * loop->count) {
        marks->first_ops.count = 0;
        marks->layers = marks->micro_steps = 0;
        marks->covered = finder->ops;
        if (marks->has_rollouts && rollouts.first_ops.count >= FEWEST_STEPS)
            array_each (op, &rollouts.first_ops)
                array_push(&marks->first_ops, *op);
        step_marks_sort(marks);
        uint32_t depth = shared_depth(finder, rollouts.call, backward);
        marks->loop = frames_own(finder->trace, ancestor_at(finder, rollouts.call, depth + 1));
    }
    array_free(&rollouts.first_ops);
}

static struct step_marks by_training(const struct finder *finder)
{
    if (finder->training.backward == NONE)
        return step_marks_none();
    struct loop loop = {.count = finder->counts[finder->training.backward],
                        .marker = start_of_training(finder)};
    measure_loop(finder, &loop);
    struct step_marks marks = marks_of(finder, &loop, finder->training.accumulates);
    marks.layers = layers_of(finder, &loop);
    marks.is_sure = marks.rules_out_launches = true;
    allow_for_rollouts(finder, &loop, &marks);
    return marks;
}

static bool holds_most(const struct finder *finder, const struct loop *loop)
{
    if (2 * loop->typical_ops * loop->count >= finder->ops)
        return true;
    struct step_marks marks = marks_of(finder, loop, false);
    int64_t rounds = (int64_t)marks.first_ops.count;
    array_free(&marks.first_ops);
    return 2 * loop->typical_ops * rounds >= finder->ops;
}

static bool is_named_for_layers(const struct finder *finder, const struct loop *loop)
{
    uint32_t owner = ancestor_at(finder, loop->marker, loop->depth + 1);
    const char *function = finder->trace->frames.items[owner].function;
    return strcasestr(function, "forward") || strcasestr(function, "backward") ||
           strcasestr(function, "layer");
}

/* Returns the one of the two whose rounds are the steps. */
static struct loop *step_of(const struct finder *finder, struct loop *best, struct loop *other)
{
    struct loop *outer = other->count < best->count ? other : best;
    struct loop *inner = outer == other ? best : other;
    if (2 * inner->count < 3 * outer->count)
        return best;
    struct loop_pair pair = {.visits = &finder->visits,
                             .counts = finder->counts,
                             .rare_count = outer->count,
                             .usual_count = inner->count,
                             .rare_marker = outer->marker,
                             .usual_marker = inner->marker,
                             .share_function = inner->depth <= outer->depth,
                             .is_whole_run = finder->is_whole_run};
    if (step_branches_explain(finder->trace, &pair)) {
        inner->has_branch = true;
        return inner;
    }
    uint32_t most_rounds = is_named_for_layers(finder, inner) ? MOST_LAYERS + 1 : MOST_INNER_ROUNDS;
    bool outer_is_step =
        (outer->count >= FEWEST_OUTER_STEPS && outer->typical_ns < LONGEST_STEP_NS &&
         inner->count / outer->count < most_rounds) ||
        inner->typical_ops < STEP_FEWEST_OPS;
    return outer_is_step ? outer : inner;
}

/* A model that is called once is one step, if its layers can be counted. */
static struct step_marks one_pass(const struct finder *finder, const struct loop *in_model)
{
    struct step_marks marks = step_marks_none();
    const struct visit *first = finder->visits.items;
    marks.covered = in_model->typical_ops * in_model->count;
    marks.rules_out_launches = 2 * marks.covered >= finder->ops;
    marks.layers = step_layers_by_stacks(finder->trace, first, first + finder->visits.count);
    if (marks.layers)
        array_push(&marks.first_ops, first->first_op);
    array_each (visit, &finder->visits)
        marks.last_op = visit->last_op > marks.last_op ? visit->last_op : marks.last_op;
    return marks;
}

static struct step_marks choose_loop(const struct finder *finder, loop_list *loops)
{
    struct loop *best = NULL;
    const struct loop *in_model = NULL;
    for (size_t at = 0; at < loops->count && at < TRIED_LOOPS; at++) {
        struct loop *loop = &loops->items[at];
        measure_loop(finder, loop);
        if (loop->is_in_model)
            in_model = in_model ? in_model : loop;
        else if (holds_most(finder, loop))
            best = best ? step_of(finder, best, loop) : loop;
    }
    if (!best)
        return in_model && finder->training.backward == NONE ? one_pass(finder, in_model)
                                                             : step_marks_none();
    struct step_marks marks = marks_of(finder, best, false);
    marks.layers = layers_of(finder, best);
    marks.has_branch = best->has_branch;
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

struct step_marks step_stacks_find(const struct model *model, const bool *scope, bool is_whole_run)
{
    const struct trace *trace = model->trace;
    if (!has_own_frame(trace))
        return step_marks_none();
    struct finder finder = {.model = model,
                            .trace = trace,
                            .scope = scope,
                            .is_whole_run = is_whole_run,
                            .counts = memory_zeroed(trace->frames.count, sizeof *finder.counts),
                            .depths = memory_zeroed(trace->frames.count, sizeof *finder.depths),
                            .under_model = frames_under(trace, FRAME_FORWARD | FRAME_OPTIMIZER)};
    for (size_t frame = 0; frame < trace->frames.count; frame++) {
        uint32_t parent = trace->frames.items[frame].parent;
        finder.depths[frame] = parent == NONE ? 1 : finder.depths[parent] + 1;
    }
    find_visits(&finder);
    finder.training = step_training_find(trace, &finder.visits);
    struct step_marks marks = by_training(&finder);
    /* A few eager steps may only prepare a graph, whose launches are then the steps. But where the
     * model runs mostly outside the training steps, that is its evaluation. */
    if (!marks.is_sure ||
        (2 * marks.covered < finder.ops && 2 * finder.ops_in_model < finder.ops)) {
        array_free(&marks.first_ops);
        loop_list loops = find_loops(&finder);
        marks = choose_loop(&finder, &loops);
        array_free(&loops);
    }
    marks.sign = SIGN_STACKS;
    array_free(&finder.visits);
    free(finder.training.ends_step);
    free(finder.shared_depths);
    free(finder.counts);
    free(finder.depths);
    free(finder.under_model);
    return marks;
}
