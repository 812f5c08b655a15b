#include "viewer-cli/render/answers/why.h"

#include "viewer-cli/commands/study.h"

#include <inttypes.h>

struct request {
    int64_t id;
    int64_t top;
};

static int report(struct invocation *invocation, const struct study *study, void *context)
{
    const struct request *request = context;
    uint32_t op = why_find_op(study->trace, request->id);
    if (op == NONE)
        return refuse(invocation, STATUS_USAGE,
                      "the trace has no operation %" PRId64 "; the views list their ids",
                      request->id);
    if (!study->selected[op])
        return refuse(invocation, STATUS_USAGE, "the filters leave operation %" PRId64 " out",
                      request->id);
    struct why_index index;
    struct why why;
    why_index_build(&index, study->model);
    why_analyse(&why, &index, op, (size_t)request->top);
    why.gap = gap_causes_before(&index.advisor, study->model, study->selected, op);
    if (invocation->as_json)
        render_why_json(&study->subject, &why);
    else
        render_why_text(&study->subject, &index, &why);
    why_free(&why);
    why_index_free(&index);
    return STATUS_DONE;
}

static int run(struct invocation *invocation)
{
    struct request request = {.top = 8};
    if (!options_read_integer(invocation, "OP", invocation->operands[1], 1, &request.id) ||
        !option_integer(invocation, "top", 1, &request.top))
        return STATUS_USAGE;
    invocation->reads_around = true;
    invocation->op_id = request.id;
    return study_run(invocation, report, &request);
}

const struct command why_command = {
    .name = "why",
    .operands = "TRACE OP",
    .least_operands = 2,
    .most_operands = 2,
    .traits = COMMAND_JSON | COMMAND_FILTERS,
    .summary = "what one operation waited for",
    .details =
        "Shows when each of an operation's gates opened, and follows its blockers back. If the "
        "GPU was idle before it, also what that gap went to. OP is "
        "an id from another command, or from the kernels, copies or fills view.",
    .example = "ktrace why trace.db 17",
    .options =
        (const struct option_spec[]){{.name = "top",
                                      .value = "N",
                                      .help = "follow the chain through N blockers (default 8)"},
                                     {0}},
    .run = run,
};
