#include "viewer-cli/render/answers/diff.h"

#include "viewer-cli/commands/study.h"

static void compare(const struct invocation *invocation, const struct run_summary *digests,
                    size_t top)
{
    struct health health = {.is_complete = true};
    diff_warn_of_gpus(&health, &digests[0], &digests[1]);
    for (int side = 0; side < 2; side++)
        health_merge(&health, &digests[side].health, invocation->operands[side]);
    struct diff diff;
    diff_analyse(&diff, &digests[0], &digests[1]);
    if (invocation->as_json)
        render_diff_json(&health, &diff);
    else
        render_diff_text(&health, &diff, top);
    diff_free(&diff);
    health_free(&health);
}

static int run(struct invocation *invocation)
{
    int64_t top = 15;
    struct run_summary digests[2] = {0};
    int status = option_integer(invocation, "top", 1, &top) ? STATUS_DONE : STATUS_USAGE;
    for (int side = 0; side < 2 && status == STATUS_DONE; side++)
        status = study_summarize(invocation, invocation->operands[side], &digests[side]);
    if (status == STATUS_DONE)
        compare(invocation, digests, (size_t)top);
    run_summary_free(&digests[0]);
    run_summary_free(&digests[1]);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .least_operands = 2,
    .most_operands = 2,
    .traits = COMMAND_JSON | COMMAND_FILTERS,
    .summary = "what changed between two runs",
    .details = "Compares two traces, in all, and per step where both have steps of one kind: the "
               "causes that came and "
               "went, and the kernels whose time, registers or occupancy moved beyond the noise. "
               "The filters apply to both.",
    .example = "ktrace diff trace.1.db trace.db",
    .options =
        (const struct option_spec[]){
            {.name = "top", .value = "N", .help = "list N kernels (default 15)"}, {0}},
    .run = run,
};
