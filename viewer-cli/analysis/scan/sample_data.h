/* What a wait carries can be judged only in a stretch of the trace that has no holes. */
#pragma once

#include "viewer-cli/analysis/scan/segments.h"

/* Reads each piece of a sample again by itself, and gives the sample's waits the data that they
 * have there. On failure, the segments have the error. */
bool sample_data_judge(struct extract *sample, struct segments *segments,
                       struct extract_order order);
