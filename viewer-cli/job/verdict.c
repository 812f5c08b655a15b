#include "viewer-cli/job/verdict.h"

#include "viewer-cli/analysis/measure/forecast.h"
#include "viewer-cli/job/job_replay.h"

#include <math.h>

static int64_t replay(const struct job_verdict *verdict, enum variant variant,
                      const struct job_forecast *wanted)
{
    const struct job *job = verdict->job;
    bool is_changing = wanted->only_rank == NONE && verdict->stragglers.pattern == PATTERN_CHANGING;
    bool *keeps_up = memory_zeroed(job->ranks.count, sizeof *keeps_up);
    for (uint32_t rank = 0; rank < job->ranks.count; rank++)
        keeps_up[rank] = is_changing || rank == wanted->only_rank;
    array_each (rank, &verdict->stragglers.late)
        keeps_up[*rank] |= wanted->only_rank == NONE;
    int64_t span_ns = job_replay(
        job, (struct job_changes){.variant = variant,
                                  .peers = verdict->peers,
                                  .keeps_up = wanted->removes_late_rank ? keeps_up : NULL,
                                  .only_delays = is_changing});
    free(keeps_up);
    return span_ns;
}

void job_verdict_find(struct job_verdict *verdict, const struct job *job)
{
    *verdict = (struct job_verdict){.job = job,
                                    .peers = peers_find(job),
                                    .hang = hang_find(job),
                                    .span_ns = job_recorded_span(job)};
    verdict->accounts = delays_follow(job, verdict->peers);
    verdict->stragglers = stragglers_find(job, verdict->peers, verdict->accounts);
    verdict->transfers = transfers_measure(job, verdict->stragglers.steady_ns);
    if (verdict->stragglers.pattern)
        verdict->gain_ns =
            verdict->span_ns -
            replay(verdict, VARIANT_RECORDED,
                   &(struct job_forecast){.removes_late_rank = true, .only_rank = NONE});
}

void job_verdict_free(struct job_verdict *verdict)
{
    free(verdict->peers);
    delays_free(verdict->accounts, verdict->job);
    array_free(&verdict->stragglers.late);
    array_free(&verdict->transfers.all);
}

/* A replay with nothing changed is a little off, and a changed one is taken to be off alike. */
struct job_forecast job_verdict_forecast(const struct job_verdict *verdict,
                                         struct job_forecast wanted)
{
    struct job_forecast forecast = wanted;
    forecast.recorded_ns = verdict->span_ns;
    forecast.replayed_ns =
        job_replay(verdict->job, (struct job_changes){.variant = VARIANT_REPLAYED});
    double scale = (double)forecast.recorded_ns / (double)max64(forecast.replayed_ns, 1);
    forecast.low_ns = INT64_MAX;
    for (enum variant variant = VARIANT_CHANGED; variant < VARIANT_COUNT; variant++) {
        int64_t span_ns = llround(scale * (double)replay(verdict, variant, &wanted));
        forecast.predicted_ns = variant == VARIANT_CHANGED ? span_ns : forecast.predicted_ns;
        forecast.low_ns = min64(forecast.low_ns, span_ns);
        forecast.high_ns = max64(forecast.high_ns, span_ns);
    }
    int64_t noise_ns =
        forecast_noise_ns(forecast.predicted_ns, forecast.recorded_ns - forecast.predicted_ns);
    forecast.low_ns = max64(forecast.low_ns - noise_ns, 0);
    forecast.high_ns += noise_ns;
    array_each (file, &verdict->job->files)
        forecast.is_ceiling |= file->is_ceiling;
    return forecast;
}
