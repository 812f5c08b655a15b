#include "viewer-cli/analysis/kernels/kernels.h"

#include "base/demangle.h"

#include <string.h>

enum sort_key {
    SORT_TOTAL,
    SORT_COUNT,
    SORT_MEAN,
    SORT_MIN,
    SORT_MAX,
    SORT_REGISTERS,
    SORT_OCCUPANCY,
    SORT_WAVES,
    SORT_NAME,
};

const char *const kernel_sort_keys[] = {"total",     "count",     "mean",  "min",  "max",
                                        "registers", "occupancy", "waves", "name", NULL};

const char *kernel_name(const struct trace *trace, const struct trace_op_config *op_config)
{
    return op_config->name == NONE ? "(unnamed)" : trace->names.items[op_config->name].text;
}

static double sort_value(const struct kernel_stats *row, enum sort_key key)
{
    const struct footprint *footprint = row->footprint;
    const double values[] = {
        [SORT_TOTAL] = (double)row->total_ns,
        [SORT_COUNT] = (double)row->count,
        [SORT_MEAN] = (double)row->total_ns / (double)row->count,
        [SORT_MIN] = (double)row->min_ns,
        [SORT_MAX] = (double)row->max_ns,
        [SORT_REGISTERS] = (double)row->op_config->registers,
        [SORT_OCCUPANCY] = -footprint->occupancy.fraction,
        [SORT_WAVES] = (double)footprint->blocks / (double)max64(footprint->wave_blocks, 1),
        [SORT_NAME] = 0,
    };
    return values[key];
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct kernel_stats *a = left;
    const struct kernel_stats *b = right;
    enum sort_key key = *(const enum sort_key *)context;
    int order =
        (sort_value(b, key) > sort_value(a, key)) - (sort_value(b, key) < sort_value(a, key));
    if (!order)
        order = key == SORT_NAME ? strcmp(a->short_name, b->short_name)
                                 : compare64(b->total_ns, a->total_ns);
    return order ? order : strcmp(a->name, b->name);
}

static void merge(struct kernel_stats *row, const struct op_config_time *part)
{
    row->min_ns = row->count ? min64(row->min_ns, part->min_ns) : part->min_ns;
    row->max_ns = max64(row->max_ns, part->max_ns);
    row->count += part->count;
    row->total_ns += part->total_ns;
    row->squares += part->squares;
}

void kernels_analyse(struct kernel_table *table, const struct model *model,
                     const struct op_config_time *by_op_config, size_t sort_key)
{
    const struct trace *trace = model->trace;
    *table = (struct kernel_table){0};
    struct map by_name = {0};
    for (uint32_t index = 0; index < trace->op_configs.count; index++) {
        const struct trace_op_config *op_config = &trace->op_configs.items[index];
        if (op_config->kind != OP_KERNEL || !by_op_config[index].count)
            continue;
        uint32_t number = map_number(&by_name, op_config->name);
        const char *name = kernel_name(trace, op_config);
        if (number == table->rows.count)
            array_push(&table->rows, (struct kernel_stats){.name = name,
                                                           .short_name = signature_shorten(name),
                                                           .op_config_ns = -1});
        struct kernel_stats *row = &table->rows.items[number];
        merge(row, &by_op_config[index]);
        row->configurations++;
        if (!row->most_registers || op_config->registers > row->most_registers->registers)
            row->most_registers = op_config;
        table->total_ns += by_op_config[index].total_ns;
        if (by_op_config[index].total_ns > row->op_config_ns) {
            row->op_config = op_config;
            row->footprint = &model->footprints[index];
            row->op_config_ns = by_op_config[index].total_ns;
        }
    }
    map_free(&by_name);
    enum sort_key key = (enum sort_key)sort_key;
    if (table->rows.count)
        qsort_r(table->rows.items, table->rows.count, sizeof *table->rows.items, compare_rows,
                &key);
}

void kernels_free(struct kernel_table *table)
{
    array_each (row, &table->rows)
        free(row->short_name);
    array_free(&table->rows);
}
