/* What a reader should know before trusting a trace. */
#pragma once

#include "viewer-cli/model/model.h"

#include <string.h>

struct health {
    bool is_complete; /* nothing was lost */
    int64_t dropped_records;
    ARRAY(char *) warnings;
    char failure[256]; /* how the program failed, or empty; of several processes, the first */
};

/* A copy without the warnings. */
static inline struct health health_summary(const struct health *health)
{
    struct health summary = *health;
    memset(&summary.warnings, 0, sizeof summary.warnings);
    return summary;
}

/* The losses that the trace itself reports. */
void health_of_trace(struct health *health, const struct trace *trace);

/* Returns a new string. */
char *health_describe(const struct trace *trace, const struct trace_problem *problem);

/* Takes the failure of one trace among several, unless `all` has one that says as much. */
void health_merge_failure(struct health *all, const struct health *one, const char *path);

/* Adds that of one trace among several. */
void health_merge(struct health *all, const struct health *one, const char *path);

/* The part of a warning that does not say which process it is about. */
const char *health_without_pid(const char *warning);

/* Returns a new string, equal for warnings that differ only in their process and figures. */
char *health_gist(const char *warning);

void health_free(struct health *health);
