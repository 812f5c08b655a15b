#include "viewer-cli/commands/study.h"

#include "base/progress.h"
#include "schema/reader.h"
#include "viewer-cli/commands/inputs.h"
#include "viewer-cli/import/import.h"
#include "viewer-cli/model/explain/model_build.h"

static bool load(struct study *study, const char *path, bool skips_host, struct error *error)
{
    sqlite3 *database = import_open(path, &study->source, error);
    if (!database)
        return false;
    bool ok = reader_load_part(
        database, (struct reader_part){study->filter.from_ns, study->filter.to_ns, skips_host},
        &study->trace, error);
    sqlite3_close(database);
    return ok || fail(error, "%s: %s", path, error->text);
}

struct order {
    struct filter filter;
    bool is_filtered;
    study_reporter *report;
    void *context;
};

static int study_one(struct invocation *invocation, const char *path, void *context)
{
    const struct order *order = context;
    struct study study = {.filter = order->filter};
    bool skips_host = invocation->depth == DEPTH_SHAPES && !order->filter.range;
    memory_reuse_large_blocks(false);
    if (!load(&study, path, skips_host, &invocation->error)) {
        trace_free(&study.trace);
        return STATUS_BAD_INPUT;
    }
    if (skips_host)
        model_build_shapes(&study.model, &study.trace);
    else if (invocation->depth == DEPTH_GATES)
        model_build_gates(&study.model, &study.trace);
    else
        model_build(&study.model, &study.trace);
    progress_clear();
    memory_reuse_large_blocks(true);
    health_of_trace(&study.health, &study.trace);
    health_add_doubts(&study.health, &study.model);
    study.selected = selection_from_filter(&study.model, &order->filter, &invocation->error);
    study.shell_path = text_shell_word(path);
    study.subject = (struct subject){study.shell_path,   &study.model,  study.selected,
                                     order->is_filtered, &study.health, path};

    int status = study.selected ? order->report(invocation, &study, order->context) : STATUS_USAGE;
    free(study.shell_path);
    free(study.selected);
    health_free(&study.health);
    model_free(&study.model);
    trace_free(&study.trace);
    return status;
}

int study_run(struct invocation *invocation, study_reporter *report, void *context)
{
    struct order order = {.report = report, .context = context};
    return options_filter(invocation, &order.filter, &order.is_filtered)
               ? inputs_each(invocation, study_one, &order)
               : STATUS_USAGE;
}

int study_file(struct invocation *invocation, const char *path, study_reporter *report,
               void *context)
{
    struct order order = {.report = report, .context = context};
    return options_filter(invocation, &order.filter, &order.is_filtered)
               ? study_one(invocation, path, &order)
               : STATUS_USAGE;
}

static int summarize(struct invocation *invocation, const struct study *study, void *summary)
{
    (void)invocation;
    run_summary_make(summary, &study->model, study->selected, &study->health);
    return STATUS_DONE;
}

int study_summarize(struct invocation *invocation, const char *path, struct run_summary *summary)
{
    *summary = (struct run_summary){0};
    return study_file(invocation, path, summarize, summary);
}

struct interval study_window(const struct study *study, int64_t first_ns, int64_t last_ns)
{
    return (struct interval){max64(first_ns, study->filter.from_ns),
                             min64(last_ns, study->filter.to_ns)};
}
