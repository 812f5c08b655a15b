/* What is compared between two runs. It needs no trace, so only one of those is in memory at a
 * time. */
#pragma once

#include "base/kernel_kinds.h"
#include "viewer-cli/analysis/findings/overlap.h"
#include "viewer-cli/analysis/measure/health.h"
#include "viewer-cli/analysis/memory/memory_use.h"
#include "viewer-cli/analysis/waits/blocking.h"
#include "viewer-cli/model/stall_reason.h"

struct cause_summary {
    bool is_of_note; /* or masked. Where there are steps, start-up does not count. */
    int64_t gain_ns, span_ns;
    bool carries_data; /* from one operation to another */
};

struct device_summary {
    int64_t id;
    enum verdict verdict;
    struct usage whole, steady;
    int64_t steps, step_ns;
    double step_error_ns;        /* the standard error of their length */
    int64_t step_ops, all_steps; /* the latter with the warm-up */
    char *step_range;            /* the stem of its name; empty unless ranges mark the steps */
    bool steps_are_requests;
    struct cause_summary causes[CAUSE_COUNT];
    char *name;
    int32_t sms;
    int64_t peak_bytes; /* of its memory; 0 if not known */
};

struct kernel_summary {
    char *name, *short_name;
    int64_t count, total_ns;
    double mean_ns, mean_error_ns;
    enum kernel_kind kind;
    bool has_stalls;
    enum stall_reason reason;
    double reason_share;   /* of its time */
    char *line, *function; /* that launched most of its time; NULL if not known */
    /* Of its launch with the most registers. */
    struct arch arch;
    struct block_needs needs;
    double occupancy; /* 0 if unknown */
};

struct memory_line {
    char *site, *caller; /* NULL if not known */
};

struct memory_summary {
    int64_t id; /* of its GPU */
    int64_t peak_bytes;
    int64_t growth_bytes;                      /* in each step; negative if not known */
    struct memory_line peak_line, growth_line; /* with the most of each */
};

struct run_summary {
    struct health health;
    ARRAY(struct device_summary) devices;
    ARRAY(struct kernel_summary) kernels; /* by name */
    blocking_list blocking;
    bool has_sites;
    ARRAY(struct memory_summary) memories; /* of the GPUs with allocations */
    bool lacks_memory;                     /* some is not counted in those */
};

/* `health` is read once the source has been. Without a database, memory is left out. On failure,
 * the segments have the error. Free the summary even then. */
bool run_summary_make(struct run_summary *summary, struct source source,
                      const struct health *health, struct memory_order memory);
void run_summary_free(struct run_summary *summary);

/* Returns NULL if it has none of that name. */
const struct kernel_summary *run_summary_kernel(const struct run_summary *summary,
                                                const char *name);
