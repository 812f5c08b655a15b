#include "viewer-cli/render/answers/overlap.h"

#include "viewer-cli/commands/job_study.h"
#include "viewer-cli/render/job/job.h"

static int report(struct invocation *invocation, const struct study *study, void *top)
{
    struct subject subject = study->subject;
    struct totals totals;
    bool ok = subject_add_up(&subject, &totals, (struct totals_order){.has_replays = true});
    if (ok) {
        struct overlap overlap;
        overlap_analyse(&overlap, &totals);
        if (invocation->as_json)
            render_overlap_json(&subject, &overlap);
        else
            render_overlap_text(&subject, &overlap, (size_t) * (int64_t *)top);
        overlap_free(&overlap);
    }
    totals_free(&totals);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

static void report_job(struct invocation *invocation, const struct job_verdict *verdict, void *top)
{
    (void)top;
    (invocation->as_json ? render_job_json : render_job_text)(verdict);
}

static int run(struct invocation *invocation)
{
    int64_t top = 0;
    struct job_study study = {
        .command = "ranks", .report_job = report_job, .report_trace = report, .context = &top};
    return option_integer(invocation, "top", 1, &top) ? job_study_run(invocation, &study)
                                                      : STATUS_USAGE;
}

const struct command overlap_command = {
    .name = "overlap",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY,
    .summary = "where the time went, what to do first, and what that would gain",
    .details = "Gives each GPU a verdict, and ranks the causes of its waits by how much shorter a "
               "replay of the trace gets without them. The ranks of a job first get one summary. "
               "TRACE defaults to trace.db.",
    .example = "ktrace overlap trace.db --range step",
    .options = (const struct option_spec[]){{.name = "top",
                                             .is_parent_s = true,
                                             .value = "N",
                                             .help = "spell out N findings (default: up to 3)"},
                                            DASK_OPTION,
                                            {0}},
    .run = run,
};
