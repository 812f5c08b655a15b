/* Goes through all the segments of a long trace, on several threads. The result does not depend on
 * their number, since only loading and modelling run side by side. */
#pragma once

#include "viewer-cli/analysis/scan/segments.h"

/* On failure, the segments have the error. */
bool segments_visit(struct segments *segments, struct segment_visitor visitor);
