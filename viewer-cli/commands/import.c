#include "viewer-cli/import/import.h"

#include "schema/reader_load.h"
#include "viewer-cli/commands/output.h"
#include "viewer-cli/render/answers/saved.h"

static int save(struct invocation *invocation, sqlite3 *database, const char *source,
                struct trace *trace)
{
    const char *input = invocation->operands[0];
    const char *path = output_path(invocation, "trace.db");
    struct outfile out;
    if (!reader_load(database, trace, &invocation->error))
        return refuse(invocation, STATUS_BAD_INPUT, "%s: %s", input, invocation->error.text);
    int status = output_open(invocation, &out, path, input, true);
    if (status != STATUS_DONE)
        return status;
    char *moved_to = NULL;
    bool ok = import_save(database, out.file, &invocation->error) &&
              outfile_commit(&out, &moved_to, &invocation->error);
    if (ok)
        render_imported(trace, source, path, moved_to, invocation->as_json);
    outfile_discard(&out);
    free(moved_to);
    return ok ? STATUS_DONE : STATUS_BAD_INPUT;
}

static int run(struct invocation *invocation)
{
    const char *source;
    struct trace trace = {0};
    sqlite3 *database = import_open(invocation->operands[0], &source, &invocation->error);
    int status = database ? save(invocation, database, source, &trace) : STATUS_BAD_INPUT;
    trace_free(&trace);
    sqlite3_close(database);
    return status;
}

const struct command import_command = {
    .name = "import",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .traits = COMMAND_JSON,
    .summary = "keep another profiler's trace as one of ktrace's",
    .details =
        "Every command opens the JSON of torch.profiler, SQLite exports of Nsight Systems and "
        "nvprof "
        "databases as they are, gzipped or not. Importing once makes later commands quicker. An "
        "earlier trace moves to a numbered name.",
    .example = "ktrace import rank0.pt.trace.json.gz -o rank0.db",
    .options = (const struct option_spec[]){{.name = "output",
                                             .value = "FILE",
                                             .help = "the trace to write (default trace.db)",
                                             .letter = 'o'},
                                            {0}},
    .run = run,
};
