/* What `info` says of a GPU's readings. */
#pragma once

#include "viewer-cli/analysis/views/reading_totals.h"

/* Prints nothing if there are none. */
void render_readings_text(const struct trace_device *device, const struct reading_totals *totals);

/* Adds fields to the device's object. */
void render_readings_json(const struct trace_device *device, const struct reading_totals *totals);
