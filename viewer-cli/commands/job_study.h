/* What the commands do that speak of a whole job, before or in place of each trace. */
#pragma once

#include "viewer-cli/commands/study.h"
#include "viewer-cli/job/survey.h"
#include "viewer-cli/job/verdict.h"

#define DASK_OPTION                                                           \
    {                                                                         \
        .name = "dask", .is_parent_s = true, .value = "ADDRESS",              \
        .help = "have the workers of this Dask scheduler read a job's traces" \
    }
#define SUMMARY_OPTION                                                              \
    {                                                                               \
        .name = "summary", .help = "write one trace's summary, as those workers do" \
    }

struct job_study {
    const char *command; /* whose --summary makes the summaries */
    /* Adds its scenario to the order, and does as survey_trace. NULL for the plain summary. */
    bool (*summarize)(struct invocation *invocation, struct survey_order order, void *context,
                      struct summary *summary);
    /* Returns false, with the invocation's error, if the options do not fit the job. May be NULL.
     */
    bool (*check)(struct invocation *invocation, const struct job *job, void *context);
    /* In JSON, adds fields to the open document. */
    void (*report_job)(struct invocation *invocation, const struct job_verdict *verdict,
                       void *context);
    /* With one, the job is reported only if the traces are of one. May be NULL. */
    study_reporter *report_trace;
    void *context;
};

/* Returns the exit status. */
int job_study_run(struct invocation *invocation, const struct job_study *study);
