#include "viewer-cli/analysis/views/check.h"

static bool is_made_in_each_step(const struct run_summary *summary,
                                 const struct blocking_site *site)
{
    /* Nothing follows the call of the last step. */
    int64_t steps = 0;
    array_each (device, &summary->devices)
        steps = max64(steps, device->steps);
    return site->steady_count >= max64(steps - 1, 2);
}

static void forbid(failure_list *failures, const struct run_summary *summary, enum cause cause)
{
    size_t known = failures->count;
    array_each (site, &summary->blocking)
        if (site->cause == cause && is_made_in_each_step(summary, site))
            array_push(failures,
                       (struct failure){.kind = FAILURE_CALL, .cause = cause, .site = site});
    bool has_calls = failures->count > known;
    array_each (device, &summary->devices)
        if (!has_calls && device->causes[cause].is_of_note && !device->causes[cause].carries_data)
            array_push(failures,
                       (struct failure){.kind = FAILURE_FINDING, .cause = cause, .device = device});
}

static bool has_lost_occupancy(const struct kernel_summary *before,
                               const struct kernel_summary *after)
{
    struct block_needs lighter = after->needs;
    lighter.registers = before->needs.registers;
    return after->needs.registers > lighter.registers && after->occupancy > 0 &&
           occupancy_compute(&after->arch, lighter).fraction > after->occupancy;
}

static void compare(failure_list *failures, const struct run_summary *baseline,
                    const struct run_summary *summary)
{
    if (!baseline->devices.count || !baseline->health.is_complete || *baseline->health.failure) {
        array_push(failures, (struct failure){.kind = FAILURE_UNFIT_BASELINE});
        return;
    }
    if (baseline->has_sites != summary->has_sites && summary->blocking.count) {
        array_push(failures, (struct failure){.kind = FAILURE_UNLIKE_BASELINE});
    } else {
        bool *is_new = blocking_new(&baseline->blocking, &summary->blocking);
        array_each (site, &summary->blocking)
            if (is_new[site - summary->blocking.items])
                array_push(
                    failures,
                    (struct failure){.kind = FAILURE_NEW_SITE, .cause = site->cause, .site = site});
        free(is_new);
    }
    array_each (kernel, &summary->kernels) {
        const struct kernel_summary *before = run_summary_kernel(baseline, kernel->name);
        if (before && has_lost_occupancy(before, kernel))
            array_push(failures, (struct failure){
                                     .kind = FAILURE_REGISTERS, .before = before, .after = kernel});
    }
}

/* A rule that cannot be tested does not pass. */
static void limit_memory(failure_list *failures, const struct run_summary *summary,
                         const struct check_rules *rules)
{
    bool knows_growth = false;
    array_each (memory, &summary->memories) {
        knows_growth |= memory->growth_bytes >= 0;
        if (rules->most_bytes >= 0 && memory->peak_bytes > rules->most_bytes)
            array_push(failures, (struct failure){.kind = FAILURE_MEMORY, .memory = memory});
        if (rules->most_growth_bytes >= 0 && memory->growth_bytes > rules->most_growth_bytes)
            array_push(failures, (struct failure){.kind = FAILURE_GROWTH, .memory = memory});
    }
    if (rules->most_bytes >= 0 && (summary->lacks_memory || !summary->memories.count))
        array_push(failures, (struct failure){.kind = FAILURE_UNKNOWN_MEMORY});
    if (rules->most_growth_bytes >= 0 && (summary->lacks_memory || !knows_growth))
        array_push(failures, (struct failure){.kind = FAILURE_UNKNOWN_GROWTH});
}

failure_list check_run(const struct run_summary *summary, const struct check_rules *rules)
{
    failure_list failures = {0};
    if (*summary->health.failure)
        array_push(&failures, (struct failure){.kind = FAILURE_PROGRAM});
    if (!summary->devices.count)
        array_push(&failures, (struct failure){.kind = FAILURE_EMPTY});
    if (!summary->health.is_complete)
        array_push(&failures, (struct failure){.kind = FAILURE_INCOMPLETE});
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (rules->forbidden & CAUSE_BIT(cause))
            forbid(&failures, summary, cause);
    array_each (device, &summary->devices) {
        const struct usage *usage = &device->whole;
        double percent_ns = (double)max64(usage->span_ns, 1) / 100;
        if (rules->most_idle_percent >= 0 &&
            (double)(usage->span_ns - usage->busy_ns) / percent_ns > rules->most_idle_percent)
            array_push(&failures, (struct failure){.kind = FAILURE_IDLE, .device = device});
        if ((double)usage->overlap_ns / percent_ns < rules->least_overlap_percent)
            array_push(&failures, (struct failure){.kind = FAILURE_OVERLAP, .device = device});
    }
    limit_memory(&failures, summary, rules);
    if (rules->baseline)
        compare(&failures, rules->baseline, summary);
    return failures;
}
