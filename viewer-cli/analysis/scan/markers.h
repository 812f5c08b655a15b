/* Learns, for each device, how to mark its steps. */
#pragma once

#include "viewer-cli/analysis/scan/device_totals.h"
#include "viewer-cli/analysis/scan/segment_visit.h"

/* `markers` has LOG_COUNT for each device. A long trace shows them in a part of it, however it is
 * read. That lies around `place`, from 0 to 1. On failure, the segments have the error. */
bool markers_learn(struct step_marker *markers, struct source source, double place);
