#include "viewer-cli/analysis/steps/phases.h"

/* All of these are choices, and no measurements. Shares of the GPU's work that the beginning and
 * the end may hold. */
#define START_UP_WORK 0.4
#define WIND_DOWN_WORK 0.1

enum {
    TIMES_LONGER = HOST_WORK_NS / SHORTEST_PHASE_GAP_NS, /* than the longest gap in the middle */
    SPAN_FRACTION =
        10,            /* a phase that idles for less than this part of the span is not set apart */
    TAIL_FRACTION = 5, /* after the last step, this part of that is enough */
};

/* Of a run in bursts, only a share of any time was recorded. */
static int64_t long_idle_ns(const struct usage *usage, int64_t length_ns)
{
    double share = (double)usage->span_ns / (double)max64(usage->last_ns - usage->first_ns, 1);
    return (int64_t)(share * (double)length_ns) / SPAN_FRACTION;
}

struct phases phases_find(const struct usage *usage, const idle_list *stretches, int64_t omitted_ns)
{
    int64_t first_ns = usage->first_ns;
    int64_t last_ns = usage->last_ns;
    int64_t early_ns = (int64_t)(START_UP_WORK * (double)usage->busy_ns);
    int64_t late_ns = (int64_t)((1 - WIND_DOWN_WORK) * (double)usage->busy_ns);
    int64_t long_ns = max64(HOST_WORK_NS, TIMES_LONGER * omitted_ns);
    array_each (stretch, stretches)
        if (stretch->busy_before_ns > early_ns && stretch->busy_before_ns < late_ns &&
            !stretch->is_pause)
            long_ns = max64(long_ns, TIMES_LONGER * (stretch->end_ns - stretch->start_ns));

    struct phases phases = {
        .steady_from_ns = first_ns, .steady_to_ns = last_ns, .busy_to_ns = usage->busy_ns};
    int64_t early_idle_ns = 0;
    int64_t late_idle_ns = 0;
    array_each (stretch, stretches) {
        int64_t length_ns = stretch->end_ns - stretch->start_ns;
        /* Work that was queued in good time is past its start-up, however long it then waits. */
        if (stretch->is_queued || stretch->is_pause)
            continue;
        if (length_ns >= long_ns && stretch->busy_before_ns <= early_ns) {
            phases.steady_from_ns = stretch->end_ns;
            phases.busy_from_ns = stretch->busy_before_ns;
            early_idle_ns += length_ns;
        } else if (length_ns >= long_ns) {
            phases.steady_to_ns = min64(phases.steady_to_ns, stretch->start_ns);
            phases.busy_to_ns = min64(phases.busy_to_ns, stretch->busy_before_ns);
            late_idle_ns += length_ns;
        }
    }
    if (early_idle_ns < long_idle_ns(usage, phases.steady_to_ns - first_ns)) {
        phases.steady_from_ns = first_ns;
        phases.busy_from_ns = 0;
    }
    if (late_idle_ns < long_idle_ns(usage, last_ns - phases.steady_from_ns)) {
        phases.steady_to_ns = last_ns;
        phases.busy_to_ns = usage->busy_ns;
    }
    return phases;
}

void phases_narrow_to_steps(struct phases *phases, const struct usage *usage,
                            const struct steps *steps)
{
    if (!steps->all.count)
        return;
    int64_t first_ns = steps->all.items[steps->warm_up].start_ns;
    int64_t last_ns = steps->last_ns;
    if (first_ns >= phases->steady_to_ns || last_ns <= phases->steady_from_ns)
        return;
    int64_t long_ns = max64(HOST_WORK_NS, long_idle_ns(usage, last_ns - first_ns));
    int64_t idle_before_ns =
        first_ns - phases->steady_from_ns - (steps->busy_before_ns - phases->busy_from_ns);
    int64_t idle_after_ns =
        phases->steady_to_ns - last_ns - (phases->busy_to_ns - steps->busy_by_end_ns);
    /* A program that marks its steps, or has a loop to warm up, shows where its set-up ends. */
    if (steps->warm_up || steps->has_twins || steps->range_name != NONE ||
        idle_before_ns >= long_ns)
        phases->steady_from_ns = max64(phases->steady_from_ns, first_ns);
    /* What follows the last step never repeats, so it must not give a finding about the steps. */
    if (idle_after_ns >= max64(HOST_WORK_NS, long_ns / TAIL_FRACTION))
        phases->steady_to_ns = min64(phases->steady_to_ns, last_ns);
}
