/* Goes through the segments of a trace, on several threads. The result does not depend on their
 * number, since only loading and modelling run side by side. */
#pragma once

#include "viewer-cli/analysis/scan/segments.h"

/* A trace, however it is read. */
struct source {
    const struct model *model; /* of a long trace, it has no operations */
    const bool *selected;
    const struct segment_plan *plan; /* may be NULL for a short one */
    struct segments *segments;       /* NULL for one that is in memory, and so is one segment */
};

/* On failure, the segments have the error. A visit that skips none gives them their health. */
bool segments_visit(struct segments *segments, struct segment_visitor visitor);
bool source_visit(struct source source, struct segment_visitor visitor);
