#include "viewer-cli/render/page/report_tables.h"

#include "viewer-cli/render/answers/kernels.h"
#include "viewer-cli/render/output/markup.h"
#include "viewer-cli/render/page/report_row_key.h"
#include "viewer-cli/render/phrases/labels.h"
#include "viewer-cli/render/phrases/rates.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MOST_KERNELS = 8000,
};

/* The headings end with NULL, and an empty one has no column. */
static void begin_table(FILE *file, const char *title, const char *id, const char *const *headings)
{
    markup_add(file, "<h2>@</h2>\n<div class=\"wide long\"><table id=@ class=sorts><thead><tr>",
               title, id);
    for (; *headings; headings++)
        if (**headings)
            markup_add(file, "<th><button>@</button>", *headings);
    fputs("<tbody>\n", file);
}

static void begin_row(FILE *file, struct words key, const char *title, const char *name)
{
    markup_add(file, "<tr id=@><td title=\"@\"><a href=\"#row=@\">@</a>", key.text, title, key.text,
               name);
}

static void add_cell(FILE *file, double value, const char *text)
{
    markup_add(file, "<td data-value=\"@\">@", words_of("%.15g", value).text, text);
}

static void add_count(FILE *file, int64_t count)
{
    add_cell(file, (double)count, words_of("%" PRId64, count).text);
}

static void add_duration(FILE *file, int64_t ns)
{
    add_cell(file, (double)ns, words_duration(ns).text);
}

static void add_bound(FILE *file, const struct trace *trace, const struct kernel_stats *row,
                      const struct report_stalls *stalls)
{
    struct diagnosis diagnosis = kernel_diagnosis(trace, row);
    const char *bound = diagnosis_bound(&diagnosis);
    struct words address = report_stalls_address(stalls, trace, row->op_config);
    if (*address.text)
        markup_add(file, "<td><a href=\"#@\">@</a>", address.text, bound ? bound : "not known");
    else
        markup_add(file, "<td>@", bound ? bound : "-");
}

static void add_kernel(FILE *file, const struct trace *trace, const struct kernel_stats *row,
                       int64_t total_ns, const struct report_stalls *stalls)
{
    const struct footprint *footprint = row->footprint;
    bool is_known = footprint->occupancy.is_exact;
    int64_t registers = row->op_config->registers;
    begin_row(file, report_row_key(trace, row->op_config), row->name,
              words_kernel_name(row->short_name, 120).text);
    if (stalls->kernels.count)
        add_bound(file, trace, row, stalls);
    add_count(file, trace->devices.items[row->op_config->device].id);
    add_duration(file, row->total_ns);
    add_cell(file, (double)row->total_ns, words_share(row->total_ns, total_ns).text);
    add_count(file, row->count);
    add_duration(file, row->total_ns / row->count);
    add_duration(file, row->max_ns);
    add_cell(file, (double)registers, registers ? words_of("%" PRId64, registers).text : "-");
    add_cell(file, footprint->occupancy.fraction,
             is_known ? words_of("%.0f%%", 100 * footprint->occupancy.fraction).text : "-");
    markup_add(file, "<td>@", is_known ? limiter_name(footprint->occupancy.limiter) : "-");
    add_cell(file, (double)footprint->blocks / (double)max64(footprint->wave_blocks, 1) * is_known,
             words_of("%s%s", is_known ? words_waves(footprint).text : "-",
                      row->configurations > 1 ? "*" : "")
                 .text);
}

static void add_rate(FILE *file, double rate, const char *bound, struct words (*word)(double))
{
    if (isnan(rate))
        add_cell(file, 0, "-");
    else
        add_cell(file, rate, words_of("%s%s", bound, word(rate).text).text);
}

static void add_rates(FILE *file, const struct rates *rates)
{
    const char *bound = rates->has_bound ? "<" : "";
    add_rate(file, rates_tflops(rates), "", words_rate);
    add_rate(file, rates_gb_per_s(rates), rates_bytes_bound(rates) == BOUND_LOWER ? ">" : bound,
             words_rate);
    add_rate(file, rates_of_peak(rates), bound, words_fraction);
}

