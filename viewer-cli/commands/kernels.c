#include "viewer-cli/render/kernels.h"

#include "viewer-cli/commands/study.h"

#include <string.h>

#define SORT_KEYS "total, count, mean, min, max, registers, occupancy, waves or name"

struct request {
    size_t sort_key;
    int64_t top;
};

static int report(struct invocation *invocation, const struct study *study, void *context)
{
    const struct request *request = context;
    struct kernel_table table;
    kernels_analyse(&table, &study->model, study->selected, request->sort_key);
    if (invocation->as_json)
        render_kernels_json(&study->subject, &table, (size_t)request->top);
    else
        render_kernels_text(&study->subject, &table, (size_t)request->top,
                            option_value(invocation, "full-names"));
    kernels_free(&table);
    return STATUS_DONE;
}

static int run(struct invocation *invocation)
{
    struct request request = {.top = invocation->as_json ? INT64_MAX : 25};
    const char *sort = option_value(invocation, "sort");
    while (sort && strcmp(kernel_sort_keys[request.sort_key], sort) != 0)
        if (!kernel_sort_keys[++request.sort_key])
            return refuse(invocation, STATUS_USAGE, "cannot sort by '%s'; choose " SORT_KEYS, sort);
    if (!option_integer(invocation, "top", 1, &request.top))
        return STATUS_USAGE;
    return study_run(invocation, report, &request);
}

const struct command kernels_command = {
    .name = "kernels",
    .operands = "[TRACE]",
    .most_operands = 1,
    .traits = COMMAND_JSON | COMMAND_FILTERS,
    .summary = "each kernel's times, registers and occupancy",
    .details =
        "Lists each kernel with its times, its registers for each thread, its theoretical "
        "occupancy, what limits that, and how many times over its grid fills the GPU (waves). "
        "TRACE defaults to trace.db.",
    .example = "ktrace kernels trace.db --sort occupancy",
    .options =
        (const struct option_spec[]){
            {"sort", "KEY", SORT_KEYS "; the default is total"},
            {"top", "N", "list N kernels (default 25; in JSON, all)"},
            {"full-names", NULL, "show whole signatures"},
            {0},
        },
    .run = run,
};
