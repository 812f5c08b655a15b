/* The weighed windows of a long trace on which its fixes are replayed. They are loaded as one
 * trace, with a pause between each two. */
#pragma once

#include "viewer-cli/analysis/scan/device_totals.h"
#include "viewer-cli/analysis/scan/excerpt_windows.h"
#include "viewer-cli/analysis/scan/segments.h"

/* A window in which a steady state begins or ends stands for itself alone, and none stands for one
 * on the other side of it. Adds a warning to the segments' health. On failure, the segments have
 * the error. */
bool excerpt_load(struct extract *excerpt, struct segments *segments,
                  const struct excerpt_windows *windows, const struct device_totals *devices,
                  size_t device_count);
