#include "viewer-cli/render/answers/kernels.h"

#include "viewer-cli/render/answers/registers.h"
#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/kernel_names.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/rates.h"
#include "viewer-cli/render/phrases/stalls.h"

#include <inttypes.h>
#include <math.h>

enum {
    NAME_WIDTH = 50,
    DETAIL_WIDTH = 40,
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

enum column {
    COLUMN_TOTAL,
    COLUMN_SHARE,
    COLUMN_LAUNCHES,
    COLUMN_MEAN,
    COLUMN_MIN,
    COLUMN_MAX,
    COLUMN_GRID,
    COLUMN_BLOCK,
    COLUMN_REGISTERS,
    COLUMN_OCCUPANCY,
    COLUMN_LIMITER,
    COLUMN_WAVES,
    COLUMN_TFLOPS,
    COLUMN_BANDWIDTH,
    COLUMN_PEAK,
    COLUMN_BOUND,
    COLUMN_KIND,
    COLUMN_SHAPE,
    COLUMN_COUNT,
};

static const struct {
    const char *heading;
    char alignment;
    bool is_optional; /* it is left out where no row has it */
} columns[COLUMN_COUNT] = {
    {"total", 'r', false},  {"share", 'r', false}, {"count", 'r', false},   {"mean", 'r', false},
    {"min", 'r', true},     {"max", 'r', true},    {"grid", 'r', true},     {"block", 'r', true},
    {"regs", 'r', false},   {"occ", 'r', false},   {"limiter", 'l', false}, {"waves ", 'r', false},
    {"TFLOP/s", 'r', true}, {"GB/s", 'r', true},   {"peak", 'r', true},     {"bound", 'l', true},
    {"kind", 'l', true},    {"shape", 'l', true},
};

struct cells {
    struct words of[COLUMN_COUNT]; /* empty where it is not known */
};

static const char *kind_of(const struct kernel_stats *row)
{
    return row->is_collective ? "collective" : kernel_kind_name(row->kind);
}

/* "128x64". */
static struct words words_sizes(const int64_t *sizes)
{
    struct words words = words_of("%" PRId64, sizes[0]);
    for (int axis = 1; axis < 3 && sizes[axis] * (axis == 1 ? sizes[2] : 1) > 1; axis++)
        words = words_of("%sx%" PRId64, words.text, sizes[axis]);
    return words;
}

static void add_rates(struct cells *cells, const struct rates *rates)
{
    const char *bound = rates->has_bound ? "<" : "";
    if (!isnan(rates_tflops(rates)))
        cells->of[COLUMN_TFLOPS] = words_rate(rates_tflops(rates));
    if (!isnan(rates_gb_per_s(rates)))
        cells->of[COLUMN_BANDWIDTH] =
            words_of("%s%s", rates_bytes_bound(rates) == BOUND_LOWER ? ">" : bound,
                     words_rate(rates_gb_per_s(rates)).text);
    if (rates_limit(rates))
        cells->of[COLUMN_PEAK] = words_of("%s%s", bound, words_fraction(rates_of_peak(rates)).text);
}

static void fill_cells(struct cells *cells, const struct kernel_stats *row, int64_t total_ns,
                       const struct kernels_view *view)
{
    const struct occupancy *occupancy = &row->footprint->occupancy;
    const struct trace_op_config *op_config = row->op_config;
    struct words *of = cells->of;
    of[COLUMN_TOTAL] = words_duration(row->total_ns);
    of[COLUMN_SHARE] = words_share(row->total_ns, total_ns);
    of[COLUMN_LAUNCHES] = words_of("%" PRId64, row->count);
    of[COLUMN_MEAN] = words_duration(row->total_ns / row->count);
    if (view->shows_extremes) {
        of[COLUMN_MIN] = words_duration(row->min_ns);
        of[COLUMN_MAX] = words_duration(row->max_ns);
    }
    if (op_config->grid[0] && op_config->block[0]) {
        of[COLUMN_GRID] = words_sizes(op_config->grid);
        of[COLUMN_BLOCK] = words_sizes(op_config->block);
    }
    if (op_config->registers)
        of[COLUMN_REGISTERS] = words_of("%" PRId64, op_config->registers);
    if (occupancy->is_exact) {
        of[COLUMN_OCCUPANCY] = words_of("%.0f%%", 100 * occupancy->fraction);
        of[COLUMN_LIMITER] = words_of("%s", limiter_name(occupancy->limiter));
    }
    of[COLUMN_WAVES] =
        words_of("%s%s", occupancy->is_exact ? words_waves(row->footprint).text : "-",
                 row->configurations > 1 ? "*" : " ");
    add_rates(cells, &row->rates);
    if (row->kind != KIND_OTHER || row->is_collective)
        of[COLUMN_KIND] = words_of("%s", kind_of(row));
    if (view->by_shape && op_config->work.kind)
        of[COLUMN_SHAPE] = words_of("%s%s%s", words_work(&op_config->work).text,
                                    *op_config->work.detail ? ", " : "",
                                    words_cut(op_config->work.detail, DETAIL_WIDTH).text);
}

static void print_table(const struct cells *rows, char *const *names, size_t count)
{
    enum column shown[COLUMN_COUNT];
    char alignment[COLUMN_COUNT + 2] = "";
    size_t width = 0;
    for (enum column column = 0; column < COLUMN_COUNT; column++) {
        bool is_shown = !columns[column].is_optional;
        for (size_t i = 0; i < count; i++)
            is_shown |= *rows[i].of[column].text != '\0';
        if (is_shown) {
            alignment[width] = columns[column].alignment;
            shown[width++] = column;
        }
    }
    alignment[width] = 'l';
    struct table_text text = {.alignment = alignment, .columns = width + 1};
    for (size_t at = 0; at < width; at++)
        table_cell(&text, columns[shown[at]].heading);
    table_cell(&text, "name");
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < width; at++)
            table_cell(&text, *rows[i].of[shown[at]].text ? rows[i].of[shown[at]].text : "-");
        table_cell(&text, names[i]);
    }
    table_print(&text, 0);
}

