#include "viewer-cli/analysis/steps/step_twins.h"

#define HASH_BASE UINT64_C(0x9e3779b97f4a7c15)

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
