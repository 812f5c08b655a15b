#include "viewer-cli/model/explain/slowdowns.h"

#include "viewer-cli/model/explain/solo.h"

/* Durations that spread by less than this share are those of the same work. */
#define SAME_WORK 0.1
/* The share of its time that a kernel must have had company for, to count as evidence. */
#define ACCOMPANIED 0.75

struct tally {
    double alone, alone_ns, alone_squares;
    double accompanied, accompanied_ns, kernels;
    double load, load_squares, load_ns, most_load;
};

static void count_in(struct tally *tally, const struct company *company)
{
    if (company->accompanied < 1 - 1 / SLOWED) {
        tally->alone++;
        tally->alone_ns += company->roomy_ns;
        tally->alone_squares += (double)company->roomy_ns * company->roomy_ns;
    } else if (company->accompanied >= ACCOMPANIED) {
        tally->accompanied++;
        tally->accompanied_ns += company->roomy_ns;
        tally->kernels += company->kernels;
        tally->load += company->load;
        tally->load_squares += (double)company->load * company->load;
        tally->load_ns += (double)company->load * company->roomy_ns;
        tally->most_load = greater(tally->most_load, company->load);
    }
}

static struct slowdown slowdown_of(const struct tally *tally)
{
    double mean_ns = tally->alone > 0 ? tally->alone_ns / tally->alone : 0;
    if (mean_ns < 1 ||
        tally->alone_squares / tally->alone > (1 + SAME_WORK * SAME_WORK) * mean_ns * mean_ns)
        return (struct slowdown){0};
    struct slowdown slowdown = {(int64_t)mean_ns};
    if (tally->load_squares <= 0)
        return slowdown;
    /* Company makes nothing faster, and nothing much slower than taking turns would. */
    double factor = tally->accompanied_ns / tally->accompanied / mean_ns;
    double most = tally->kernels / tally->accompanied;
    if (factor < 1 - SAME_WORK || factor > most * (1 + 2 * SAME_WORK))
        return slowdown;
    /* The line through "no company, no slowdown" that fits best. */
    double slope = (tally->load_ns / mean_ns - tally->load) / tally->load_squares;
    return (struct slowdown){slowdown.alone_ns, greater(1, factor), greater(0, slope),
                             tally->most_load};
}

struct slowdown *slowdowns_measure(const struct model *model)
{
    const struct trace *trace = model->trace;
    struct company *companies = solo_survey(model);
    struct tally *tallies = memory_zeroed(trace->shapes.count, sizeof *tallies);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        count_in(&tallies[trace->ops.items[op].shape], &companies[op]);
    struct slowdown *slowdowns = memory_zeroed(trace->shapes.count, sizeof *slowdowns);
    for (size_t shape = 0; shape < trace->shapes.count; shape++)
        slowdowns[shape] = slowdown_of(&tallies[shape]);
    free(tallies);
    free(companies);
    return slowdowns;
}

void contention_estimate(struct contention *contention, const struct model *model,
                         enum outlook outlook)
{
    *contention = (struct contention){outlook, solo_durations(model, outlook)};
}
