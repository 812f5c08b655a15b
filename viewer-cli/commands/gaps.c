#include "viewer-cli/render/answers/gaps.h"

#include "viewer-cli/commands/study.h"

#include <string.h>

struct request {
    int64_t top;
    bool by_range;
};

static int report(struct invocation *invocation, const struct study *study, void *context)
{
    const struct request *request = context;
    device_gaps_list devices = gaps_of_devices(study->model, study->selected, study->subject.census,
                                               (size_t)request->top, request->by_range);
    (invocation->as_json ? render_gaps_json : render_gaps_text)(&study->subject, devices.items,
                                                                devices.count);
    gaps_free_all(&devices);
    return STATUS_DONE;
}

static int run(struct invocation *invocation)
{
    const char *by = option_value(invocation, "by");
    struct request request = {5, by && strcmp(by, "range") == 0};
    if (by && !request.by_range && strcmp(by, "cause") != 0)
        return refuse(invocation, STATUS_USAGE, "--by takes cause or range, not '%s'", by);
    if (!option_integer(invocation, "top", 1, &request.top))
        return STATUS_USAGE;
    invocation->reading = READING_CENSUS;
    invocation->census =
        (struct census_order){.splits_by_range = request.by_range, (size_t)request.top};
    return study_run(invocation, report, &request);
}

const struct command gaps_command = {
    .name = "gaps",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY,
    .summary = "why the GPU sat idle",
    .details = "Splits the time in which a GPU ran nothing over its causes, which add up to it "
               "exactly, and lists the longest gaps. TRACE defaults to trace.db.",
    .example = "ktrace gaps trace.db --from 2s",
    .options =
        (const struct option_spec[]){
            {"top", "N", "list the N longest gaps (default 5)"},
            {"by", "range", "also split the idle time over the NVTX ranges that the host was in"},
            {0}},
    .run = run,
};
