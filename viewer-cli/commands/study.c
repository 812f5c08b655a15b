#include "viewer-cli/commands/study.h"

#include "base/progress.h"
#include "schema/reader_load.h"
#include "viewer-cli/analysis/scan/extracts.h"
#include "viewer-cli/analysis/waits/lookup.h"
#include "viewer-cli/commands/inputs.h"
#include "viewer-cli/import/import.h"
#include "viewer-cli/model/explain/model_build.h"
#include "viewer-cli/render/phrases/shortage.h"
#include <string.h>

struct order {
    struct filter filter;
    bool is_filtered;
    study_reporter *report;
    void *context;

    /* Of the trace at hand. */
    const char *path;
    const char *source;
    sqlite3 *database;
    const struct segment_plan *plan;
    struct shortage *shortage;
};

/* The topics of warnings that do not bear on the answer. */
static unsigned topics_left_out(const struct invocation *invocation, const struct filter *filter)
{
    unsigned traits = invocation->command->traits;
    if (traits & COMMAND_ALL_WARNINGS)
        return 0;
    const char *by = option_value(invocation, "by");
    bool uses_ranges = filter->range || (by && strcmp(by, "range") == 0);
    bool uses_calls = uses_ranges || by || !(traits & COMMAND_IGNORES_CALLS);
    return TOPIC_FILE | (uses_ranges ? 0 : TOPIC_RANGES) | (uses_calls ? 0 : TOPIC_CALLS) |
           (traits & COMMAND_IGNORES_LIMITS ? TOPIC_LIMITS : 0);
}

static int report_on(struct invocation *invocation, const struct order *order,
                     struct subject subject)
{
    char *shell_path = text_shell_word(order->path);
    subject.path = shell_path;
    subject.name = order->path;
    subject.plan = order->plan;
    subject.is_filtered = order->is_filtered;
    struct study study = {.subject = subject,
                          .filter = order->filter,
                          .source = order->source,
                          .database = order->database,
                          .shortage = order->shortage,
                          .trace = subject.model->trace,
                          .model = subject.model,
                          .selected = subject.selected};
    int status = order->report(invocation, &study, order->context);
    free(shell_path);
    return status;
}

static int report_on_model(struct invocation *invocation, const struct order *order,
                           const struct model *model)
{
    struct health health;
    health_of_trace_without(&health, model->trace, topics_left_out(invocation, &order->filter));
    health_add_warnings(&health, model);
    bool *selected = selection_from_filter(model, &order->filter, &invocation->error);
    int status =
        selected
            ? report_on(invocation, order,
                        (struct subject){.model = model, .selected = selected, .health = &health})
            : STATUS_USAGE;
    free(selected);
    health_free(&health);
    return status;
}

static int study_whole(struct invocation *invocation, const struct order *order, sqlite3 *database)
{
    enum depth depth = depth_for(invocation->depth, &order->filter);
    struct trace trace;
    memory_reuse_large_blocks(false);
    if (!reader_load_part(database,
                          (struct reader_part){.from_ns = order->filter.from_ns,
                                               .to_ns = order->filter.to_ns,
                                               .skips_host = depth == DEPTH_OP_CONFIGS},
                          &trace, &invocation->error)) {
        trace_free(&trace);
        return refuse(invocation, STATUS_BAD_INPUT, "%s: %s", order->path, invocation->error.text);
    }
    sqlite3_db_release_memory(database);
    shortage_tell(order->shortage, &trace);
    struct model model;
    model_build(&model, &trace, depth);
    progress_clear();
    memory_reuse_large_blocks(true);
    int status = report_on_model(invocation, order, &model);
    model_free(&model);
    trace_free(&trace);
    return status;
}

static int study_part(struct invocation *invocation, const struct order *order,
                      struct segments *segments)
{
    struct extract extract;
    bool ok = extract_around(&extract, segments, invocation->op_id);
    int status = ok ? report_on_model(invocation, order, &extract.model) : STATUS_BAD_INPUT;
    extract_free(&extract);
    return status;
}

