#include "viewer-cli/render/answers/explain.h"

#include "viewer-cli/commands/options.h"

static int run(struct invocation *invocation)
{
    const char *name = invocation->operands[0];
    enum cause cause = name ? cause_named(name) : CAUSE_NONE;
    if (name && !cause)
        return refuse(invocation, STATUS_USAGE,
                      "'%s' is not a cause; \"ktrace explain\" lists them", name);
    if (invocation->as_json)
        render_explain_json(cause);
    else if (option_value(invocation, "markdown"))
        render_explain_markdown();
    else
        render_explain_text(cause);
    return STATUS_DONE;
}

const struct command explain_command = {
    .name = "explain",
    .operands = "[CAUSE]",
    .most_operands = 1,
    .traits = COMMAND_JSON,
    .summary = "what a cause means, and how to fix it",
    .details = "Explains one cause of waiting: how it comes about, its fix, and what the replay "
               "changes to measure that fix. Without CAUSE, lists them all.",
    .example = "ktrace explain pageable-copy",
    .options =
        (const struct option_spec[]){
            {.name = "markdown", .help = "explain every cause, in Markdown"}, {0}},
    .run = run,
};
