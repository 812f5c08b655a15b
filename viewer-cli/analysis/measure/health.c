#include "viewer-cli/analysis/measure/health.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

char *health_describe(const struct trace *trace, const struct trace_problem *problem)
{
    char process[48] = "";
    char count[32] = "";
    if (problem->process != NONE && trace->processes.count > 1)
        snprintf(process, sizeof process, "pid %" PRId64 ": ",
                 trace->processes.items[problem->process].pid);
    if (problem->count)
        snprintf(count, sizeof count, " (%" PRId64 ")", problem->count);
    return text_format("%s%s%s", process, problem->message, count);
}

/* A launcher ends its other workers when one has failed, so those say the least. One that runs out
 * of memory makes its peers fail too. */
static int weight_of_failure(const char *text)
{
    if (strstr(text, RAN_OUT_WORDS))
        return 2;
    return !strstr(text, "SIGTERM");
}

static void keep_failure(struct health *health, const char *text)
{
    if (!*health->failure || weight_of_failure(text) > weight_of_failure(health->failure))
        snprintf(health->failure, sizeof health->failure, "%s", text);
}

/* Only doubts have one: every answer tells of a loss. */
static enum topic topic_of(const struct trace_problem *problem)
{
    static const struct {
        enum health_kind kind;
        enum topic topic;
    } doubts[] = {{.kind = HEALTH_IMPORTED, .topic = TOPIC_CALLS},
                  {.kind = HEALTH_UNKNOWN_PYTHON, .topic = TOPIC_CALLS},
                  {.kind = HEALTH_RANGES_LATE, .topic = TOPIC_RANGES},
                  {.kind = HEALTH_REPAIRED, .topic = TOPIC_FILE}};
    for (size_t i = 0; i < COUNT_OF(doubts); i++)
        if (strcmp(problem->kind, problem_kind_of(doubts[i].kind)->name) == 0)
            return doubts[i].topic;
    return TOPIC_ANY;
}

void health_warn(struct health *health, enum topic topic, char *text)
{
    if (health->left_out & topic)
        free(text);
    else
        array_push(&health->warnings, text);
}

void health_of_trace(struct health *health, const struct trace *trace)
{
    health_of_trace_without(health, trace, 0);
}

void health_of_trace_without(struct health *health, const struct trace *trace, unsigned topics)
{
    *health = (struct health){.left_out = topics, .is_complete = true};
    array_each (problem, &trace->problems) {
        char *text = health_describe(trace, problem);
        if (problem_weight_of(problem->kind) == PROBLEM_FAILURE) {
            keep_failure(health, text);
            free(text);
            continue;
        }
        health->is_complete &= problem_weight_of(problem->kind) == PROBLEM_DOUBT;
        if (problem_weight_of(problem->kind) == PROBLEM_DROPS)
            health->dropped_records += problem->count;
        health_warn(health, topic_of(problem), text);
    }
}

void health_merge_failure(struct health *all, const struct health *one, const char *path)
{
    char *text = text_format("%s: %s", path, one->failure);
    if (*one->failure)
        keep_failure(all, text);
    free(text);
}

void health_merge(struct health *all, const struct health *one, const char *path)
{
    health_merge_failure(all, one, path);
    all->is_complete &= one->is_complete;
    all->dropped_records += one->dropped_records;
    array_each (warning, &one->warnings)
        array_push(&all->warnings, text_format("%s: %s", path, *warning));
}

const char *health_without_pid(const char *warning)
{
    bool has_pid = strncmp(warning, "pid ", strlen("pid ")) == 0 && strstr(warning, ": ");
    return has_pid ? strstr(warning, ": ") + strlen(": ") : warning;
}

char *health_gist(const char *warning)
{
    char *gist = text_copy(health_without_pid(warning));
    char *end = gist;
    for (const char *at = gist; *at; at++)
        if (!isdigit((unsigned char)*at))
            *end++ = *at;
    *end = '\0';
    return gist;
}

void health_free(struct health *health)
{
    array_each (warning, &health->warnings)
        free(*warning);
    array_free(&health->warnings);
}
