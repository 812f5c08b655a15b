/* The answer to "why did my streams not overlap?": a verdict for each device, and the findings. */
#pragma once

#include "viewer-cli/analysis/collectives.h"
#include "viewer-cli/analysis/findings.h"
#include "viewer-cli/analysis/phases.h"
#include "viewer-cli/analysis/steps.h"

enum verdict {
    VERDICT_SERIALIZED,
    VERDICT_STARVED,
    VERDICT_FULL,
    VERDICT_ONE_STREAM,
    VERDICT_OVERLAPPED,
};

const char *verdict_name(enum verdict verdict);

struct device_overlap {
    uint32_t device;
    enum verdict verdict;
    struct usage whole, steady;
    struct steps steps;
    struct communication communication; /* in the steady state */
    int64_t replayed_ns;                /* the steady state, with nothing changed */
    int64_t together_gain_ns;
};

struct overlap {
    ARRAY(struct device_overlap) devices; /* those with selected work */
    finding_list findings;                /* in rank order */
};

void overlap_analyse(struct overlap *overlap, const struct model *model, const bool *selected);
void overlap_free(struct overlap *overlap);
