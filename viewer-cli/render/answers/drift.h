/* How a device's steps change over the run. */
#pragma once

#include "viewer-cli/analysis/scan/totals.h"

/* Prints nothing for a run that is not long and never slowed down. */
void render_drift_text(const struct device_totals *device, bool is_long);

/* Adds the fields "drift" and "slowdown". */
void render_drift_json(const struct device_totals *device);
