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
