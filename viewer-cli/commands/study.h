/* What every analysis command does first: load a trace, model it and apply the filters. */
#pragma once

#include "viewer-cli/analysis/run_summary.h"
#include "viewer-cli/commands/options.h"
#include "viewer-cli/render/common.h"

struct study {
    struct subject subject;
    struct filter filter;
    const char *source; /* the file's format */
    /* Owned, and pointed to by the subject. */
    struct trace trace;
    struct model model;
    struct health health;
    bool *selected;
    char *shell_path;
};

typedef int study_reporter(struct invocation *invocation, const struct study *study, void *context);

/* Runs `report` on each trace that the operands name, with one in memory at a time. Returns the
 * exit status. */
int study_run(struct invocation *invocation, study_reporter *report, void *context);

/* The same, for one file that is named elsewhere. */
int study_file(struct invocation *invocation, const char *path, study_reporter *report,
               void *context);

/* Free the summary whatever the status. */
int study_summarize(struct invocation *invocation, const char *path, struct run_summary *summary);

/* The part of the time from `first_ns` to `last_ns` that --from and --to leave. */
struct interval study_window(const struct study *study, int64_t first_ns, int64_t last_ns);
