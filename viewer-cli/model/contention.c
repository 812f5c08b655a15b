#include "viewer-cli/model/contention.h"

#include <math.h>
#include <stdlib.h>

/* By how much a measured sensitivity may be off beside other kernels, and how far beyond the
 * measured load it still holds. This and the next two were chosen on the tuning sizes of
 * bench/accuracy.py, on an H100. */
#define SEEN_MARGIN 1.2

/* At worst, the load is this many times the typical one, and kernels that evict each other from the
 * caches take this much longer than they would in turn. */
#define WORST_LOAD 1.5
#define THRASHING 1.1

/* A kernel that only streams through memory still asks this much of the SMs, of what a typical one
 * would. Set from one pair on an H200, each of which filled half of every SM. */
#define STREAMING_SHARE 0.1

/* A kernel ends with its busiest SM, which holds up to this many blocks more than the average.
 * Chosen on the tuning sizes. */
#define UNEVEN_BLOCKS 0.4

/* By how much a slowdown that rests on stalls may be off. And at worst, each unit of the others'
 * demand on a memory that is far from full adds this much to its latency. Both were chosen on the
 * tuning sizes, on an H200. */
#define SAMPLED_MARGIN 1.3
#define EARLY_QUEUE 0.6

/* Choices. A load that should slow nothing still counts as a little pressure, so that a slowdown
 * seen beside it can be replayed. From the second on, a measurement also predicts heavier company.
 */
#define LIGHT_PRESSURE 0.2
#define HEAVY_PRESSURE 0.2

/* Choices: from so many kernels on, speeds stay until the demand has changed by this share. */
#define CROWD 8
#define CROWD_DRIFT 0.1

static const double margins[OUTLOOK_COUNT] = {1, 1 / SEEN_MARGIN, SEEN_MARGIN};

struct demand contention_demand(const struct footprint *footprint, int64_t blocks)
{
    double typical = footprint->block_load * (double)blocks;
    double memory = footprint->block_bandwidth * (double)blocks;
    bool is_sampled = footprint->sampled_load > 0;
    return (struct demand){
        .load = lesser(1, greater(typical, memory)),
        .sms = is_sampled ? footprint->sampled_load * (double)blocks
                          : typical * greater(1 - footprint->memory_share, STREAMING_SHARE),
        .memory = memory,
        .blocks_per_sm = (double)blocks / greater(footprint->sms, 1),
        .guessed = (!is_sampled || footprint->is_guess) && blocks};
}

/* On the tuning sizes, the third power fits a typical kernel on an H100, and reads of an H200's
 * memory. The second fits its schedulers, and its memory under reads and writes by turns. */
double contention_queueing(enum knee knee, double demand)
{
    return knee == KNEE_SHARP ? cbrt(1 + demand * demand * demand) : sqrt(1 + demand * demand);
}

double contention_demand_at(enum knee knee, double utilization)
{
    double square = utilization * utilization;
    return utilization / (knee == KNEE_SHARP ? cbrt(1 - square * utilization) : sqrt(1 - square));
}

struct company contention_company(const struct demand *all)
{
    double busiest = lesser(ceil(all->blocks_per_sm), all->blocks_per_sm + UNEVEN_BLOCKS);
    struct company company = {.all = *all};
    for (enum knee knee = 0; knee < KNEE_COUNT; knee++)
        company.queues[knee] = (struct queues){
            .sms = all->blocks_per_sm <= 1
                       ? 0
                       : contention_queueing(knee, all->sms * busiest / all->blocks_per_sm),
            .memory = all->memory > 0 ? contention_queueing(knee, all->memory) : 1};
    return company;
}

bool contention_has_changed(const struct company *company, const struct demand *all, size_t count)
{
    return count <= CROWD || fabs(all->load - company->all.load) > CROWD_DRIFT * all->load ||
           fabs(all->memory - company->all.memory) > CROWD_DRIFT * greater(all->memory, 1);
}

/* Its duration alone is that of full waves, however few of its blocks are resident now. It feels a
 * longer queue for the time that it spends on the resource, or keeps it busy. */
static struct solo solo_of(const struct footprint *footprint)
{
    struct demand alone = contention_demand(footprint, footprint_first_wave(footprint));
    double sms = alone.sms * ceil(alone.blocks_per_sm) / alone.blocks_per_sm;
    struct queues queues = {
        .sms = contention_queueing(footprint->sms_knee, sms),
        .memory = alone.memory > 0 ? contention_queueing(footprint->memory_knee, alone.memory) : 1};
    return (struct solo){
        queues,
        {greater(1 - footprint->memory_share, sms / queues.sms),
         alone.memory > 0 ? greater(footprint->memory_share, alone.memory / queues.memory) : 0}};
}

static double likely_factor(struct contender *own, const struct company *company)
{
    if (own->solo.queues.memory <= 0)
        own->solo = solo_of(own->footprint);
    const struct solo *solo = &own->solo;
    double sms = company->queues[own->footprint->sms_knee].sms / solo->queues.sms;
    double memory = company->queues[own->footprint->memory_knee].memory / solo->queues.memory;
    return 1 + greater(0, greater(solo->felt.sms * (sms - 1), solo->felt.memory * (memory - 1)));
}

static double sampled_factor(enum outlook outlook, struct contender *own,
                             const struct company *company)
{
    double added = likely_factor(own, company) - 1;
    if (outlook != OUTLOOK_WORST)
        return 1 + (outlook == OUTLOOK_BEST ? added / SAMPLED_MARGIN : added);
    double others = (company->all.memory - own->demand.memory) / own->solo.queues.memory;
    return 1 + greater(SAMPLED_MARGIN * added, EARLY_QUEUE * own->solo.felt.memory * others);
}

static double unseen_factor(enum outlook outlook, struct contender *own,
                            const struct company *company)
{
    if (!company->all.guessed)
        return sampled_factor(outlook, own, company);
    if (outlook == OUTLOOK_BEST)
        return 1;
    double likely = likely_factor(own, company);
    /* Memory gets slower with each request in flight, long before its bandwidth is used up. */
    double others = company->all.load - own->demand.load;
    double in_turns = 1 + THRASHING * others / own->demand.load;
    return outlook == OUTLOOK_LIKELY ? likely
                                     : greater(likely, lesser(in_turns, 1 + WORST_LOAD * others));
}

double contention_pressure(struct contender *own, const struct company *company)
{
    double others = company->all.load - own->demand.load;
    return own->demand.load > 0 && others > 0
               ? likely_factor(own, company) - 1 + LIGHT_PRESSURE * others
               : 0;
}

double contention_factor(const struct slowdown *seen, enum outlook outlook, struct contender *own,
                         const struct company *company)
{
    if (own->demand.load <= 0 || company->all.load <= own->demand.load)
        return 1;
    if (seen->factor <= 0)
        return unseen_factor(outlook, own, company);
    double pressure = contention_pressure(own, company);
    double known = SEEN_MARGIN * seen->most_pressure;
    double sensitivity = seen->sensitivity * margins[outlook];
    if (outlook == OUTLOOK_BEST || pressure <= known)
        return 1 + sensitivity * lesser(pressure, known);
    /* A slowdown measured beside a small kernel does not predict the slowdown beside a large one.
     * One measured beside a large kernel does. */
    if (seen->most_pressure < HEAVY_PRESSURE)
        return greater(1 + sensitivity * known, unseen_factor(outlook, own, company));
    return greater(1 + sensitivity * pressure,
                   outlook == OUTLOOK_LIKELY ? 1 : unseen_factor(outlook, own, company));
}

void contention_free(struct contention *contention)
{
    free(contention->alone_ns);
}
