/* What changed between two runs, beyond their noise. */
#pragma once

#include "viewer-cli/analysis/views/kernel_match.h"

enum change {
    CHANGE_NONE,
    CHANGE_CAME,
    CHANGE_WENT,
    CHANGE_GREW,
    CHANGE_SHRANK,
};

struct cause_change {
    enum cause cause;
    enum change change;
    int64_t before_ns, after_ns; /* what its fix would gain */
};

/* One of the two sides is NULL where only the other has it, here and for kernels. */
struct device_change {
    const struct device_summary *before, *after;
    bool is_per_step; /* its times, and those of its causes; otherwise they are of the whole span */
    int64_t before_ns, after_ns;
    enum change change;
    int64_t total_before_ns, total_after_ns; /* the span, less the time without work */
    enum change total_change, busy_change;
    ARRAY(struct cause_change) causes; /* of note on either side */
};

struct kernel_change {
    const struct kernel_summary *before, *after;
    enum change time;
    /* NULL unless other kernels took their place. The two above then have the most time of each
     * side, and what changes is the time of all: in a step if the diff is, or else in the run. */
    const struct kernel_match *match;
    double before_ns, after_ns;
};

struct diff {
    ARRAY(struct device_change) devices;
    ARRAY(struct kernel_change) kernels; /* with the most time at stake first */
    size_t same_kernels;
    kernel_match_list matches;
    bool is_per_step; /* on all devices */
};

/* The summaries must outlive the result. */
void diff_analyse(struct diff *diff, const struct run_summary *before,
                  const struct run_summary *after);

/* Adds a warning if the runs were on different models of GPU. */
void diff_warn_of_gpus(struct health *health, const struct run_summary *before,
                       const struct run_summary *after);

void diff_free(struct diff *diff);
