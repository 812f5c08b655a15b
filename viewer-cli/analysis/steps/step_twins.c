#include "viewer-cli/analysis/steps/step_twins.h"

#define HASH_BASE UINT64_C(0x9e3779b97f4a7c15)

/* Choices. A pass that only evaluates shares less than this with a step of training. */
#define SHARED_TIME 0.85
#define UNLIKE_IN_TIME 1.5
enum {
    TRIED_COUSINS = 16, /* bounds the cost */
};

struct hashed_op {
    uint32_t op;
    uint64_t hash; /* of the kernels before it */
};

struct sequence {
    ARRAY(struct hashed_op) kernels; /* of one stream, and then an end whose `op` is NONE */
    size_t length;                   /* of a round */
    uint64_t power;                  /* the base, to that length */
};

static void add_kernels(struct sequence *sequence, const struct model *model, const bool *scope,
                        uint32_t stream)
{
    uint64_t hash = 0;
    for (uint32_t op = model->streams[stream].first_op; op != NONE;
         op = model->ops[op].next_in_stream) {
        if (!scope[op] || trace_op_config_of(model->trace, op)->kind != OP_KERNEL)
            continue;
        array_push(&sequence->kernels, (struct hashed_op){.op = op, .hash = hash});
        hash = hash * HASH_BASE + model->trace->ops.items[op].op_config + 1;
    }
    array_push(&sequence->kernels, (struct hashed_op){.op = NONE, .hash = hash});
}

static size_t position_of(const struct sequence *sequence, uint32_t op)
{
    return FIRST_NOT(i, sequence->kernels.count - 1, sequence->kernels.items[i].op < op);
}

static uint64_t hash_of_round(const struct sequence *sequence, size_t at)
{
    const struct hashed_op *first = &sequence->kernels.items[at];
    return first[sequence->length].hash - first->hash * sequence->power;
}

static void add_rounds(struct step_marks *twins, const struct sequence *sequence, uint64_t hash,
                       size_t at, size_t end)
{
    size_t length = sequence->length;
    while (at + 2 * length <= end) {
        if (hash_of_round(sequence, at) != hash || hash_of_round(sequence, at + length) != hash) {
            at++;
            continue;
        }
        for (; at + length <= end && hash_of_round(sequence, at) == hash; at += length) {
            array_push(&twins->first_ops, sequence->kernels.items[at].op);
            twins->last_op = sequence->kernels.items[at + length - 1].op;
        }
    }
}

struct step_marks step_twins_find(const struct model *model, const bool *scope,
                                  const struct step_marks *marks)
{
    struct step_marks twins = step_marks_none();
    if (marks->first_ops.count < FEWEST_STEPS)
        return twins;
    const uint32_t *middle = &marks->first_ops.items[marks->first_ops.count / 2];
    struct sequence sequence = {.power = 1};
    add_kernels(&sequence, model, scope, trace_placement_of(model->trace, *middle)->stream);
    size_t round = position_of(&sequence, *middle);
    sequence.length = position_of(&sequence, middle[1]) - round;
    for (size_t i = 0; i < sequence.length; i++)
        sequence.power *= HASH_BASE;
    if (sequence.length) {
        uint64_t hash = hash_of_round(&sequence, round);
        add_rounds(&twins, &sequence, hash, 0, position_of(&sequence, marks->first_ops.items[0]));
        add_rounds(&twins, &sequence, hash,
                   position_of(&sequence, *array_last(&marks->first_ops)) + sequence.length,
                   sequence.kernels.count - 1);
    }
    array_free(&sequence.kernels);
    return twins;
}

struct round {
    uint32_t first_op, end_op;
};

static bool is_kernel_in(const struct trace *trace, const bool *scope, uint32_t op)
{
    return scope[op] && trace_op_config_of(trace, op)->kind == OP_KERNEL;
}

/* Returns the round's kernel time, or 0 unless nearly all is in kernels that `other` has too. */
static int64_t time_if_shared(const struct trace *trace, const bool *scope, struct round round,
                              struct round other)
{
    struct map configs = {0};
    for (uint32_t op = other.first_op; op < other.end_op; op++)
        if (is_kernel_in(trace, scope, op))
            map_number(&configs, trace->ops.items[op].op_config);
    int64_t all_ns = 0;
    int64_t shared_ns = 0;
    for (uint32_t op = round.first_op; op < round.end_op; op++) {
        int64_t ns = is_kernel_in(trace, scope, op) ? trace_length_of(trace, op) : 0;
        all_ns += ns;
        shared_ns += map_get(&configs, trace->ops.items[op].op_config) == NONE ? 0 : ns;
    }
    map_free(&configs);
    return (double)shared_ns >= SHARED_TIME * (double)all_ns ? all_ns : 0;
}

static bool are_cousins(const struct trace *trace, const bool *scope, struct round a,
                        struct round b)
{
    int64_t a_ns = time_if_shared(trace, scope, a, b);
    int64_t b_ns = time_if_shared(trace, scope, b, a);
    return a_ns && (double)max64(a_ns, b_ns) <= UNLIKE_IN_TIME * (double)min64(a_ns, b_ns);
}

/* The rounds that begin at this visit's stack. */
static struct step_marks rounds_from(const visit_list *visits, const struct visit *first)
{
    struct step_marks rounds = step_marks_none();
    for (const struct visit *visit = first; visit <= array_last(visits); visit++)
        if (visit->frame == first->frame)
            array_push(&rounds.first_ops, visit->first_op);
    return rounds;
}

static struct round middle_of(const struct step_marks *marks)
{
    const uint32_t *middle = &marks->first_ops.items[marks->first_ops.count / 2];
    return (struct round){.first_op = middle[0], .end_op = middle[1]};
}

bool step_twins_add_cousins(const struct trace *trace, const bool *scope, const visit_list *visits,
                            const struct step_marks *marks, bool *is_marker)
{
    if (marks->first_ops.count < FEWEST_STEPS)
        return false;
    const struct trace_op *ops = trace->ops.items;
    struct round own = middle_of(marks);
    uint32_t first_op = marks->first_ops.items[0];
    bool *is_known = memory_zeroed(trace->frames.count, sizeof *is_known);
    int tried = 0;
    bool has_any = false;
    array_each (visit, visits) {
        if (is_known[visit->frame] || tried == TRIED_COUSINS ||
            (visit->first_op >= first_op && visit->first_op <= marks->last_op) ||
            ops[visit->first_op].op_config != ops[own.first_op].op_config)
            continue;
        is_known[visit->frame] = true;
        tried++;
        struct step_marks rounds = rounds_from(visits, visit);
        if (rounds.first_ops.count >= FEWEST_STEPS &&
            (visit->first_op > marks->last_op || *array_last(&rounds.first_ops) < first_op) &&
            are_cousins(trace, scope, own, middle_of(&rounds))) {
            has_any = is_marker[visit->frame] = true;
            /* Other lines of its rounds may launch the same kernel. */
            for (const struct visit *each = visit;
                 each <= array_last(visits) && each->first_op <= *array_last(&rounds.first_ops);
                 each++)
                is_known[each->frame] = true;
        }
        array_free(&rounds.first_ops);
    }
    free(is_known);
    return has_any;
}
