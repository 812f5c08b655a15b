/* Sets a run's slow beginning and end apart from the part that repeats. */
#pragma once

#include "viewer-cli/analysis/measure/idle.h"
#include "viewer-cli/analysis/measure/usage.h"
#include "viewer-cli/analysis/steps/steps.h"

/* Shorter gaps have no bearing on the phases. */
#define SHORTEST_PHASE_GAP_NS (HOST_WORK_NS / 4)

/* The steady state runs from the start of its first operation to the end of its last. */
struct phases {
    int64_t steady_from_ns, steady_to_ns;
    int64_t busy_from_ns, busy_to_ns; /* the device's busy time by then, until they are narrowed */
};

/* A one-off phase holds little of the GPU's work, and has gaps far longer than any in the middle of
 * the run. `usage` is that of the selection that was idle in `stretches`, which may leave out those
 * of up to `omitted_ns`. */
struct phases phases_find(const struct usage *usage, const idle_list *stretches,
                          int64_t omitted_ns);

/* Also sets apart the warm-up, and what comes before or after the steps if it idles for long. */
void phases_narrow_to_steps(struct phases *phases, const struct usage *usage,
                            const struct steps *steps);

static inline bool phases_hold(const struct phases *phases, int64_t start_ns)
{
    return start_ns >= phases->steady_from_ns && start_ns <= phases->steady_to_ns;
}

static inline bool phases_set_apart(const struct phases *phases, const struct idle_stretch *stretch)
{
    return stretch->end_ns <= phases->steady_from_ns || stretch->end_ns > phases->steady_to_ns;
}
