/* Makes the summary of a trace, in two passes over its segments. A short trace is one segment. The
 * first pass lists the collectives. Only then is it known who the ranks are, which burst is the
 * last and where start-up ends. The second pass finds what each rank did between them. */
#pragma once

#include "viewer-cli/analysis/scan/segments.h"
#include "viewer-cli/job/summary.h"
#include "viewer-cli/model/order/scenario.h"

/* False if the trace cannot have collectives of two ranks or more. The model may be of a part. */
bool survey_may_see_job(const struct model *model);

struct survey_order {
    const struct model *model;   /* of the whole trace, or of the segments' catalog */
    const bool *selected;        /* of a whole trace */
    struct segments *segments;   /* of a long one; otherwise NULL */
    const struct health *health; /* which is read after the last visit */

    /* For `whatif`; otherwise NULL. Returns the scenario in the terms of one segment's model, which
     * must last until the next call, or NULL if it changes nothing. The survey sets its scope. */
    const struct scenario *(*scenario_for)(void *context, const struct model *model);
    void *context;
    int64_t changed_rank; /* -1 for all */
};

/* The summary gets no path. On failure, the segments have the error. Free the summary even then. */
bool survey_trace(struct summary *summary, const struct survey_order *order);
