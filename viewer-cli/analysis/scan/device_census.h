/* The exact totals of one device in a long trace, added up operation by operation. */
#pragma once

#include "viewer-cli/analysis/measure/collectives.h"
#include "viewer-cli/analysis/measure/copies.h"
#include "viewer-cli/analysis/measure/range_tally.h"
#include "viewer-cli/analysis/steps/phases.h"
#include "viewer-cli/analysis/steps/step_log.h"
#include "viewer-cli/analysis/waits/gap_tally.h"
#include "viewer-cli/analysis/waits/wait_tally.h"

struct device_census {
    struct usage_meter meter;
    struct copy_meter copies;
    struct communication_meter collectives;
    struct idle_cursor cursor;
    idle_list long_stretches; /* a bounded number of the longest, */
    int64_t omitted_ns;       /* and the longest of the others */
    struct gap_tally gaps;
    struct range_tally ranges;
    struct wait_tally waits;
    struct step_log log;

    /* Once it is finished. */
    struct usage usage;
    struct communication communication;
    struct phases phases;
};

/* Takes the marker. */
struct device_census *device_census_create(const struct trace *trace, struct step_marker marker,
                                           size_t longest_gaps);

/* With `ranges`, also splits its idle time by those. */
void device_census_add(struct device_census *census, const struct model *model, uint32_t op,
                       bool begins_step, const struct range_index *ranges);
void device_census_finish(struct device_census *census);
void device_census_free(struct device_census *census);
