/* The rules that a run must pass in CI. */
#pragma once

#include "viewer-cli/analysis/views/run_summary.h"

struct check_rules {
    cause_set forbidden;                             /* a set of causes */
    double most_idle_percent, least_overlap_percent; /* negative for no rule */
    int64_t most_bytes, most_growth_bytes;           /* likewise */
    const struct run_summary *baseline;              /* or NULL */
};

enum failure_kind {
    FAILURE_PROGRAM, /* it did not end well */
    FAILURE_EMPTY,
    FAILURE_INCOMPLETE,
    FAILURE_UNFIT_BASELINE,  /* empty, incomplete or failed */
    FAILURE_UNLIKE_BASELINE, /* only one of the two has call sites */
    FAILURE_FINDING,
    FAILURE_CALL,
    FAILURE_IDLE,
    FAILURE_OVERLAP,
    FAILURE_NEW_SITE,
    FAILURE_REGISTERS,
    FAILURE_MEMORY,
    FAILURE_UNKNOWN_MEMORY,
    FAILURE_GROWTH,
    FAILURE_UNKNOWN_GROWTH,
};

/* Each has the fields that its kind needs, and they point into the summaries. */
struct failure {
    enum failure_kind kind;
    enum cause cause;
    const struct device_summary *device;
    const struct blocking_site *site;
    const struct kernel_summary *before, *after;
    const struct memory_summary *memory;
};

typedef ARRAY(struct failure) failure_list;

failure_list check_run(const struct run_summary *summary, const struct check_rules *rules);
