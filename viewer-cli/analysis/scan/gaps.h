/* Idle time by cause. */
#pragma once

#include "viewer-cli/analysis/scan/census.h"

struct device_gaps {
    uint32_t device;
    struct usage usage;
    struct phases phases;
    struct steps steps;
    struct drift drift;
    ARRAY(struct gap_part) parts; /* largest first; they add up to the idle time */
    gap_list longest;             /* longest first */
    range_part_list ranges;       /* of the steady state, with the most host-busy time first */
};

/* `scope` holds operations of `device` alone. */
void gaps_analyse(struct device_gaps *gaps, const struct model *model, uint32_t device,
                  const bool *scope, size_t longest_count);
void gaps_free(struct device_gaps *gaps);

/* Returns a new array by operation: those of `whole` that are in the steady state. */
bool *gaps_steady_part(const struct trace *trace, const struct device_gaps *gaps,
                       const bool *whole);

typedef ARRAY(struct device_gaps) device_gaps_list;

/* For each device with selected work. Only `by_range` fills in their `ranges`. Where the model is
 * of an excerpt, the figures are those of the census; otherwise that is NULL. */
device_gaps_list gaps_of_devices(const struct model *model, const bool *selected,
                                 const struct census *census, size_t longest_count, bool by_range);
void gaps_free_all(device_gaps_list *devices);
