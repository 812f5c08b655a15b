#include "viewer-cli/analysis/steps/step_training.h"

#include "viewer-cli/analysis/steps/step_marks.h"
#include "viewer-cli/model/frames.h"

struct tally {
    uint32_t passes, updates;
};

/* The loss is scaled before a backward pass, so an update is what an optimizer does after one.
 * `tallies` is by the stack of the pass. */
static void tally_passes(const struct trace *trace, const visit_list *visits, struct tally *tallies,
                         bool *ends_step)
{
    uint32_t *backward = frames_under(trace, FRAME_BACKWARD);
    uint32_t *forward = frames_under(trace, FRAME_FORWARD);
    uint32_t *optimizer = frames_under(trace, FRAME_OPTIMIZER);
    uint32_t pending = NONE;
    for (size_t at = 0; at < visits->count; at++) {
        uint32_t frame = visits->items[at].frame;
        if (backward[frame] != NONE) {
            tallies[frame].passes++;
            pending = frame;
        } else if (forward[frame] != NONE) {
            pending = NONE;
        } else if (optimizer[frame] != NONE && pending != NONE) {
            tallies[pending].updates++;
            ends_step[at] = true;
            pending = NONE;
        }
    }
    free(optimizer);
    free(forward);
    free(backward);
}

/* A hook or a recomputation inside a pass is visited more often than the pass, so the rarest stack
 * marks the steps. One that updates follow comes first. */
static bool is_better(const struct tally *tally, const struct tally *best)
{
    if (!tally->updates != !best->updates)
        return tally->updates;
    return tally->passes < best->passes;
}

struct training step_training_find(const struct trace *trace, const visit_list *visits)
{
    struct tally *tallies = memory_zeroed(trace->frames.count, sizeof *tallies);
    struct training training = {.ends_step = memory_zeroed(visits->count, sizeof(bool))};
    tally_passes(trace, visits, tallies, training.ends_step);
    uint32_t best = NONE;
    for (uint32_t frame = 0; frame < trace->frames.count; frame++)
        if (tallies[frame].passes >= FEWEST_STEPS &&
            (best == NONE || is_better(&tallies[frame], &tallies[best])))
            best = frame;
    training.backward = best;
    if (best != NONE)
        training.accumulates =
            tallies[best].updates && 3 * tallies[best].updates <= 2 * tallies[best].passes;
    free(tallies);
    return training;
}
