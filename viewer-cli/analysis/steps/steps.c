#include "viewer-cli/analysis/steps/steps.h"

#include "viewer-cli/model/median.h"

/* A choice: how much slower than the later ones a step of the warm-up is. */
#define SLOWER 1.5
enum {
    FIRST_FEW = 16, /* a choice: any slow step among so many is taken for warm-up */
};

/* The last step has no next one to end it, so it is left out where there are others. */
static void summarize(struct steps *steps, size_t first)
{
    struct median lengths = {0};
    steps->shortest_ns = INT64_MAX;
    steps->longest_ns = 0;
    for (size_t i = first; i == first || i + 1 < steps->all.count; i++) {
        int64_t length_ns = step_own_ns(&steps->all.items[i]);
        median_add(&lengths, length_ns);
        steps->shortest_ns = min64(steps->shortest_ns, length_ns);
        steps->longest_ns = max64(steps->longest_ns, length_ns);
    }
    steps->median_ns = median_of(&lengths, 0);
}

/* Against the summary of the later steps. One that launches a kernel for the first time need only
 * be slower than most. */
static bool warms_up(const struct steps *steps, size_t index)
{
    const struct step *step = &steps->all.items[index];
    int64_t usual_ns = step->has_first_launch ? steps->median_ns : steps->longest_ns;
    return index + 1 == steps->apart[APART_COMPILATION].last_step ||
           step_own_ns(step) > max64((int64_t)(SLOWER * (double)usual_ns), usual_ns + HOST_WORK_NS);
}

/* One slow step after many at the usual pace ends no warm-up, unless it slows them all by as much.
 */
static bool follows_warm_up(const struct steps *steps, size_t index)
{
    size_t count = index + 1 - steps->warm_up;
    int64_t length_ns = steps->all.items[index].end_ns - steps->all.items[steps->warm_up].start_ns;
    return count <= FIRST_FEW ||
           (double)length_ns > SLOWER * (double)count * (double)steps->median_ns;
}

void steps_find_warm_up(struct steps *steps, int64_t steady_from_ns)
{
    if (!steps->all.count)
        return;
    size_t early = steps->all.count / 3;
    summarize(steps, early);
    for (size_t i = 0; i + 1 < steps->all.count; i++)
        if (steps->all.items[i].start_ns < steady_from_ns ||
            (i < early && warms_up(steps, i) && follows_warm_up(steps, i)))
            steps->warm_up = i + 1;
    summarize(steps, steps->warm_up);
}

void steps_free(struct steps *steps)
{
    array_free(&steps->all);
}
