/* Statistics for each kernel. */
#pragma once

#include "viewer-cli/analysis/measure/op_config_times.h"
#include "viewer-cli/model/diagnosis.h"

struct kernel_stats {
    const char *name; /* the full signature */
    char *short_name;
    int64_t count, total_ns, min_ns, max_ns;
    double squares; /* of the durations, added up */
    int64_t configurations;
    const struct trace_op_config *most_registers;
    struct rates rates;
    /* Of the launch configuration that took the most time. */
    const struct trace_op_config *op_config;
    const struct footprint *footprint;
    enum kernel_kind kind;
    bool is_collective;
    int64_t op_config_ns;
};

struct kernel_table {
    ARRAY(struct kernel_stats) rows;
    int64_t total_ns;
};

/* The keys by which a table can be sorted, the default first; ends with NULL. */
extern const char *const kernel_sort_keys[];

struct kernel_query {
    /* It indexes kernel_sort_keys. Names, occupancy and the share of the peak ascend, and all else
     * descends. */
    size_t sort_key;
    const struct kernel_facts *facts; /* by op config; without them, no kinds and no rates */
    bool by_shape;                    /* a row for each work, grid and block of a kernel */
};

void kernels_analyse(struct kernel_table *table, const struct model *model,
                     const struct op_config_time *by_op_config, struct kernel_query query);

/* Keeps the rows whose main op config is one of those. */
void kernels_keep(struct kernel_table *table, const struct trace *trace, const bool *op_configs);

void kernels_free(struct kernel_table *table);

static inline struct diagnosis kernel_diagnosis(const struct trace *trace,
                                                const struct kernel_stats *row)
{
    return diagnosis_of(trace, row->op_config, row->footprint, &row->rates);
}

/* A kernel's full name, whether or not the trace has one. */
const char *kernel_name(const struct trace *trace, const struct trace_op_config *op_config);
