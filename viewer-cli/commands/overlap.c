#include "viewer-cli/render/overlap.h"

#include "viewer-cli/commands/study.h"

static int report(struct invocation *invocation, const struct study *study, void *top)
{
    struct overlap overlap;
    overlap_analyse(&overlap, &study->model, study->selected);
    if (invocation->as_json)
        render_overlap_json(&study->subject, &overlap);
    else
        render_overlap_text(&study->subject, &overlap, (size_t) * (int64_t *)top);
    overlap_free(&overlap);
    return STATUS_DONE;
}

static int run(struct invocation *invocation)
{
    int64_t top = 0;
    return option_integer(invocation, "top", 1, &top) ? study_run(invocation, report, &top)
                                                      : STATUS_USAGE;
}

const struct command overlap_command = {
    .name = "overlap",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY,
    .summary = "why streams did not overlap, and what each fix would gain",
    .details = "Gives each GPU a verdict, and ranks the causes of its waits by how much shorter a "
               "replay of the trace gets without them. TRACE defaults to trace.db.",
    .example = "ktrace overlap trace.db --range step",
    .options =
        (const struct option_spec[]){{"top", "N", "spell out N findings (default: up to 3)"}, {0}},
    .run = run,
};
