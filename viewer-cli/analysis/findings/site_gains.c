#include "viewer-cli/analysis/findings/site_gains.h"

static int64_t gain_at_site(const struct trial *trial, const struct finding *finding,
                            const struct site_share *share)
{
    const struct trace *trace = trial->forecast.model->trace;
    bool *chosen = sites_of_share(trace, share);
    int64_t gain_ns = finding->gain.ns;
    if (sites_share_cause(trial->forecast.model, chosen, finding->cause)) {
        struct scenario scenario = trial->scenario;
        scenario.removed_at_targets = CAUSE_BIT(finding->cause);
        scenario.target_calls = call_set_create(trace);
        sites_add_calls(trial->forecast.model, chosen, &scenario.target_calls);
        gain_ns = max64(0, forecast_try(&trial->forecast, &scenario).gain_ns);
        call_set_free(&scenario.target_calls);
    }
    free(chosen);
    return gain_ns;
}

static void replay_largest_site(const struct trial *trial, struct finding *first,
                                struct finding *end)
{
    const struct finding *owner = NULL;
    struct site_share *largest = NULL;
    for (const struct finding *finding = first; finding < end; finding++) {
        array_each (share, &finding->sites) {
            if (share->is_estimate && finding->is_of_note &&
                (!largest || share->gain.ns > largest->gain.ns)) {
                owner = finding;
                largest = share;
            }
        }
    }
    if (largest) {
        largest->gain = gain_part(&owner->gain, gain_at_site(trial, owner, largest));
        largest->is_estimate = false;
    }
}

static int compare_sites(const void *left, const void *right)
{
    const struct site_share *a = left;
    const struct site_share *b = right;
    int order = compare64(b->gain.ns, a->gain.ns);
    order = order ? order : compare64(b->evidence.waited_ns, a->evidence.waited_ns);
    return order ? order : compare64(a->evidence.example.op, b->evidence.example.op);
}

void site_gains_add(const struct trial *trial, finding_list *findings, size_t first, int replays)
{
    if (first == findings->count)
        return;
    site_list by_cause[CAUSE_COUNT] = {0};
    sites_gather(trial->forecast.model, trial->scenario.scope, trial->scenario.keep_uncertain_waits,
                 by_cause);
    struct finding *end = findings->items + findings->count;
    for (struct finding *finding = findings->items + first; finding < end; finding++) {
        finding->sites = by_cause[finding->cause];
        by_cause[finding->cause] = (site_list){0};
        array_each (share, &finding->sites) {
            share->gain =
                gain_part(&finding->gain,
                          (int64_t)((double)finding->gain.ns * (double)share->evidence.waited_ns /
                                    (double)max64(finding->evidence.waited_ns, 1)));
            share->is_estimate = true;
        }
    }
    while (replays--)
        replay_largest_site(trial, findings->items + first, end);
    for (struct finding *finding = findings->items + first; finding < end; finding++) {
        array_sort(&finding->sites, compare_sites);
        if (finding->sites.count)
            finding->evidence.example = finding->sites.items[0].evidence.example;
    }
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        array_free(&by_cause[cause]);
}
