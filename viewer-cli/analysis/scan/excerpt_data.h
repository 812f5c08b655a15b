/* What a wait carries can be judged only in a stretch of the trace that has no holes. */
#pragma once

#include "viewer-cli/analysis/scan/segments.h"

/* Reads each piece of an excerpt again by itself, and gives the excerpt's waits the data that they
 * have there. On failure, the segments have the error. */
bool excerpt_data_judge(struct extract *excerpt, struct segments *segments,
                        struct extract_order order);
