/* Chooses the few stretches of a long run that stand for all of it. */
#pragma once

#include "viewer-cli/analysis/measure/segment_plan.h"
#include "viewer-cli/model/cause.h"

enum trait {
    TRAIT_SPAN, /* less the pauses */
    TRAIT_BUSY,
    TRAIT_OVERLAP,
    TRAIT_SUMMED,
    TRAIT_OPS,
    TRAIT_IDLE,                              /* by cause */
    TRAIT_WAITED = TRAIT_IDLE + CAUSE_COUNT, /* likewise */
    TRAIT_COUNT = TRAIT_WAITED + CAUSE_COUNT,
};

/* A few whole steps, or some thousands of operations. It lasts until the next one. */
struct stint {
    int64_t from_ns;
    uint64_t devices; /* a bit for each that it has work on */
    float traits[TRAIT_COUNT];
};
typedef ARRAY(struct stint) stint_list;

struct strata {
    ARRAY(struct piece) pieces; /* in order, each with the weight of the stints that are like it */
    double
        mismatch; /* the most that the weighed pieces are off in a trait, as a share of the run */
};

/* The stints that hold the ends of the steady state stand for themselves alone, and none stands
 * for one on the other side of those. More than `most` pieces are taken only for that, or so that
 * each device has one. */
struct strata strata_choose(const stint_list *stints, int64_t steady_from_ns, int64_t steady_to_ns,
                            size_t most);
