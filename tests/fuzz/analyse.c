#include "tests/fuzz/analyse.h"

#include "schema/reader_load.h"
#include "viewer-cli/analysis/measure/selection.h"
#include "viewer-cli/analysis/scan/warnings.h"
#include "viewer-cli/analysis/views/run_summary.h"
#include "viewer-cli/import/import.h"
#include "viewer-cli/job/job_build.h"
#include "viewer-cli/job/survey.h"
#include "viewer-cli/model/explain/model_build.h"
#include "viewer-cli/render/answers/gaps.h"
#include "viewer-cli/render/answers/memory_json.h"
#include "viewer-cli/render/answers/overlap.h"
#include "viewer-cli/render/answers/why.h"
#include "viewer-cli/render/export/csv.h"
#include "viewer-cli/render/export/folded_memory.h"
#include "viewer-cli/render/export/perfetto.h"
#include "viewer-cli/render/job/ranks.h"
#include "viewer-cli/render/page/report.h"
#include "viewer-cli/render/page/report_memory.h"
#include "viewer-cli/render/page/report_others.h"

#include <unistd.h>

static void render_memory_and_page(struct subject subject, sqlite3 *database)
{
    struct memory_use use;
    struct error error = {0};
    struct shortage *shortage = shortage_find(database);
    struct memory_order order = {
        .database = database, .filter = FILTER_ALL, .totals = subject.totals};
    bool is_read = memory_use_find(&use, order, &error);
    if (is_read) {
        struct memory_report report = {.subject = &subject,
                                       .use = &use,
                                       .shortage = shortage,
                                       .top = MEMORY_USUAL_LINES,
                                       .is_by_stack = true};
        render_memory_text(&report);
        render_memory_json(&report);
        render_folded_memory(stdout, &use);
    }
    subject.others = &(struct report_others){0};
    subject.memory = &(struct report_memory){
        .use = is_read ? &use : NULL, .error = error.text, .shortage = shortage};
    if (!subject.segments)
        render_report(stdout, &subject);
    memory_use_free(&use);
    shortage_free(shortage);
}

static void render_findings(struct subject subject, sqlite3 *database)
{
    struct totals totals;
    struct totals_order order = {.has_replays = true, .splits_by_range = true, .longest_gaps = 5};
    if (subject_add_up(&subject, &totals, order)) {
        struct overlap overlap;
        overlap_analyse(&overlap, &totals);
        render_overlap_text(&subject, &overlap, SIZE_MAX / 2);
        render_overlap_json(&subject, &overlap);
        overlap_free(&overlap);
        render_gaps_text(&subject);
        render_memory_and_page(subject, database);
    }
    totals_free(&totals);
}

static void render_all(const struct subject *subject, sqlite3 *database)
{
    render_findings(*subject, database);
    struct why_index index;
    why_index_build(&index, subject->model);
    for (uint32_t op = 0; op < subject->model->trace->ops.count && op < 20; op++) {
        struct why why;
        why_analyse(&why, &index, op, 10);
        render_why_text(subject, &index, &why);
        why_free(&why);
    }
    why_index_free(&index);
    struct run_summary summary;
    run_summary_make(&summary, subject_source(subject), subject->health, (struct memory_order){0});
    run_summary_free(&summary);
    render_perfetto(stdout, subject);
    render_csv(stdout, subject);
}

static const struct scenario *remove_host_work(void *context, const struct model *model)
{
    static const struct scenario scenario = {.removed = CAUSE_BIT(CAUSE_HOST_BUSY)};
    (void)context;
    (void)model;
    return &scenario;
}

static void render_job(struct survey_order order)
{
    order.scenario_for = remove_host_work;
    order.changed_rank = -1;
    summary_list files = {0};
    array_push(&files, (struct summary){0});
    if (!survey_trace(files.items, &order))
        files.items->failure = text_copy("a segment could not be read");
    files.items->path = text_copy("trace");
    struct job job;
    struct job_verdict verdict;
    job_build(&job, &files);
    job_verdict_find(&verdict, &job);
    render_ranks_text(&verdict);
    job_verdict_forecast(&verdict,
                         (struct job_forecast){.removes_late_rank = true, .only_rank = NONE});
    job_verdict_free(&verdict);
    job_free(&job);
}

static void analyse(struct trace *trace, sqlite3 *database)
{
    struct model model;
    struct health health;
    struct error error;
    model_build(&model, trace, DEPTH_ALL);
    health_of_trace(&health, trace);
    health_add_warnings(&health, &model);
    bool *selected = selection_from_filter(&model, &FILTER_ALL, &error);
    render_all(&(struct subject){.path = "trace",
                                 .model = &model,
                                 .selected = selected,
                                 .is_filtered = false,
                                 .health = &health,
                                 .name = "trace"},
               database);
    render_job((struct survey_order){.model = &model, .selected = selected, .health = &health});
    free(selected);
    health_free(&health);
    model_free(&model);
}

static void analyse_in_segments(sqlite3 *database)
{
    struct segments segments;
    segments_plan(&segments, database, &FILTER_ALL);
    if (segments.plan.op_rows && segments_open(&segments, DEPTH_ALL)) {
        render_findings((struct subject){.path = "trace",
                                         .model = &segments.op_configs,
                                         .health = &segments.health,
                                         .segments = &segments},
                        database);
        render_job((struct survey_order){
            .model = &segments.op_configs, .segments = &segments, .health = &segments.health});
    }
    segments_free(&segments);
}

void analyse_bytes(const void *bytes, size_t size)
{
    /* SQLite follows links, so this must be a real name. */
    char path[] = "/dev/shm/ktrace-fuzz-XXXXXX";
    int descriptor = mkstemp(path);
    if (descriptor < 0 || write(descriptor, bytes, size) != (ssize_t)size)
        abort();
    const char *source;
    struct error error;
    struct trace trace = {0};
    sqlite3 *database = import_open(path, &source, &error);
    unlink(path);
    close(descriptor);
    if (database && reader_load(database, &trace, &error))
        analyse(&trace, database);
    trace_free(&trace);
    if (database)
        analyse_in_segments(database);
    sqlite3_close(database);
}
