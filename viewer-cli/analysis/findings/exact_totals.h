/* Puts a census's totals in place of an excerpt's estimates. */
#pragma once

#include "viewer-cli/analysis/findings/device_overlap.h"
#include "viewer-cli/analysis/scan/device_census.h"

/* The device's figures are of the steady state, so each becomes the exact total less what the
 * excerpt has outside that. `whole` is the device's part of the excerpt. */
void exact_totals_apply(struct device_overlap *device, finding_list *findings,
                        const struct model *model, const bool *whole, struct phases phases,
                        const struct device_census *known);
