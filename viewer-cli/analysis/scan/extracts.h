/* The parts of a long trace that are read as if they were all of it. On failure, the segments have
 * the error. Free the extract even then. */
#pragma once

#include "viewer-cli/analysis/scan/segments.h"

/* The operation with this id, and what led up to it. */
bool extract_around(struct extract *extract, struct segments *segments, int64_t op_id);

/* As much of its end as a trace that is read whole may hold, with a row of health that says so. */
bool extract_end(struct extract *extract, struct segments *segments, enum depth depth);
