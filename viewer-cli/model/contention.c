#include "viewer-cli/model/contention.h"

#include "viewer-cli/model/solo.h"

/* Durations that spread by less than this share are those of the same work. */
#define SAME_WORK 0.1
/* A smaller slowdown is noise. */
#define SLOWED 1.05
/* The share of its time that a kernel must have had company for, to count as evidence. */
#define ACCOMPANIED 0.75
/* By how much a seen sensitivity may be off in other company, and how far beyond the seen load it
 * still holds. */
#define SEEN_MARGIN 1.2

/* These were chosen on the tuning sizes of bench/accuracy.py. A typical kernel keeps an SM busy
 * with few warps, and with fewer still if each has many registers to hold its work in flight. */
#define SATURATING_WARPS 10.0
#define SATURATING_REGISTERS 24576.0
/* At worst, the load is this many times the typical one, and caches make it dearer than turns. */
#define WORST_LOAD 1.5
#define THRASHING 1.1

double contention_block_load(const struct trace_device *device, const struct footprint *footprint)
{
    const int32_t *taken = footprint->occupancy.taken;
    double of_an_sm = greater(taken[LIMITER_THREADS] / (WARP_THREADS * SATURATING_WARPS),
                              taken[LIMITER_REGISTERS] / SATURATING_REGISTERS);
    return footprint->wave_blocks ? lesser(1, of_an_sm) / device->sms : 0;
}

static double unseen_factor(enum outlook outlook, double own_load, double others)
{
    if (outlook != OUTLOOK_WORST)
        return outlook == OUTLOOK_BEST ? 1 : greater(1, own_load + others);
    /* Memory gets slower with each request in flight, long before its bandwidth is used up. */
    double in_turns = 1 + THRASHING * others / own_load;
    return lesser(in_turns, 1 + WORST_LOAD * others);
}

double contention_factor(const struct slowdown *seen, enum outlook outlook, double own_load,
                         double others)
{
    static const double margins[OUTLOOK_COUNT] = {1, 1 / SEEN_MARGIN, SEEN_MARGIN};
    if (own_load <= 0 || others <= 0)
        return 1;
    if (seen->factor <= 0)
        return unseen_factor(outlook, own_load, others);
    double known_load = SEEN_MARGIN * seen->most_load;
    double sensitivity = seen->sensitivity * margins[outlook];
    if (outlook == OUTLOOK_BEST || others <= known_load)
        return 1 + sensitivity * lesser(others, known_load);
    /* Light company says nothing of heavy company; company that was heavy already does. */
    bool was_heavy = unseen_factor(OUTLOOK_LIKELY, own_load, seen->most_load) >= SLOWED;
    double unseen = unseen_factor(outlook, own_load, others);
    return greater(1 + sensitivity * others, was_heavy && outlook == OUTLOOK_LIKELY ? 1 : unseen);
}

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

void contention_free(struct contention *contention)
{
    free(contention->solo_ns);
}
