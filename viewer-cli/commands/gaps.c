#include "viewer-cli/render/gaps.h"

#include "viewer-cli/commands/study.h"

static int report(struct invocation *invocation, const struct study *study, void *top)
{
    ARRAY(struct device_gaps) devices = {0};
    for (uint32_t device = 0; device < study->trace.devices.count; device++) {
        bool *scope = selection_on_device(&study->model, study->selected, device);
        if (selection_first(&study->model, scope) != NONE) {
            struct device_gaps gaps;
            gaps_analyse(&gaps, &study->model, device, scope, (size_t) * (int64_t *)top);
            array_push(&devices, gaps);
        }
        free(scope);
    }
    if (invocation->as_json)
        render_gaps_json(&study->subject, devices.items, devices.count);
    else
        render_gaps_text(&study->subject, devices.items, devices.count);
    array_each (gaps, &devices)
        gaps_free(gaps);
    array_free(&devices);
    return STATUS_DONE;
}

static int run(struct invocation *invocation)
{
    int64_t top = 5;
    return option_integer(invocation, "top", 1, &top) ? study_run(invocation, report, &top)
                                                      : STATUS_USAGE;
}

const struct command gaps_command = {
    .name = "gaps",
    .operands = "[TRACE]",
    .most_operands = 1,
    .traits = COMMAND_JSON | COMMAND_FILTERS,
    .summary = "why the GPU sat idle",
    .details = "Splits the time in which a GPU ran nothing over its causes, which add up to it "
               "exactly, and lists the longest gaps. TRACE defaults to trace.db.",
    .example = "ktrace gaps trace.db --from 2s",
    .options =
        (const struct option_spec[]){{"top", "N", "list the N longest gaps (default 5)"}, {0}},
    .run = run,
};
