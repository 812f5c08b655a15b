#include "viewer-cli/render/answers/gaps.h"

#include "viewer-cli/commands/study.h"

#include <string.h>

static int report(struct invocation *invocation, const struct study *study, void *order)
{
    struct subject subject = study->subject;
    struct totals totals;
    bool ok = subject_add_up(&subject, &totals, *(struct totals_order *)order);
    if (ok)
        (invocation->as_json ? render_gaps_json : render_gaps_text)(&subject);
    totals_free(&totals);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

static int run(struct invocation *invocation)
{
    const char *by = option_value(invocation, "by");
    bool by_range = by && strcmp(by, "range") == 0;
    int64_t top = 5;
    if (by && !by_range && strcmp(by, "cause") != 0)
        return refuse(invocation, STATUS_USAGE, "--by takes cause or range, not '%s'", by);
    if (!option_integer(invocation, "top", 1, &top))
        return STATUS_USAGE;
    return study_run(
        invocation, report,
        &(struct totals_order){.splits_by_range = by_range, .longest_gaps = (size_t)top});
}

const struct command gaps_command = {
    .name = "gaps",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY | COMMAND_IGNORES_LIMITS,
    .summary = "why the GPU sat idle",
    .details = "Splits the time in which a GPU ran nothing over its causes, which add up to it "
               "exactly, and lists the longest gaps. TRACE defaults to trace.db.",
    .example = "ktrace gaps trace.db --from 2s",
    .options =
        (const struct option_spec[]){
            {.name = "top", .value = "N", .help = "list the N longest gaps (default 5)"},
            {.name = "by",
             .value = "range",
             .help = "also split the idle time over the NVTX ranges that the host was in"},
            {0}},
    .run = run,
};
