#include "viewer-cli/render/answers/kernels.h"

#include "viewer-cli/render/answers/registers.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"

#include <inttypes.h>
#include <math.h>

enum {
    NAME_WIDTH = 60
};

static double waves_of(const struct footprint *footprint)
{
    return footprint->wave_blocks ? (double)footprint->blocks / (double)footprint->wave_blocks
                                  : NAN;
}

struct words words_waves(const struct footprint *footprint)
{
    double waves = waves_of(footprint);
    return waves < 0.005 ? words_of("<0.01") : words_of("%.*f", waves < 10 ? 2 : 0, waves);
}

static void add_sizes_json(const char *key, const int64_t *sizes)
{
    if (sizes[0])
        json_ints(key, sizes, 3);
    else
        json_null(key);
}

static void add_row(struct table_text *text, const struct kernel_stats *row, int64_t total_ns,
                    bool with_full_name)
{
    const struct occupancy *occupancy = &row->footprint->occupancy;
    bool is_known = occupancy->is_exact;
    table_row(text, words_duration(row->total_ns).text, words_share(row->total_ns, total_ns).text,
              words_of("%" PRId64, row->count).text,
              words_duration(row->total_ns / row->count).text, words_duration(row->max_ns).text,
              row->op_config->registers ? words_of("%" PRId64, row->op_config->registers).text
                                        : "-",
              is_known ? words_of("%.0f%%", 100 * occupancy->fraction).text : "-",
              is_known ? limiter_name(occupancy->limiter) : "-",
              words_of("%s%s", is_known ? words_waves(row->footprint).text : "-",
                       row->configurations > 1 ? "*" : " ")
                  .text,
              with_full_name ? row->name : words_cut(row->short_name, NAME_WIDTH).text);
}

static void print_times(const struct kernel_table *table, size_t count, bool with_full_names)
{
    struct table_text text = {.alignment = "rrrrrrrlrl"};
    table_row(&text, "total", "share", "count", "mean", "max", "regs", "occ", "limiter", "waves ",
              "name");
    bool any_varies = false;
    for (size_t i = 0; i < count; i++) {
        add_row(&text, &table->rows.items[i], table->total_ns, with_full_names);
        any_varies |= table->rows.items[i].configurations > 1;
    }
    table_print(&text, 0);
    if (any_varies)
        text_line(SEVERAL_CONFIGURATIONS);
}

void render_kernels_text(const struct subject *subject, const struct kernel_table *table,
                         const struct kernels_view *view)
{
    size_t count = table->rows.count < view->most_rows ? table->rows.count : view->most_rows;
    render_health_text(subject->health);
    if (!count)
        text_line("No kernels in this %s.", subject->is_filtered ? "selection" : "trace");
    else if (view->log)
        render_registers_text(subject->model->trace, table->rows.items, count, view->log,
                              view->with_full_names);
    else
        print_times(table, count, view->with_full_names);
    if (table->rows.count > count)
        text_line("(and %zu more; see --top)", table->rows.count - count);
}

static void row_json(const struct trace *trace, const struct kernel_stats *row,
                     const build_log *log)
{
    const struct occupancy *occupancy = &row->footprint->occupancy;
    bool is_known = row->footprint->occupancy.is_exact;
    json_object(NULL);
    json_text("name", row->name);
    json_text("short_name", row->short_name);
    json_int("count", row->count);
    json_int("total_ns", row->total_ns);
    json_int("mean_ns", row->total_ns / row->count);
    json_int("min_ns", row->min_ns);
    json_int("max_ns", row->max_ns);
    json_int("configurations", row->configurations);
    add_sizes_json("grid", row->op_config->grid);
    add_sizes_json("block", row->op_config->block);
    json_int_if("registers", row->op_config->registers, row->op_config->registers);
    json_int_if("shared_bytes", !row->op_config->lacks_shared,
                row->op_config->static_shared_bytes + row->op_config->dynamic_shared_bytes);
    json_int_if("local_bytes", !row->op_config->lacks_local, row->op_config->local_bytes);
    json_int_if("blocks_per_sm", is_known, occupancy->blocks_per_sm);
    json_real("occupancy", is_known ? occupancy->fraction : NAN);
    json_text("limiter", is_known ? limiter_name(occupancy->limiter) : NULL);
    json_real("waves", is_known ? waves_of(row->footprint) : NAN);
    if (log)
        render_registers_json(trace, row->op_config, log);
    json_object_end();
}

void render_kernels_json(const struct subject *subject, const struct kernel_table *table,
                         const struct kernels_view *view)
{
    json_begin();
    render_health_json(subject->health);
    json_array("kernels");
    for (size_t i = 0; i < table->rows.count && i < view->most_rows; i++)
        row_json(subject->model->trace, &table->rows.items[i], view->log);
    json_array_end();
    json_end();
}
