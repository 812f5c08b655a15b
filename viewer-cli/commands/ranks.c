#include "viewer-cli/render/job/ranks.h"

#include "viewer-cli/commands/job_study.h"

static void report(struct invocation *invocation, const struct job_verdict *verdict, void *context)
{
    (void)context;
    (invocation->as_json ? render_ranks_json : render_ranks_text)(verdict);
}

static int run(struct invocation *invocation)
{
    invocation->depth = DEPTH_GATES;
    return job_study_run(invocation, &(struct job_study){.command = "ranks", .report_job = report});
}

const struct command ranks_command = {
    .name = "ranks",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY,
    .summary = "which rank the others wait for, and what it was doing",
    .details =
        "Matches the collectives of a job's ranks, in a trace, in several or in a folder, and "
        "follows each wait to the rank where it began. Also gives each group's bus bandwidth "
        "and, for a job that hung, who never entered which collective.",
    .example = "ktrace ranks traces/",
    .options = (const struct option_spec[]){DASK_OPTION, SUMMARY_OPTION, {0}},
    .run = run,
};
