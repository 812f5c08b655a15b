/* What is compared between two runs. It needs no trace, so only one of those is in memory at a
 * time. */
#pragma once

#include "viewer-cli/analysis/blocking.h"
#include "viewer-cli/analysis/health.h"
#include "viewer-cli/analysis/overlap.h"

struct cause_digest {
    bool is_of_note; /* or masked. Where there are steps, start-up does not count. */
    int64_t gain_ns, span_ns;
};

struct device_digest {
    int64_t id;
    enum verdict verdict;
    struct usage whole, steady;
    int64_t steps, step_ns;
    double step_error_ns; /* the standard error of their length */
    int64_t step_ops;
    bool steps_are_ranges;
    struct cause_digest causes[CAUSE_COUNT];
};

struct kernel_digest {
    char *name, *short_name;
    int64_t count, total_ns;
    double mean_ns, mean_error_ns;
    /* Of its launch with the most registers. */
    struct arch arch;
    struct block_needs needs;
    double occupancy; /* 0 if unknown */
};

struct digest {
    struct health health;
    ARRAY(struct device_digest) devices;
    ARRAY(struct kernel_digest) kernels; /* by name */
    blocking_list blocking;
    bool has_sites;
};

void digest_make(struct digest *digest, const struct model *model, const bool *selected,
                 const struct health *health);
void digest_free(struct digest *digest);

/* Returns NULL if it has none of that name. */
const struct kernel_digest *digest_kernel(const struct digest *digest, const char *name);
