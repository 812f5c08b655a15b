/* What a reader should know before trusting a trace. */
#pragma once

#include "viewer-cli/model/model.h"

#include <string.h>

/* What a warning bears on. */
enum topic {
    TOPIC_ANY = 0,
    TOPIC_CALLS = 1,  /* why operations waited, and from where they were launched */
    TOPIC_LIMITS = 2, /* how much fits on a GPU */
    TOPIC_RANGES = 4,
    TOPIC_FILE = 8, /* only the file itself */
};

/* How the failure of a program that ran out of memory begins. */
#define RAN_OUT_WORDS "the program ran out of "

struct health {
    unsigned left_out; /* the topics that have no warnings here */
    bool is_complete;  /* nothing was lost */
    int64_t dropped_records;
    ARRAY(char *) warnings;
    char failure[1536]; /* how the program failed, or empty; of several processes, the first */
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

/* The same, for an answer on which those topics do not bear. */
void health_of_trace_without(struct health *health, const struct trace *trace, unsigned topics);

/* Adds a warning, unless its topic is left out. Takes the text. */
void health_warn(struct health *health, enum topic topic, char *text);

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
