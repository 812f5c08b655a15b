#include "viewer-cli/render/export.h"

#include "viewer-cli/commands/output.h"

#include <string.h>

static const struct {
    const char *name;
    struct output_format format;
} formats[] = {
    {"perfetto", {"trace.perfetto.json.gz", "open it in Perfetto", render_perfetto, true}},
    {"csv", {"-", "a row for each operation", render_csv}},
};

static int run(struct invocation *invocation)
{
    const char *name = option_value(invocation, "format");
    for (size_t i = 0; name && i < COUNT_OF(formats); i++)
        if (strcmp(name, formats[i].name) == 0)
            return output_render(invocation, &formats[i].format);
    return name
               ? refuse(invocation, STATUS_USAGE, "--format takes perfetto or csv, not '%s'", name)
               : refuse(invocation, STATUS_USAGE, "export needs --format perfetto or --format csv");
}

const struct command export_command = {
    .name = "export",
    .operands = "[TRACE]",
    .most_operands = 1,
    .traits = COMMAND_JSON | COMMAND_FILTERS,
    .summary = "write a trace for Perfetto, or as CSV",
    .details = "perfetto is gzipped Chrome JSON, with arrows from each blocker to what it held; a "
               "name that ends in .json is not compressed. csv has a row for each operation, with "
               "the cause of its wait. TRACE defaults to trace.db.",
    .example = "ktrace export trace.db --format perfetto -o run.json.gz",
    .options =
        (const struct option_spec[]){
            {"format", "perfetto|csv", "what to write"},
            {"output", "FILE",
             "where, or - for stdout (default trace.perfetto.json.gz, and - for csv)", 'o'},
            {0}},
    .run = run,
};
