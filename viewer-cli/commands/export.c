#include "viewer-cli/render/export/csv.h"
#include "viewer-cli/render/export/folded.h"
#include "viewer-cli/render/export/perfetto.h"

#include "viewer-cli/commands/output.h"

#include <string.h>

static const struct {
    const char *name;
    struct output_format format;
} formats[] = {
    {"perfetto",
     {.default_path = "trace.perfetto.json.gz",
      .next_step = "open it in Perfetto",
      .render = render_perfetto,
      .is_gzipped = true}},
    {"csv", {.default_path = "-", .next_step = "a row for each operation", .render = render_csv}},
    {"folded",
     {.default_path = "-", .next_step = "give it to a flame graph tool", .render = render_folded}},
};

static int run(struct invocation *invocation)
{
    const char *name = option_value(invocation, "format");
    for (size_t i = 0; name && i < COUNT_OF(formats); i++)
        if (strcmp(name, formats[i].name) == 0)
            return output_render(invocation, &formats[i].format);
    return name ? refuse(invocation, STATUS_USAGE,
                         "--format takes perfetto, csv or folded, not '%s'", name)
                : refuse(invocation, STATUS_USAGE, "export needs --format perfetto, csv or folded");
}

const struct command export_command = {
    .name = "export",
    .operands = "[TRACE]",
    .most_operands = 1,
    .traits = COMMAND_JSON | COMMAND_FILTERS | COMMAND_ALL_WARNINGS,
    .summary = "write a trace for Perfetto, as CSV, or for a flame graph",
    .details = "perfetto is gzipped Chrome JSON, with arrows from each blocker to what it held; a "
               "name that ends in .json is not compressed. csv has a row for each operation, with "
               "the cause of its wait. folded has a line for each stack, with its nanoseconds "
               "under gpu, idle or one-off. TRACE defaults to trace.db.",
    .example = "ktrace export trace.db --format perfetto -o run.json.gz",
    .options =
        (const struct option_spec[]){
            {.name = "format", .value = "FORMAT", .help = "perfetto, csv or folded"},
            {.name = "output",
             .value = "FILE",
             .help = "where, or - for stdout (default trace.perfetto.json.gz, otherwise -)",
             .letter = 'o'},
            {0}},
    .run = run,
};