/* A kernel's samples are of all its launches, and cannot be split by shape. */
static struct diagnosis diagnose(const struct trace *trace, const struct kernel_stats *row,
                                 const struct kernels_view *view)
{
    return view->by_shape ? (struct diagnosis){0} : kernel_diagnosis(trace, row);
}

static void print_times(const struct trace *trace, const struct kernel_table *table, size_t count,
                        const struct kernels_view *view)
{
    struct cells *rows = memory_zeroed(count, sizeof *rows);
    const char **short_names = (const char **)memory_zeroed(count, sizeof *short_names);
    char **names = (char **)memory_zeroed(count, sizeof *names);
    bool any_varies = false;
    bool any_bound = false;
    for (size_t i = 0; i < count; i++) {
        const struct kernel_stats *row = &table->rows.items[i];
        fill_cells(&rows[i], row, table->total_ns, view);
        struct diagnosis diagnosis = diagnose(trace, row, view);
        if (diagnosis_bound(&diagnosis))
            rows[i].of[COLUMN_BOUND] = words_of("%s", diagnosis_bound(&diagnosis));
        short_names[i] = row->short_name;
        names[i] = view->with_full_names ? text_copy(row->name) : NULL;
        any_varies |= row->configurations > 1;
        any_bound |= *rows[i].of[COLUMN_BANDWIDTH].text == '<';
    }
    if (!view->with_full_names)
        kernel_names_cut(short_names, count, NAME_WIDTH, names);
    print_table(rows, names, count);
    if (any_varies)
        text_line(SEVERAL_CONFIGURATIONS);
    if (any_bound)
        text_line("< at most: one pass over the buffers that it is given");
    for (size_t i = 0; i < count; i++)
        free(names[i]);
    free((void *)names);
    free((void *)short_names);
    free(rows);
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
        print_times(subject->model->trace, table, count, view);
    if (table->rows.count > count)
        text_line("(and %zu more; see --top)", table->rows.count - count);
}

static void row_json(const struct trace *trace, const struct kernel_stats *row,
                     const struct kernels_view *view)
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
    json_text("kind", kind_of(row));
    render_rates_json(&row->rates);
    render_work_json(&row->op_config->work);
    render_code_json(row->op_config->function_flags);
    struct diagnosis diagnosis = diagnose(trace, row, view);
    render_stalls_json(&diagnosis, trace, row->op_config);
    if (view->log)
        render_registers_json(trace, row->op_config, view->log);
    json_object_end();
}

void render_kernels_json(const struct subject *subject, const struct kernel_table *table,
                         const struct kernels_view *view)
{
    json_begin();
    render_health_json(subject->health);
    json_array("kernels");
    for (size_t i = 0; i < table->rows.count && i < view->most_rows; i++)
        row_json(subject->model->trace, &table->rows.items[i], view);
    json_array_end();
    json_end();
}
