#include "viewer-cli/commands/job_study.h"

#include "viewer-cli/commands/inputs.h"
#include "viewer-cli/commands/summaries.h"
#include "viewer-cli/job/job_build.h"
#include "viewer-cli/job/summary_bytes.h"
#include "viewer-cli/render/job/job.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"

#include <unistd.h>

struct pass {
    const struct job_study *order;
    struct job job;
    bool has_reported, is_in_json;
};

/* On failure, the study has the error. Free the summary even then. */
static bool summarize(struct invocation *invocation, const struct study *study,
                      const struct job_study *order, struct summary *summary)
{
    struct survey_order survey = {.model = study->model,
                                  .selected = study->selected,
                                  .segments = study->subject.segments,
                                  .health = study->subject.health};
    bool ok = order->summarize ? order->summarize(invocation, survey, order->context, summary)
                               : survey_trace(summary, &survey);
    summary->path = text_copy(study->subject.name);
    return ok;
}

static int write_summary(struct invocation *invocation, const struct study *study, void *pass)
{
    struct summary summary;
    if (summarize(invocation, study, ((struct pass *)pass)->order, &summary))
        summary_write(&summary, stdout);
    summary_free(&summary);
    return STATUS_DONE;
}

static int report_job(struct invocation *invocation, struct pass *pass, bool is_alone)
{
    const struct job_study *order = pass->order;
    struct job_verdict verdict;
    job_verdict_find(&verdict, &pass->job);
    bool is_job = is_alone || job_verdict_sees_job(&verdict);
    bool fits = !is_job || !order->check || order->check(invocation, &pass->job, order->context);
    if (is_job && fits) {
        pass->has_reported = true;
        pass->is_in_json = invocation->as_json;
        if (invocation->as_json)
            json_begin();
        if (!invocation->as_json || is_alone)
            render_job_health(&pass->job, is_alone, invocation->as_json);
        order->report_job(invocation, &verdict, order->context);
        if (!invocation->as_json && !is_alone)
            text_blank();
    }
    job_verdict_free(&verdict);
    return fits ? STATUS_DONE : STATUS_USAGE;
}

static int report_trace(struct invocation *invocation, const struct study *study, void *context)
{
    const struct pass *pass = context;
    struct study after_job = *study;
    after_job.subject.reported_job = pass->has_reported ? &pass->job : NULL;
    return pass->order->report_trace(invocation, &after_job, pass->order->context);
}

static int gather(struct invocation *invocation, struct pass *pass, bool is_alone)
{
    summary_list summaries = {0};
    int status = summaries_gather(invocation, pass->order->command, &summaries);
    if (status != STATUS_DONE)
        return status;
    job_build(&pass->job, &summaries);
    return report_job(invocation, pass, is_alone);
}

static int report_only_trace(struct invocation *invocation, const struct study *study,
                             void *context)
{
    struct pass *pass = context;
    if (!survey_may_see_job(study->model))
        return report_trace(invocation, study, pass);
    int status;
    if (study->subject.segments) {
        /* Another visit of these segments would replace the warnings of the trace's own report. */
        status = gather(invocation, pass, false);
    } else {
        summary_list summaries = {0};
        array_push(&summaries, (struct summary){0});
        summarize(invocation, study, pass->order, summaries.items);
        job_build(&pass->job, &summaries);
        status = report_job(invocation, pass, false);
    }
    if (status == STATUS_USAGE)
        return status;
    invocation->error.text[0] = '\0';
    return report_trace(invocation, study, pass);
}

static int run_with_traces(struct invocation *invocation, struct pass *pass)
{
    path_list paths = {0};
    bool ok = inputs_list(invocation, false, &paths);
    size_t count = paths.count;
    folder_free(&paths);
    if (!ok)
        return STATUS_BAD_INPUT;
    if (count == 1)
        return study_run(invocation, report_only_trace, pass);
    /* Whatever is wrong, each trace's own report says too. */
    gather(invocation, pass, false);
    invocation->error.text[0] = '\0';
    return study_run(invocation, report_trace, pass);
}

int job_study_run(struct invocation *invocation, const struct job_study *study)
{
    struct pass pass = {.order = study};
    struct filter filter;
    bool is_filtered;
    if (!options_filter(invocation, &filter, &is_filtered))
        return STATUS_USAGE;
    if (option_value(invocation, "summary"))
        return invocation->operand_count != 1 || isatty(STDOUT_FILENO)
                   ? refuse(invocation, STATUS_USAGE,
                            "--summary takes one file, and is not for a terminal")
                   : study_file(invocation, invocation->operands[0], write_summary, &pass);
    int status = study->report_trace && !option_value(invocation, "dask")
                     ? run_with_traces(invocation, &pass)
                     : gather(invocation, &pass, true);
    if (pass.is_in_json) {
        json_end();
        invocation->as_json = false; /* the document is written */
    }
    job_free(&pass.job);
    return status;
}
