#include "viewer-cli/render/answers/check.h"

#include "viewer-cli/commands/study.h"

#include <string.h>

static bool read_percent(struct invocation *invocation, const char *name, double *percent)
{
    const char *text = option_value(invocation, name);
    char *end;
    *percent = text ? strtod(text, &end) : -1;
    return !text ||
           (end != text && (!*end || strcmp(end, "%") == 0) && *percent >= 0 && *percent <= 100) ||
           fail(&invocation->error, "--%s takes a percentage from 0 to 100, not '%s'", name, text);
}

static bool read_size(struct invocation *invocation, const char *name, int64_t *bytes)
{
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"", 1},         {"B", 1},    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30},
                 {"TiB", 0x1p40}, {"kB", 1e3}, {"MB", 1e6},     {"GB", 1e9},     {"TB", 1e12}};
    const char *text = option_value(invocation, name);
    *bytes = -1;
    if (!text)
        return true;
    char *end;
    double number = strtod(text, &end);
    for (size_t i = 0; end != text && i < COUNT_OF(units); i++)
        if (strcasecmp(end + (*end == ' '), units[i].name) == 0 && number >= 0 &&
            number * units[i].bytes < 0x1p62)
            *bytes = (int64_t)(number * units[i].bytes);
    return *bytes >= 0 || fail(&invocation->error,
                               "--%s takes a size such as 20GiB or 512MiB, not '%s'", name, text);
}

static int report(struct invocation *invocation, const struct study *study, void *context)
{
    const struct check_rules *rules = context;
    struct memory_order memory = {.filter = study->filter};
    if (rules->most_bytes >= 0 || rules->most_growth_bytes >= 0)
        memory.database = study->database;
    struct run_summary summary;
    if (!run_summary_make(&summary, subject_source(&study->subject), study->subject.health,
                          memory)) {
        run_summary_free(&summary);
        return STATUS_BAD_INPUT;
    }
    failure_list failures = check_run(&summary, rules);
    render_check(study->subject.health, rules, &failures, invocation->as_json);
    int status = failures.count ? STATUS_CHECK_FAILED : STATUS_DONE;
    array_free(&failures);
    run_summary_free(&summary);
    return status;
}

static int run(struct invocation *invocation)
{
    struct check_rules rules = {0};
    if (!option_causes(invocation, "forbid", &rules.forbidden) ||
        !read_percent(invocation, "max-idle", &rules.most_idle_percent) ||
        !read_percent(invocation, "min-overlap", &rules.least_overlap_percent) ||
        !read_size(invocation, "max-memory", &rules.most_bytes) ||
        !read_size(invocation, "max-growth", &rules.most_growth_bytes))
        return STATUS_USAGE;
    if (rules.forbidden & CAUSE_BIT(CAUSE_LATE_RANK))
        return refuse(
            invocation, STATUS_USAGE,
            "late-rank is a cause of a whole job; test `late` in \"ktrace ranks --json\"");
    const char *path = option_value(invocation, "baseline");
    struct run_summary baseline = {0};
    int status = path ? study_summarize(invocation, path, &baseline) : STATUS_DONE;
    rules.baseline = path ? &baseline : NULL;
    if (status == STATUS_DONE)
        status = study_run(invocation, report, &rules);
    run_summary_free(&baseline);
    return status;
}

const struct command check_command = {
    .name = "check",
    .operands = "[TRACE...]",
    .most_operands = INT_MAX,
    .traits = COMMAND_SUMMARY,
    .summary = "pass or fail a run, for CI",
    .details = "Exits with 1 if a rule fails. A trace that is empty or incomplete never passes. "
               "TRACE defaults to trace.db.",
    .example =
        "ktrace check trace.db --range step --forbid host-sync,allocation --baseline main.db",
    .options =
        (const struct option_spec[]){
            {.name = "forbid",
             .value = "CAUSE,...",
             .help = "fail if one is of note, or if its blocking call is made in every step"},
            {.name = "max-idle",
             .value = "PCT",
             .help = "fail if a GPU is idle for more of its span"},
            {.name = "min-overlap",
             .value = "PCT",
             .help = "fail if two streams run together for less of it"},
            {.name = "max-memory",
             .value = "SIZE",
             .help = "fail if a GPU's allocations peak above this, such as 20GiB"},
            {.name = "max-growth",
             .value = "SIZE",
             .help = "fail if they grow by more with each step; 0 allows no growth"},
            {.name = "baseline",
             .value = "TRACE",
             .help = "fail on a new blocking call site, or more registers that lower occupancy"},
            {0}},
    .run = run,
};
