/* Idle time by cause. */
#pragma once

#include "viewer-cli/analysis/phases.h"
#include "viewer-cli/analysis/usage.h"

struct gap {
    struct idle_stretch stretch;
    enum cause cause; /* of its largest part */
    bool is_one_off;
};

struct gap_part {
    enum cause cause;
    int64_t idle_ns;
    int64_t one_off_ns; /* how much of that is outside the steady state */
    int64_t gaps;       /* that have a part in it */
};

struct device_gaps {
    uint32_t device;
    struct usage usage;
    struct phases phases;
    ARRAY(struct gap_part) parts; /* largest first; they add up to the idle time */
    ARRAY(struct gap) longest;    /* longest first */
};

/* `scope` holds operations of `device` alone. */
void gaps_analyse(struct device_gaps *gaps, const struct model *model, uint32_t device,
                  const bool *scope, size_t longest_count);
void gaps_free(struct device_gaps *gaps);
