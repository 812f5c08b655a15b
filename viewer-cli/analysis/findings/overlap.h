/* The answer to "why did my streams not overlap?": a verdict for each device, and the findings. */
#pragma once

#include "viewer-cli/analysis/findings/device_overlap.h"
#include "viewer-cli/analysis/scan/totals.h"

struct overlap {
    ARRAY(struct device_overlap) devices; /* those with selected work */
    finding_list findings;                /* in rank order */
};

const char *verdict_name(enum verdict verdict);

/* The totals must have been taken for replays, and must outlive it. */
void overlap_analyse(struct overlap *overlap, const struct totals *totals);
void overlap_free(struct overlap *overlap);

const struct device_overlap *overlap_device_of(const struct overlap *overlap,
                                               const struct finding *finding);

/* Whether start-up is most of what the user waits for. A loop of steps may be run for far longer
 * than it was recorded, so what it can gain counts for more. */
bool start_up_needs_finding(const struct overlap *overlap, const struct device_overlap *device);