static int study_long(struct invocation *invocation, const struct order *order,
                      struct segments *segments)
{
    int status;
    memory_reuse_large_blocks(true);
    bool is_open = segments_open(segments, invocation->depth);
    if (is_open && order->shortage) {
        shortage_tell(order->shortage, &segments->catalog.trace);
        health_free(&segments->health);
        health_of_trace_without(&segments->health, &segments->catalog.trace, segments->left_out);
    }
    if (!is_open)
        status = STATUS_BAD_INPUT;
    else if (!invocation->reads_around)
        status = report_on(invocation, order,
                           (struct subject){.model = &segments->op_configs,
                                            .health = &segments->health,
                                            .segments = segments});
    else
        status = study_part(invocation, order, segments);
    if (segments->has_filter_error)
        return refuse(invocation, STATUS_USAGE, "%s", segments->error.text);
    return segments->error.text[0]
               ? refuse(invocation, STATUS_BAD_INPUT, "%s: %s", order->path, segments->error.text)
               : status;
}

static int study_one(struct invocation *invocation, const char *path, void *context)
{
    struct order *order = context;
    const char *way = option_value(invocation, "read");
    if (way && strcmp(way, "whole") != 0 && strcmp(way, "segments") != 0)
        return refuse(invocation, STATUS_USAGE, "--read takes whole or segments, not '%s'", way);
    order->path = path;
    sqlite3 *database = import_open(path, &order->source, &invocation->error);
    if (!database)
        return STATUS_BAD_INPUT;
    struct segments segments;
    segments_plan(&segments, database, &order->filter);
    segments.left_out = topics_left_out(invocation, &order->filter);
    order->plan = &segments.plan;
    order->database = database;
    order->shortage = shortage_find(database);
    bool is_long = way ? strcmp(way, "segments") == 0 && segments.plan.op_rows
                       : segments.plan.rows > LONG_TRACE_ROWS;
    int status = is_long ? study_long(invocation, order, &segments)
                         : study_whole(invocation, order, database);
    order->plan = NULL;
    shortage_free(order->shortage);
    segments_free(&segments);
    sqlite3_close(database);
    return status;
}

int study_run(struct invocation *invocation, study_reporter *report, void *context)
{
    struct order order = {.report = report, .context = context};
    return options_filter(invocation, &order.filter, &order.is_filtered)
               ? inputs_each(invocation, study_one, &order)
               : STATUS_USAGE;
}

int study_window(struct invocation *invocation, const char *path, struct interval window,
                 study_reporter *report, void *context)
{
    struct order order = {.report = report, .context = context};
    if (!options_filter(invocation, &order.filter, &order.is_filtered))
        return STATUS_USAGE;
    order.is_filtered |= window.start_ns > INT64_MIN || window.end_ns < INT64_MAX;
    order.filter.from_ns = max64(order.filter.from_ns, window.start_ns);
    order.filter.to_ns = min64(order.filter.to_ns, window.end_ns);
    return study_one(invocation, path, &order);
}

int study_file(struct invocation *invocation, const char *path, study_reporter *report,
               void *context)
{
    return study_window(invocation, path, (struct interval){INT64_MIN, INT64_MAX}, report, context);
}

static int summarize(struct invocation *invocation, const struct study *study, void *summary)
{
    (void)invocation;
    return run_summary_make(
               summary, subject_source(&study->subject), study->subject.health,
               (struct memory_order){.database = study->database, .filter = study->filter})
               ? STATUS_DONE
               : STATUS_BAD_INPUT;
}

int study_summarize(struct invocation *invocation, const char *path, struct run_summary *summary)
{
    *summary = (struct run_summary){0};
    return study_file(invocation, path, summarize, summary);
}

uint32_t study_find_kernel(struct invocation *invocation, const struct study *study,
                           const char *name)
{
    struct op_config_time *times = subject_op_config_times(&study->subject);
    uint32_t op_config =
        times ? lookup_kernel(study->trace, times, name, &invocation->error) : NONE;
    free(times);
    return op_config;
}
