#include "viewer-cli/render/answers/share.h"

#include "viewer-cli/commands/study.h"

enum {
    MOST_PARTS = 1000
};

static bool option_ratio(struct invocation *invocation, int64_t *ratio)
{
    const char *text = option_value(invocation, "ratio");
    if (!text)
        return true;
    char *end;
    ratio[0] = strtoll(text, &end, 10);
    ratio[1] = *end == ':' ? strtoll(end + 1, &end, 10) : 0;
    return (!*end && min64(ratio[0], ratio[1]) > 0 && max64(ratio[0], ratio[1]) <= MOST_PARTS) ||
           fail(&invocation->error, "--ratio takes two numbers from 1 to %d, such as 3:1, not '%s'",
                MOST_PARTS, text);
}

static int report(struct invocation *invocation, const struct study *study, void *context)
{
    struct share_report *share = context;
    struct pairing_survey survey = {0};
    uint32_t *op_configs = survey.op_configs;
    for (int side = 0; side < 2; side++) {
        const char *name = invocation->operands[1 + side];
        op_configs[side] = study_find_kernel(invocation, study, name);
        if (op_configs[side] == NONE)
            return STATUS_USAGE;
        if (!study->model->footprints[op_configs[side]].wave_blocks)
            return refuse(invocation, STATUS_BAD_INPUT,
                          "the trace lacks the launch of '%s', or its GPU's limits", name);
        share->op_configs[side] = &study->trace->op_configs.items[op_configs[side]];
    }
    if (share->op_configs[0]->name == share->op_configs[1]->name)
        return refuse(invocation, STATUS_USAGE,
                      "name two different kernels; for one, see \"ktrace occupancy\"");
    if (share->op_configs[0]->device != share->op_configs[1]->device)
        return refuse(invocation, STATUS_USAGE,
                      "these kernels ran mostly on different GPUs; choose one with --device");

    if (!subject_visit(
            &study->subject,
            (struct segment_visitor){.depth = DEPTH_ALL, .fold = pairing_add, .context = &survey}))
        return STATUS_BAD_INPUT;
    mixes_analyse(&share->mixes, &study->trace->devices.items[share->op_configs[0]->device],
                  share->op_configs, share->ratio);
    share->pairing = pairing_finish(&survey);
    if (invocation->as_json)
        render_share_json(&study->subject, share);
    else
        render_share_text(&study->subject, share);
    mixes_free(&share->mixes);
    return STATUS_DONE;
}

static int run(struct invocation *invocation)
{
    struct share_report share = {0};
    return option_ratio(invocation, share.ratio) ? study_run(invocation, report, &share)
                                                 : STATUS_USAGE;
}

const struct command share_command = {
    .name = "share",
    .operands = "TRACE KERNEL_A KERNEL_B",
    .least_operands = 3,
    .most_operands = 3,
    .traits = COMMAND_JSON | COMMAND_FILTERS,
    .summary = "how two kernels can share each SM",
    .details =
        "Lists the mixes of two kernels' blocks that fit on an SM, with the grids that make "
        "persistent kernels keep them. Where the two overlapped in the trace, gives each one's "
        "slowdown and whether the overlap paid.",
    .example = "ktrace share trace.db compute memory --ratio 3:1",
    .options =
        (const struct option_spec[]){{.name = "ratio",
                                      .value = "A:B",
                                      .help = "choose the mix nearest to this ratio of blocks"},
                                     {0}},
    .run = run,
};
