/* What every analysis command does first: load a trace, model it and apply the filters. */
#pragma once

#include "viewer-cli/analysis/memory/shortage.h"
#include "viewer-cli/analysis/views/run_summary.h"
#include "viewer-cli/commands/options.h"
#include "viewer-cli/render/phrases/common.h"

struct study {
    struct subject subject;
    struct filter filter;
    const char *source; /* the file's format */
    sqlite3 *database;
    const struct shortage *shortage; /* NULL unless the program ran out of memory */
    /* The subject's. */
    const struct trace *trace;
    const struct model *model;
    const bool *selected;
};

/* If a visit of the segments fails, it prints nothing, and the study gives the error and the
 * status. */
typedef int study_reporter(struct invocation *invocation, const struct study *study, void *context);

/* Runs `report` on each trace that the operands name, with one in memory at a time. Returns the
 * exit status. */
int study_run(struct invocation *invocation, study_reporter *report, void *context);

/* The same, for one file that is named elsewhere. */
int study_file(struct invocation *invocation, const char *path, study_reporter *report,
               void *context);

/* The same, for no more of it than lies in `window`. */
int study_window(struct invocation *invocation, const char *path, struct interval window,
                 study_reporter *report, void *context);

/* Free the summary whatever the status. */
int study_summarize(struct invocation *invocation, const char *path, struct run_summary *summary);

/* As lookup_kernel. */
uint32_t study_find_kernel(struct invocation *invocation, const struct study *study,
                           const char *name);
