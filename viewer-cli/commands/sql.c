#include "schema/reader_load.h"
#include "viewer-cli/commands/inputs.h"
#include "viewer-cli/import/import.h"
#include "viewer-cli/render/answers/query.h"
#include "viewer-cli/render/phrases/shortage.h"

#include <string.h>

static int query(struct invocation *invocation, sqlite3 *database, struct trace *trace)
{
    struct shortage *shortage = shortage_find(database);
    shortage_tell(shortage, trace);
    shortage_free(shortage);
    struct query_result result;
    struct health health;
    bool uses_ranges = strcasestr(invocation->operands[1], "ranges");
    health_of_trace_without(&health, trace, TOPIC_FILE | (uses_ranges ? 0 : TOPIC_RANGES));
    int status = STATUS_DONE;
    if (!query_run(&result, database, invocation->operands[1], &invocation->error) ||
        !(invocation->as_json ? render_query_json : render_query_text)(&result, &health,
                                                                       &invocation->error))
        status = result.trace_is_at_fault ? STATUS_BAD_INPUT : STATUS_USAGE;
    health_free(&health);
    query_free(&result);
    return status;
}

static int query_one(struct invocation *invocation, const char *path, void *unused)
{
    (void)unused;
    const char *source;
    sqlite3 *database = import_open(path, &source, &invocation->error);
    if (!database)
        return STATUS_BAD_INPUT;
    struct trace trace;
    int status = reader_load_summary(database, &trace, &invocation->error)
                     ? query(invocation, database, &trace)
                     : STATUS_BAD_INPUT;
    if (status == STATUS_BAD_INPUT)
        error_set(&invocation->error, "%s: %s", path, invocation->error.text);
    trace_free(&trace);
    sqlite3_close(database);
    return status;
}

static int run(struct invocation *invocation)
{
    return inputs_each(invocation, query_one, NULL);
}

const struct command sql_command = {
    .name = "sql",
    .operands = "TRACE QUERY",
    .least_operands = 2,
    .most_operands = 2,
    .traits = COMMAND_JSON,
    .summary = "query a trace with SQL",
    .details = "Runs one read-only SQLite query, and prints a table on a terminal or tab-separated "
               "lines elsewhere. The views are kernels, copies, fills, calls, ranges, overheads, "
               "buffers, touches, samples, frames, collectives, graph_nodes, migrations, streams, "
               "threads, graph_edges, devices, readings, backings, refusals, memory_readings, "
               "reserves, processes, settings and health. Filter "
               "with WHERE.",
    .example = "ktrace sql trace.db \"SELECT name, sum(duration_ns) FROM kernels GROUP BY name\"",
    .run = run,
};
