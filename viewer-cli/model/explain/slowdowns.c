#include "viewer-cli/model/explain/slowdowns.h"

/* A choice: durations that spread by less than this share are those of the same work. */
#define SAME_WORK 0.1
/* A choice: the share of its time that a kernel must have run beside others, to count as evidence.
 */
#define MOSTLY_SHARED 0.75

struct tally {
    double alone, alone_ns, alone_squares;
    double shared, shared_ns, kernels, cramped;
    double pressure, pressure_squares, pressure_ns, most_pressure;
};

static void count_in(struct tally *tally, const struct sharing *sharing, double weight)
{
    double weighed_ns = weight * sharing->with_room_ns;
    if (sharing->shared < 1 - 1 / SLOWED) {
        tally->alone += weight;
        tally->alone_ns += weighed_ns;
        tally->alone_squares += weighed_ns * sharing->with_room_ns;
    } else if (sharing->lacked_room) {
        tally->cramped += weight;
    } else if (sharing->shared >= MOSTLY_SHARED && weight > 0) {
        tally->shared += weight;
        tally->shared_ns += weighed_ns;
        tally->kernels += weight * sharing->kernels;
        tally->pressure += weight * sharing->pressure;
        tally->pressure_squares += weight * sharing->pressure * sharing->pressure;
        tally->pressure_ns += weighed_ns * sharing->pressure;
        tally->most_pressure = greater(tally->most_pressure, sharing->pressure);
    }
}

static struct slowdown slowdown_of(const struct tally *tally)
{
    double mean_ns = tally->alone > 0 ? tally->alone_ns / tally->alone : 0;
    if (mean_ns < 1 ||
        tally->alone_squares / tally->alone > (1 + SAME_WORK * SAME_WORK) * mean_ns * mean_ns)
        return (struct slowdown){0};
    struct slowdown slowdown = {.alone_ns = (int64_t)mean_ns};
    /* Where a kernel lacked room, its duration does not tell further waves from slower blocks. */
    if (tally->pressure_squares <= 0 || tally->cramped > tally->shared)
        return slowdown;
    /* Sharing the GPU makes no kernel faster, nor much slower than taking turns would. A factor
     * outside those bounds means that the work differed. */
    double factor = tally->shared_ns / tally->shared / mean_ns;
    double most = tally->kernels / tally->shared;
    if (factor < 1 - SAME_WORK || factor > most * (1 + 2 * SAME_WORK))
        return slowdown;
    /* A least-squares line of slowdown against pressure, which is 1 at none. */
    double slope = (tally->pressure_ns / mean_ns - tally->pressure) / tally->pressure_squares;
    return (struct slowdown){.alone_ns = slowdown.alone_ns,
                             .factor = greater(1, factor),
                             .sensitivity = greater(0, slope),
                             .most_pressure = tally->most_pressure};
}

struct slowdown *slowdowns_measure(const struct model *model, const struct sharing *sharings)
{
    const struct trace *trace = model->trace;
    struct tally *tallies = memory_zeroed(trace->op_configs.count, sizeof *tallies);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        count_in(&tallies[trace->ops.items[op].op_config], &sharings[op],
                 trace_weight_of(trace, op));
    struct slowdown *slowdowns = memory_zeroed(trace->op_configs.count, sizeof *slowdowns);
    for (size_t op_config = 0; op_config < trace->op_configs.count; op_config++)
        slowdowns[op_config] = slowdown_of(&tallies[op_config]);
    free(tallies);
    return slowdowns;
}

void contention_estimate(struct contention *contention, const struct model *model,
                         enum outlook outlook)
{
    *contention = (struct contention){outlook, time_alone_estimate(model, outlook)};
}
