/* One pass over a long trace: its exact totals, and an excerpt on which replays can run. */
#pragma once

#include "viewer-cli/analysis/scan/device_census.h"
#include "viewer-cli/analysis/scan/segment_visit.h"
#include "viewer-cli/analysis/scan/strata.h"
#include "viewer-cli/analysis/waits/blocking.h"

/* What is wanted beside the totals. */
struct census_order {
    bool has_replays;
    bool has_blocking_sites;
    bool splits_by_range;
    size_t longest_gaps;
};

/* It must not move. */
struct census {
    struct census_order order;
    size_t device_count;
    struct device_census **devices; /* NULL for one without selected work */
    struct shape_time *times;
    struct blocking_tally blocking; /* in which all counts as steady */
    stint_list stints;
    struct extract excerpt;
};

/* With replays, it adds a warning to the segments' health that says what those rest on. On failure,
 * the segments have the error. Free the census even then. */
bool census_take(struct census *census, struct segments *segments, struct census_order order);
void census_free(struct census *census);

/* From the first selected operation to the last, on any device. */
int64_t census_span_ns(const struct census *census);