static int compare_totals(const void *left, const void *right)
{
    const struct kernel_stats *a = left;
    const struct kernel_stats *b = right;
    const int orders[] = {compare64(b->total_ns, a->total_ns),
                          compare64(a->op_config->device, b->op_config->device)};
    return orders[0] ? orders[0] : orders[1] ? orders[1] : strcmp(a->name, b->name);
}

struct kernel_table report_kernels_of(const struct subject *subject)
{
    const struct model *model = subject->model;
    const struct op_config_time *times = subject->totals->times;
    const struct trace *trace = model->trace;
    struct op_config_time *own = op_config_times_create(trace);
    struct kernel_table all = {0};
    for (uint32_t device = 0; device < trace->devices.count; device++) {
        for (size_t op_config = 0; op_config < trace->op_configs.count; op_config++)
            own[op_config] = trace->op_configs.items[op_config].device == device
                                 ? times[op_config]
                                 : (struct op_config_time){0};
        struct kernel_table table;
        kernels_analyse(&table, model, own, (struct kernel_query){.facts = model->kernels});
        array_each (row, &table.rows)
            array_push(&all.rows, *row);
        all.total_ns += table.total_ns;
        array_free(&table.rows);
    }
    free(own);
    array_sort(&all.rows, compare_totals);
    return all;
}

static void add_kernels(FILE *file, const struct trace *trace, const struct kernel_table *table,
                        const struct report_stalls *stalls)
{
    bool any_varies = false;
    bool has_rates = false;
    array_each (row, &table->rows)
        has_rates |= !isnan(rates_tflops(&row->rates)) || !isnan(rates_gb_per_s(&row->rates));
    begin_table(file, "Kernels", "kernels",
                (const char *const[]){"kernel", stalls->kernels.count ? "bound" : "", "GPU",
                                      "total", "share", "count", "mean", "max", "registers",
                                      "occupancy", "limiter", "waves", has_rates ? "TFLOP/s" : NULL,
                                      "GB/s", "peak", NULL});
    for (size_t i = 0; i < table->rows.count && i < MOST_KERNELS; i++) {
        add_kernel(file, trace, &table->rows.items[i], table->total_ns, stalls);
        if (has_rates)
            add_rates(file, &table->rows.items[i].rates);
        fputc('\n', file);
        any_varies |= table->rows.items[i].configurations > 1;
    }
    fputs("</table></div>\n", file);
    if (any_varies)
        fputs("<p class=key>" SEVERAL_CONFIGURATIONS "</p>\n", file);
    if (table->rows.count > MOST_KERNELS)
        fprintf(file, "<p>\"ktrace kernels\" lists %zu more.</p>\n",
                table->rows.count - MOST_KERNELS);
}

static void add_copies(FILE *file, const struct trace *trace, const struct op_config_time *times)
{
    size_t rows = 0;
    for (size_t at = 0; at < trace->op_configs.count; at++) {
        const struct trace_op_config *op_config = &trace->op_configs.items[at];
        if (op_config->kind == OP_KERNEL || !times[at].count)
            continue;
        if (!rows++)
            begin_table(file, "Copies and fills", "copies",
                        (const char *const[]){"kind", "total", "count", "mean", "max", "mean size",
                                              "speed", NULL});
        double size = times[at].bytes / (double)times[at].count;
        double speed = times[at].bytes / (double)max64(times[at].total_ns, 1);
        begin_row(file, report_row_key(trace, op_config), "", label_of_transfer(op_config).text);
        add_duration(file, times[at].total_ns);
        add_count(file, times[at].count);
        add_duration(file, times[at].total_ns / times[at].count);
        add_duration(file, times[at].max_ns);
        add_cell(file, size, size > 0 ? words_bytes((int64_t)lesser(size, 0x1p62)).text : "-");
        add_cell(file, speed, words_bandwidth(speed).text);
        fputc('\n', file);
    }
    if (rows)
        fputs("</table></div>\n", file);
}

void render_report_tables(FILE *file, const struct subject *subject,
                          const struct kernel_table *kernels, const struct report_stalls *stalls)
{
    add_kernels(file, subject->model->trace, kernels, stalls);
    add_copies(file, subject->model->trace, subject->totals->times);
}
