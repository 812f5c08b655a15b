#include "viewer-cli/analysis/kernels/pairing.h"

/* A choice: less overlap than this share of an episode is only one kernel's last wave. */
#define GOOD_PART 0.1
/* A choice: a smaller gain is noise. */
#define PAID 0.02

static int64_t end_of(const struct episode *episode)
{
    return max64(episode->until_ns[0], episode->until_ns[1]);
}

static void advance(struct episode *episode, int64_t to_ns)
{
    int64_t ran_ns[2];
    for (int side = 0; side < 2; side++) {
        ran_ns[side] = clamp64(episode->until_ns[side], episode->now_ns, to_ns) - episode->now_ns;
        episode->running_ns[side] += ran_ns[side];
    }
    episode->overlap_ns += min64(ran_ns[0], ran_ns[1]);
    episode->now_ns = to_ns;
}

static void conclude(struct pairing_survey *survey)
{
    struct episode *episode = &survey->episode;
    struct pairing *pairing = &survey->pairing;
    advance(episode, end_of(episode));
    int64_t length_ns = episode->now_ns - episode->start_ns;
    pairing->overlap_ns += episode->overlap_ns;
    if ((double)episode->overlap_ns <= GOOD_PART * (double)length_ns)
        return;
    if (episode->has_unknown) {
        pairing->episodes_never_alone++;
        return;
    }
    pairing->episodes++;
    pairing->together_ns += length_ns;
    pairing->in_turn_ns += episode->alone_ns[0] + episode->alone_ns[1];
    survey->beside_ns += episode->overlap_ns;
    for (int side = 0; side < 2; side++)
        survey->done_ns[side] +=
            episode->alone_ns[side] - (episode->running_ns[side] - episode->overlap_ns);
}

void pairing_add(void *context, const struct segment *segment)
{
    struct pairing_survey *survey = context;
    const struct model *model = segment->model;
    const uint32_t *op_configs = survey->op_configs;
    const struct trace *trace = model->trace;
    const struct trace_op_config *first = &trace->op_configs.items[op_configs[0]];
    struct episode *episode = &survey->episode;
    for (uint32_t op = segment->first_op; op < segment->end_op; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        const struct trace_op_config *op_config = trace_op_config_of(trace, op);
        int side = op_config->name != first->name;
        if (!segment->selected[op] || op_config->kind != OP_KERNEL ||
            op_config->device != first->device ||
            op_config->name != trace->op_configs.items[op_configs[side]].name)
            continue;
        if (row->start_ns >= end_of(episode)) {
            conclude(survey);
            *episode = (struct episode){.start_ns = row->start_ns,
                                        .now_ns = row->start_ns,
                                        .until_ns = {row->start_ns, row->start_ns}};
        }
        advance(episode, row->start_ns);
        episode->until_ns[side] = max64(episode->until_ns[side], row->end_ns);
        episode->alone_ns[side] += model->slowdowns[row->op_config].alone_ns;
        episode->has_unknown |= !model->slowdowns[row->op_config].alone_ns;
    }
}

struct pairing pairing_finish(struct pairing_survey *survey)
{
    conclude(survey);

    struct pairing *pairing = &survey->pairing;
    for (int side = 0; side < 2; side++)
        if (survey->done_ns[side] > 0)
            pairing->slowdowns[side] = (double)survey->beside_ns / (double)survey->done_ns[side];
    pairing->paid = (double)pairing->together_ns < (1 - PAID) * (double)pairing->in_turn_ns;
    return *pairing;
}
