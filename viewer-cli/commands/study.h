/* What every analysis command does first: load a trace, model it and apply the filters. */
#pragma once

#include "viewer-cli/commands/options.h"
#include "viewer-cli/render/common.h"

struct study {
    struct subject subject;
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

/* The same, for a command that prints one report on them all. */
int study_gather(struct invocation *invocation, study_reporter *gather, void *context);
