#include "viewer-cli/render/report.h"

#include "viewer-cli/commands/output.h"

static int run(struct invocation *invocation)
{
    return output_render(invocation,
                         &(struct output_format){"report.html", "open it in a browser",
                                                 render_report, .reading = READING_CENSUS, true});
}

const struct command report_command = {
    .name = "report",
    .operands = "[TRACE]",
    .most_operands = 1,
    .traits = COMMAND_JSON | COMMAND_FILTERS,
    .summary = "the findings and the timeline, as one HTML file",
    .details = "Writes a page that works offline: the verdict, the findings, a timeline that zooms "
               "and pans, and the kernels. TRACE defaults to trace.db.",
    .example = "ktrace report trace.db -o report.html",
    .options =
        (const struct option_spec[]){
            {"output", "FILE", "the page to write (default report.html)", 'o'}, {0}},
    .run = run,
};
