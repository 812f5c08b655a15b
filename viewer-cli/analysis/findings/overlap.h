/* The answer to "why did my streams not overlap?": a verdict for each device, and the findings. */
#pragma once

#include "viewer-cli/analysis/findings/device_overlap.h"
#include "viewer-cli/analysis/scan/census.h"

struct overlap {
    ARRAY(struct device_overlap) devices; /* those with selected work */
    finding_list findings;                /* in rank order */
};

const char *verdict_name(enum verdict verdict);

/* `census` is NULL unless the model is of its excerpt. */
void overlap_analyse(struct overlap *overlap, const struct model *model, const bool *selected,
                     const struct census *census);
void overlap_free(struct overlap *overlap);
