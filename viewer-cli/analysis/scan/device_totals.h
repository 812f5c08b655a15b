/* The exact totals of one device. A first pass adds up all its operations and finds the steady
 * state. A second, over the ends of the run alone, takes out what lies outside that. */
#pragma once

#include "viewer-cli/analysis/measure/range_tally.h"
#include "viewer-cli/analysis/measure/segment.h"
#include "viewer-cli/analysis/measure/time_split.h"
#include "viewer-cli/analysis/steps/phases.h"
#include "viewer-cli/analysis/steps/step_log.h"
#include "viewer-cli/analysis/waits/gap_tally.h"
#include "viewer-cli/analysis/waits/wait_tally.h"

struct device_totals {
    uint32_t device;
    struct load whole, steady;
    struct kernel_load *kernels; /* of the steady state, by op config */
    struct phases phases;
    struct steps steps;
    struct drift drift;
    ARRAY(struct gap_part) parts; /* largest first; they add up to the idle time */
    gap_list longest;             /* longest first */
    range_part_list ranges;       /* of the steady state, with the most host-busy time first */
    struct wait_tally waits;      /* of the steady state */
};

void device_totals_free(struct device_totals *totals);

/* Steps are logged by the marker that was learnt, and by a range that may lie around those. */
enum {
    LOG_LEARNT,
    LOG_OUTER,
    LOG_COUNT,
};

struct device_tally {
    struct device_totals totals;
    struct load_meter meter, steady_meter;
    struct kernel_meter kernels, steady_kernels;
    struct idle_cursor cursor;
    struct idle_split idle;   /* of the latest operation */
    idle_list long_stretches; /* a bounded number of the longest, */
    int64_t omitted_ns;       /* and the longest of the others */
    struct gap_tally gaps;
    struct range_tally ranges;
    struct step_log logs[LOG_COUNT];
    ARRAY(int64_t) segment_starts_ns; /* of its first operation in each */
    bool has_lost_steps;              /* the rule that was learnt fits too little of the run */
};

/* Takes the markers. */
void device_tally_start(struct device_tally *tally, const struct trace *trace, uint32_t device,
                        const struct step_marker markers[LOG_COUNT], size_t longest_gaps);

/* `marks` are by log. With `ranges`, also splits idle time by those. Returns whether the operation
 * begins a step. */
bool device_tally_add(struct device_tally *tally, const struct segment *segment, uint32_t op,
                      const struct step_mark marks[LOG_COUNT], const struct range_index *ranges);

/* Ends the first pass, and narrows `skipped` to what the second need not see. */
void device_tally_find_phases(struct device_tally *tally, const struct trace *trace,
                              struct interval *skipped);

/* Returns whether the first pass counted a wait of the operation that is not the steady state's. */
bool device_tally_revisit(struct device_tally *tally, const struct model *model, uint32_t op,
                          const struct range_index *ranges);

struct device_totals device_tally_finish(struct device_tally *tally);
