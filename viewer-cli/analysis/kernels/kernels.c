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
    SORT_PEAK,
    SORT_NAME,
};

const char *const kernel_sort_keys[] = {"total",     "count", "mean", "min",  "max", "registers",
                                        "occupancy", "waves", "peak", "name", NULL};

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
        [SORT_PEAK] = rates_limit(&row->rates) ? -rates_of_peak(&row->rates) : -2,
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

static uint32_t row_number(struct intern *keys, const struct trace_op_config *op_config,
                           bool by_shape)
{
    const struct trace_work *work = &op_config->work;
    const int64_t *grid = op_config->grid;
    const int64_t *block = op_config->block;
    const int64_t key[] = {
        op_config->name, grid[0],  grid[1],    grid[2],     block[0],
        block[1],        block[2], work->kind, work->type,  work->batch,
        work->m,         work->n,  work->k,    work->flops, (int64_t)(uintptr_t)work->detail};
    return intern_bytes(keys, key, by_shape ? sizeof key : sizeof *key, NULL);
}

void kernels_analyse(struct kernel_table *table, const struct model *model,
                     const struct op_config_time *by_op_config, struct kernel_query query)
{
    const struct trace *trace = model->trace;
    *table = (struct kernel_table){0};
    struct intern keys = {0};
    for (uint32_t index = 0; index < trace->op_configs.count; index++) {
        const struct trace_op_config *op_config = &trace->op_configs.items[index];
        if (op_config->kind != OP_KERNEL || !by_op_config[index].count)
            continue;
        uint32_t number = row_number(&keys, op_config, query.by_shape);
        const char *name = kernel_name(trace, op_config);
        if (number == table->rows.count)
            array_push(&table->rows, (struct kernel_stats){.name = name,
                                                           .short_name = signature_shorten(name),
                                                           .op_config_ns = -1});
        struct kernel_stats *row = &table->rows.items[number];
        merge(row, &by_op_config[index]);
        row->configurations++;
        if (query.facts)
            rates_add(&row->rates, &query.facts[index], &op_config->work,
                      (double)by_op_config[index].count, (double)by_op_config[index].total_ns);
        if (!row->most_registers || op_config->registers > row->most_registers->registers)
            row->most_registers = op_config;
        table->total_ns += by_op_config[index].total_ns;
        if (by_op_config[index].total_ns > row->op_config_ns) {
            row->op_config = op_config;
            row->footprint = &model->footprints[index];
            row->kind = query.facts ? query.facts[index].kind : KIND_OTHER;
            row->is_collective = model->is_collective[index];
            row->op_config_ns = by_op_config[index].total_ns;
        }
    }
    intern_free(&keys);
    enum sort_key key = (enum sort_key)query.sort_key;
    if (table->rows.count)
        qsort_r(table->rows.items, table->rows.count, sizeof *table->rows.items, compare_rows,
                &key);
}

void kernels_keep(struct kernel_table *table, const struct trace *trace, const bool *op_configs)
{
    size_t kept = 0;
    array_each (row, &table->rows) {
        if (op_configs[row->op_config - trace->op_configs.items])
            table->rows.items[kept++] = *row;
        else
            free(row->short_name);
    }
    table->rows.count = kept;
}

void kernels_free(struct kernel_table *table)
{
    array_each (row, &table->rows)
        free(row->short_name);
    array_free(&table->rows);
}
