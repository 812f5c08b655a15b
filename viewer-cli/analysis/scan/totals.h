/* What a trace adds up to, and the model on which fixes are replayed. */
#pragma once

#include "viewer-cli/analysis/scan/device_totals.h"
#include "viewer-cli/analysis/scan/segment_visit.h"
#include "viewer-cli/analysis/waits/blocking.h"

/* What is wanted beside the time, the steps and the idle time by cause. */
struct totals_order {
    bool has_replays;
    const double *scales; /* by op config: the factors that those put on kernels; or NULL */
    bool has_blocking_sites;
    bool splits_by_range;
    size_t longest_gaps;
};

/* It must not move. */
struct totals {
    ARRAY(struct device_totals) devices; /* those with selected work */
    struct usage usage;                  /* of them all together */
    struct op_config_time *times;
    struct blocking_tally blocking;
    int64_t (*calls)[DATA_COUNT]; /* for replays: by call info, and by the data that each carries */

    /* The source's own, or for replays of a long trace those of its excerpt. */
    const struct model *model;
    const bool *selected;
    struct extract excerpt;
};

/* An excerpt adds a warning to the segments' health. On failure, the segments have the error. Free
 * the totals even then. */
bool totals_take(struct totals *totals, struct source source, struct totals_order order);
void totals_free(struct totals *totals);

/* Returns new arrays by operation of the totals' model: a device's selected ones, and those of them
 * in its steady state. The second is empty only if the first is. */
void totals_scopes(const struct totals *totals, const struct device_totals *device, bool **whole,
                   bool **steady);
