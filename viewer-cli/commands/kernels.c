#include "viewer-cli/render/answers/kernels.h"

#include "transport/plan.h"
#include "viewer-cli/analysis/kernels/buffer_probe.h"
#include "viewer-cli/analysis/waits/lookup.h"
#include "viewer-cli/commands/study.h"
#include "viewer-cli/render/answers/kernel_places.h"
#include "viewer-cli/render/answers/kernel_stalls.h"

#include <string.h>

#define SORT_KEYS "total, count, mean, min, max, registers, occupancy, waves, peak or name"

struct request {
    const char *by, *stalled;
    enum grouping grouping;
    size_t sort_key;
    struct kernels_view view;
};

static int refuse_without_stalls(struct invocation *invocation, const struct study *study)
{
    const struct trace *trace = study->trace;
    const char *why = "it was not recorded with them; use ktrace run --stalls";
    for (uint32_t process = 0; process < trace->processes.count; process++)
        if (trace_setting_of(trace, process, PLAN_STALLS_VARIABLE))
            why = "no kernel was sampled; let them run for longer";
    const struct trace_problem *problem = trace_problem_of(trace, HEALTH_NO_STALLS);
    if (problem)
        why = problem->message;
    return refuse(invocation, STATUS_BAD_INPUT, "%s has no stalls: %s", study->subject.name, why);
}

static int report(struct invocation *invocation, const struct study *study, void *context)
{
    const struct request *request = context;
    if (request->stalled && !study->trace->stalls.count)
        return refuse_without_stalls(invocation, study);
    struct op_config_time *times = subject_op_config_times(&study->subject);
    if (!times)
        return STATUS_DONE;
    struct kernel_facts *facts = kernel_facts_find(study->trace);
    buffer_probe(facts, study->trace, times, study->database);
    struct kernel_table table;
    kernels_analyse(&table, study->model, times,
                    (struct kernel_query){.sort_key = request->sort_key,
                                          .facts = facts,
                                          .by_shape = request->view.by_shape});
    free(facts);
    free(times);
    int status = STATUS_DONE;
    bool *named = request->stalled
                      ? lookup_kernels(study->trace, request->stalled, &invocation->error)
                      : NULL;
    if (named)
        kernels_keep(&table, study->trace, named);
    if (request->stalled && !named)
        status = STATUS_USAGE;
    else if (invocation->as_json)
        render_kernels_json(&study->subject, &table, &request->view);
    else if (request->stalled)
        render_kernel_stalls_text(&study->subject, &table, request->view.most_rows);
    else
        render_kernels_text(&study->subject, &table, &request->view);
    kernels_free(&table);
    free(named);
    return status;
}

static int report_places(struct invocation *invocation, const struct study *study, void *context)
{
    const struct request *request = context;
    struct kernel_places places = {.by = request->grouping};
    bool ok = subject_visit(&study->subject, (struct segment_visitor){.depth = DEPTH_GATES,
                                                                      .fold = kernel_places_add,
                                                                      .context = &places});
    kernel_places_finish(&places);
    if (ok)
        (invocation->as_json ? render_kernel_places_json : render_kernel_places_text)(
            &study->subject, &places, request->view.most_rows);
    kernel_places_free(&places);
    return STATUS_DONE;
}

/* Settles what a row stands for, and refuses the options that do not go with that. */
static int choose_rows(struct invocation *invocation, struct request *request)
{
    if (request->stalled && (request->by || request->view.log))
        return refuse(
            invocation, STATUS_USAGE,
            "--stalls lists a kernel's lines: leave out --by, --registers and --ptxas-log");
    request->view.by_shape = request->by && strcmp(request->by, "shape") == 0;
    request->by = request->view.by_shape ? NULL : request->by;
    while (request->by && strcmp(grouping_names[request->grouping], request->by) != 0)
        if (++request->grouping == GROUPING_COUNT)
            return refuse(invocation, STATUS_USAGE,
                          "--by takes shape, line, function, operator or module, not '%s'",
                          request->by);
    if (request->by && (option_value(invocation, "sort") || request->view.log))
        return refuse(
            invocation, STATUS_USAGE,
            "--by lists code, not kernels: leave out --sort, --registers and --ptxas-log");
    return STATUS_DONE;
}

static int run(struct invocation *invocation)
{
    struct request request = {.by = option_value(invocation, "by"),
                              .stalled = option_value(invocation, "stalls")};
    int64_t top = request.stalled ? 3 : 25;
    top = invocation->as_json ? INT64_MAX : top;
    const char *sort = option_value(invocation, "sort");
    while (sort && strcmp(kernel_sort_keys[request.sort_key], sort) != 0)
        if (!kernel_sort_keys[++request.sort_key])
            return refuse(invocation, STATUS_USAGE, "cannot sort by '%s'; choose " SORT_KEYS, sort);
    if (!option_integer(invocation, "top", 1, &top))
        return STATUS_USAGE;
    build_log log = {0};
    const char *log_path = option_value(invocation, "ptxas-log");
    request.view = (struct kernels_view){
        .most_rows = (size_t)top,
        .with_full_names = option_value(invocation, "full-names"),
        .log = log_path || option_value(invocation, "registers") ? &log : NULL};
    request.view.shows_extremes = sort && (strcmp(sort, "min") == 0 || strcmp(sort, "max") == 0);
    if (choose_rows(invocation, &request) != STATUS_DONE)
        return STATUS_USAGE;
    invocation->depth = request.by ? DEPTH_GATES : DEPTH_OP_CONFIGS;
    int status = !log_path || build_log_read(&log, log_path, &invocation->error)
                     ? study_run(invocation, request.by ? report_places : report, &request)
                     : STATUS_BAD_INPUT;
    build_log_free(&log);
    return status;
}

const struct command kernels_command = {
    .name = "kernels",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY | COMMAND_IGNORES_CALLS,
    .summary = "each kernel's times, occupancy, and speed against the GPU's limits",
    .details =
        "Lists each kernel with its times, its registers for each thread, its theoretical "
        "occupancy, what limits that, and how many times over its grid fills the GPU (waves). "
        "Where its work is known, it also has its TFLOP/s, its GB/s and its share of the nearer of "
        "those two limits (peak). "
        "TRACE defaults to trace.db.",
    .example = "ktrace kernels trace.db --sort occupancy",
    .options =
        (const struct option_spec[]){
            {.name = "sort", .value = "KEY", .help = SORT_KEYS "; the default is total"},
            {.name = "by",
             .value = "shape|line|function|operator|module",
             .help = "a row for each shape, or for the code that launched them"},
            {.name = "stalls",
             .value = "KERNEL",
             .help = "its source, with each line's share and reason, from a run with --stalls"},
            {.name = "top",
             .value = "N",
             .help = "list N kernels (default 25, or 3 with --stalls; in JSON, all)"},
            {.name = "full-names", .help = "show whole signatures"},
            {.name = "registers",

             .help = "compare the counts of the compiler, the linker and the launch"},
            {.name = "ptxas-log",
             .value = "FILE",
             .help = "the same, with the compiler's counts from a build with -Xptxas -v"},
            {0},
        },
    .run = run,
};
