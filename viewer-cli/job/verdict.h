/* All that is said of a job. */
#pragma once

#include "viewer-cli/job/hangs.h"
#include "viewer-cli/job/stragglers.h"
#include "viewer-cli/job/transfers.h"

struct job_verdict {
    const struct job *job;
    struct peers *peers;      /* by rank */
    struct account *accounts; /* likewise */
    struct stragglers stragglers;
    struct transfers transfers;
    struct hang hang;
    int64_t span_ns;
    int64_t gain_ns; /* if the late ranks did as their peers do */
};

void job_verdict_find(struct job_verdict *verdict, const struct job *job);
void job_verdict_free(struct job_verdict *verdict);

/* Whether collectives tie the traces together. */
static inline bool job_verdict_sees_job(const struct job_verdict *verdict)
{
    return verdict->job->matched || verdict->hang.kind;
}

struct job_forecast {
    int64_t recorded_ns, replayed_ns, predicted_ns, low_ns, high_ns;
    bool is_ceiling;
    bool removes_late_rank;
    uint32_t only_rank; /* that is changed, or NONE for all */
};

/* With the changes that the summaries were made for, and the two last fields of `wanted`. */
struct job_forecast job_verdict_forecast(const struct job_verdict *verdict,
                                         struct job_forecast wanted);
