#include "viewer-cli/render/answers/steps.h"

#include "viewer-cli/commands/study.h"

static int report(struct invocation *invocation, const struct study *study, void *top)
{
    struct subject subject = study->subject;
    struct totals totals;
    bool ok = subject_add_up(&subject, &totals, (struct totals_order){0});
    if (ok && invocation->as_json)
        render_steps_json(&subject);
    else if (ok)
        render_steps_text(&subject, (size_t) * (int64_t *)top);
    totals_free(&totals);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

static int run(struct invocation *invocation)
{
    int64_t top = 20;
    return option_integer(invocation, "top", 1, &top) ? study_run(invocation, report, &top)
                                                      : STATUS_USAGE;
}

const struct command steps_command = {
    .name = "steps",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY | COMMAND_IGNORES_LIMITS,
    .summary = "each step of the program's loop, with warm-up set apart",
    .details =
        "Finds the NVTX range that repeats or, without one, the launches that do. A step runs from "
        "its first operation on the GPU to that of the next. Also says how steps drift over a long "
        "run, and when they became slower. TRACE defaults to trace.db.",
    .example = "ktrace steps trace.db",
    .options =
        (const struct option_spec[]){
            {.name = "top", .value = "N", .help = "list the N slowest steps (default 20)"}, {0}},
    .run = run,
};
