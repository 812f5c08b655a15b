#include "viewer-cli/render/job/job_forecast.h"

#include "viewer-cli/render/job/job_words.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/phrases/gain.h"

static struct words describe_late_ranks(const struct job_verdict *verdict,
                                        const struct job_forecast *forecast)
{
    const struct stragglers *found = &verdict->stragglers;
    const char *pace = "between collectives than its peers do";
    if (forecast->only_rank != NONE)
        return words_of("it takes no longer %s", pace);
    if (found->pattern == PATTERN_CHANGING)
        return words_of("no rank ever takes much longer %s", pace);
    if (!found->late.count)
        return words_of("no rank stands out as late, so none is sped up");
    return words_of("%s%s takes no longer %s", found->late.count > 1 ? "each of " : "",
                    words_ranks(verdict->job, found->late.items, found->late.count).text, pace);
}

void render_job_forecast_text(const struct job_verdict *verdict,
                              const struct job_forecast *forecast)
{
    int64_t gain_ns = forecast->recorded_ns - forecast->predicted_ns;
    text_line("The whole job, of %zu ranks:", verdict->job->ranks.count);
    text_line("recorded:  %s (%s in a replay with nothing changed)",
              words_duration(forecast->recorded_ns).text,
              words_duration(forecast->replayed_ns).text);
    text_wrapped(STYLE_STRONG, "predicted: ", "%s, between %s and %s; that %s",
                 words_duration(forecast->predicted_ns).text, words_duration(forecast->low_ns).text,
                 words_duration(forecast->high_ns).text,
                 words_change(gain_ns, forecast->recorded_ns, forecast->is_ceiling).text);
    text_line("This assumes:");
    if (forecast->only_rank != NONE)
        text_wrapped(STYLE_PLAIN, "- ", "only %s changes",
                     words_rank(&verdict->job->ranks.items[forecast->only_rank]).text);
    if (forecast->removes_late_rank)
        text_wrapped(STYLE_PLAIN, "- ", "%s", describe_late_ranks(verdict, forecast).text);
    text_wrapped(
        STYLE_PLAIN, "- ",
        "a collective ends when its last member has come and its recorded transfer is done");
}

void render_job_forecast_json(const struct job_verdict *verdict,
                              const struct job_forecast *forecast)
{
    json_object("job");
    json_int("ranks", (int64_t)verdict->job->ranks.count);
    json_int("recorded_ns", forecast->recorded_ns);
    json_int("replayed_ns", forecast->replayed_ns);
    json_int("predicted_ns", forecast->predicted_ns);
    json_int("low_ns", forecast->low_ns);
    json_int("high_ns", forecast->high_ns);
    json_bool("is_ceiling", forecast->is_ceiling);
    json_object_end();
}
