/* Statistics for each kernel. */
#pragma once

#include "viewer-cli/analysis/measure/op_config_times.h"

struct kernel_stats {
    const char *name; /* the full signature */
    char *short_name;
    int64_t count, total_ns, min_ns, max_ns;
    double squares; /* of the durations, added up */
    int64_t configurations;
    const struct trace_op_config *most_registers;
    /* Of the launch configuration that took the most time. */
    const struct trace_op_config *op_config;
    const struct footprint *footprint;
    int64_t op_config_ns;
};

struct kernel_table {
    ARRAY(struct kernel_stats) rows;
    int64_t total_ns;
};

/* The keys by which a table can be sorted, the default first; ends with NULL. */
extern const char *const kernel_sort_keys[];

/* `sort_key` indexes kernel_sort_keys. Names and occupancy ascend, and all else descends. */
void kernels_analyse(struct kernel_table *table, const struct model *model,
                     const struct op_config_time *by_op_config, size_t sort_key);
void kernels_free(struct kernel_table *table);

/* A kernel's full name, whether or not the trace has one. */
const char *kernel_name(const struct trace *trace, const struct trace_op_config *op_config);
