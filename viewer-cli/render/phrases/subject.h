/* What every report is about. */
#pragma once

#include "viewer-cli/analysis/scan/totals.h"

struct subject {
    const char *path; /* as one shell word, for the commands that a report suggests */
    const struct model *model;
    const bool *selected;
    bool is_filtered;
    const struct health *health;
    const char *name; /* the path as it was given */

    const struct segment_plan *plan; /* or NULL */

    /* For a long trace. The model then has no operations, until totals give it an excerpt's. */
    struct segments *segments;
    const struct totals *totals; /* or NULL */

    const struct job *reported_job; /* whose report has just been printed; or NULL */

    /* For the page alone. The first two may be NULL. */
    const char *filters;
    const struct job_verdict *job;
    const struct report_others *others;
    const struct report_memory *memory;
};

static inline struct source subject_source(const struct subject *subject)
{
    return (struct source){.model = subject->model,
                           .selected = subject->selected,
                           .plan = subject->plan,
                           .segments = subject->segments};
}

/* As totals_take. The subject then has those totals, and their model. */
bool subject_add_up(struct subject *subject, struct totals *totals, struct totals_order order);

/* Visits the segments, or the model as one. On failure, the segments have the error. */
bool subject_visit(const struct subject *subject, struct segment_visitor visitor);

/* Returns a new array by op config, or NULL on such a failure. */
struct op_config_time *subject_op_config_times(const struct subject *subject);
