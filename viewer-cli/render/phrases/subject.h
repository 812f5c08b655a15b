/* What every report is about. */
#pragma once

#include "viewer-cli/analysis/scan/census.h"

struct subject {
    const char *path; /* as one shell word, for the commands that a report suggests */
    const struct model *model;
    const bool *selected;
    bool is_filtered;
    const struct health *health;
    const char *name; /* the path as it was given */

    /* For a long trace. The model is then of the census's excerpt, or without a census has no
     * operations. */
    struct segments *segments;
    const struct census *census;

    /* For the page alone; either may be NULL. */
    const char *filters;
    const struct job_verdict *job;
};

/* Visits the segments, or the model as one. On failure, the segments have the error. */
bool subject_visit(const struct subject *subject, struct segment_visitor visitor);

/* Returns a new array by shape, or NULL on such a failure. */
struct shape_time *subject_shape_times(const struct subject *subject);
