#include "viewer-cli/commands/study.h"

#include "schema/reader.h"
#include "viewer-cli/import/import.h"

static bool load(struct study *study, const char *path, struct error *error)
{
    sqlite3 *database = import_open(path, &study->source, error);
    if (!database)
        return false;
    bool ok = reader_load(database, &study->trace, error);
    sqlite3_close(database);
    return ok || fail(error, "%s: %s", path, error->text);
}

int study_run(struct invocation *invocation, study_reporter *report, void *context)
{
    const char *path = invocation->operand_count ? invocation->operands[0] : "trace.db";
    struct study study = {0};
    struct filter filter;
    bool is_filtered;
    if (!options_filter(invocation, &filter, &is_filtered))
        return STATUS_USAGE;
    if (!load(&study, path, &invocation->error)) {
        trace_free(&study.trace);
        return STATUS_BAD_INPUT;
    }
    model_build(&study.model, &study.trace);
    health_of_trace(&study.health, &study.trace);
    health_add_doubts(&study.health, &study.model);
    study.selected = selection_from_filter(&study.model, &filter, &invocation->error);
    study.shell_path = text_shell_word(path);
    study.subject = (struct subject){study.shell_path, &study.model, study.selected, is_filtered,
                                     &study.health};

    int status = study.selected ? report(invocation, &study, context) : STATUS_USAGE;
    free(study.shell_path);
    free(study.selected);
    health_free(&study.health);
    model_free(&study.model);
    trace_free(&study.trace);
    return status;
}
