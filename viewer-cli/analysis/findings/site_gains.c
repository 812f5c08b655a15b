#include "viewer-cli/analysis/findings/site_gains.h"

struct site_try {
    const struct finding *finding;
    struct site_share *share;
};

/* Its share is NULL if none is left that is only an estimate. */
static struct site_try take_largest_site(const struct finding *first, const struct finding *end)
{
    struct site_try largest = {0};
    for (const struct finding *finding = first; finding < end; finding++)
        array_each (share, &finding->sites)
            if (share->is_estimate && finding->is_of_note &&
                (!largest.share || share->gain.ns > largest.share->gain.ns))
                largest = (struct site_try){.finding = finding, .share = share};
    if (largest.share)
        largest.share->is_estimate = false;
    return largest;
}

/* Returns false if the site has all of its cause, and so needs no replay of its own. */
static bool make_scenario(struct scenario *scenario, const struct trial *trial,
                          struct site_try site)
{
    const struct model *model = trial->forecast.model;
    bool *chosen = sites_of_share(model->trace, site.share);
    bool is_part = sites_share_cause(model, chosen, site.finding->cause);
    if (is_part) {
        *scenario = trial->scenario;
        scenario->removed_at_targets = CAUSE_BIT(site.finding->cause);
        scenario->target_calls = call_set_create(model->trace);
        sites_add_calls(model, chosen, &scenario->target_calls);
    }
    free(chosen);
    return is_part;
}

static void replay_largest_sites(const struct trial *trial, const struct finding *first,
                                 const struct finding *end, size_t most)
{
    struct site_try *sites = memory_zeroed(most, sizeof *sites);
    struct scenario *scenarios = memory_zeroed(most, sizeof *scenarios);
    struct outcome *outcomes = memory_zeroed(most, sizeof *outcomes);
    size_t count = 0;
    for (size_t taken = 0; taken < most && (sites[count] = take_largest_site(first, end)).share;
         taken++) {
        const struct gain *whole = &sites[count].finding->gain;
        sites[count].share->gain = gain_part(whole, whole->ns);
        count += make_scenario(&scenarios[count], trial, sites[count]);
    }
    forecast_try_each(&trial->forecast, scenarios, count, outcomes);
    for (size_t i = 0; i < count; i++) {
        sites[i].share->gain = gain_part(&sites[i].finding->gain, max64(0, outcomes[i].gain_ns));
        call_set_free(&scenarios[i].target_calls);
    }
    free(outcomes);
    free(scenarios);
    free(sites);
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
    replay_largest_sites(trial, findings->items + first, end, (size_t)replays);
    for (struct finding *finding = findings->items + first; finding < end; finding++) {
        array_sort(&finding->sites, compare_sites);
        if (finding->sites.count)
            finding->evidence.example = finding->sites.items[0].evidence.example;
    }
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        array_free(&by_cause[cause]);
}
