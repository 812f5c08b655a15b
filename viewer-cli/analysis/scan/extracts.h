/* A part of a long trace that is read as if it were all of it. On failure, the segments have
 * the error. Free the extract even then. */
#pragma once

#include "viewer-cli/analysis/scan/segments.h"

/* The operation with this id, and what led up to it. */
bool extract_around(struct extract *extract, struct segments *segments, int64_t op_id);
