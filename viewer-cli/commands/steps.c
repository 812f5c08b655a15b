#include "viewer-cli/render/answers/steps.h"

#include "viewer-cli/commands/study.h"

static int report(struct invocation *invocation, const struct study *study, void *top)
{
    device_gaps_list devices =
        gaps_of_devices(study->model, study->selected, study->subject.census, 0, false);
    if (invocation->as_json)
        render_steps_json(&study->subject, &devices);
    else
        render_steps_text(&study->subject, &devices, (size_t) * (int64_t *)top);
    gaps_free_all(&devices);
    return STATUS_DONE;
}

static int run(struct invocation *invocation)
{
    int64_t top = 20;
    invocation->reading = READING_CENSUS;
    return option_integer(invocation, "top", 1, &top) ? study_run(invocation, report, &top)
                                                      : STATUS_USAGE;
}

const struct command steps_command = {
    .name = "steps",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY,
    .summary = "each step of the program's loop, with warm-up set apart",
    .details =
        "Finds the NVTX range that repeats or, without one, the launches that do. A step runs from "
        "its first operation on the GPU to that of the next. Also says how steps drift over a long "
        "run, and when they became slower. TRACE defaults to trace.db.",
    .example = "ktrace steps trace.db",
    .options =
        (const struct option_spec[]){{"top", "N", "list the N slowest steps (default 20)"}, {0}},
    .run = run,
};
