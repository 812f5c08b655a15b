#include "viewer-cli/render/answers/time_split.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/text.h"
#include "viewer-cli/render/output/words.h"
#include "viewer-cli/render/phrases/rates.h"

#include <math.h>

enum {
    MOST_KERNEL_ROWS = 4,
    LABEL_WIDTH = 80,
    SHOWN_FRACTION = 2000, /* less would read as 0% */
    ROW_FRACTION = 25,     /* kernels with less than this part of the span share one row */
};

static const char *const kind_labels[KIND_OTHER] = {
    [KIND_MATMUL] = "matrix products",
    [KIND_CONVOLUTION] = "convolutions",
    [KIND_ATTENTION] = "attention",
    [KIND_ELEMENTWISE] = "elementwise kernels",
    [KIND_REDUCTION] = "reductions and norms",
    [KIND_LAYOUT] = "layout changes and casts",
};

static int compare_rows(const void *left, const void *right)
{
    const struct time_row *a = left;
    const struct time_row *b = right;
    return a->ns != b->ns ? compare64(b->ns, a->ns) : strcmp(a->label.text, b->label.text);
}

/* A kernel of a known kind counts with the others of that kind, unless it is the only one. */
static time_row_list kernel_rows(const struct trace *trace, const struct time_split *split)
{
    time_row_list rows = {0};
    bool has_row[KIND_COUNT] = {0};
    array_each (kernel, &split->kernels) {
        if (has_row[kernel->kind] || rows.count == MOST_KERNEL_ROWS + KIND_COUNT)
            continue;
        has_row[kernel->kind] = kernel->kind != KIND_OTHER;
        struct time_row row = {
            .ns = has_row[kernel->kind] ? split->kind_ns[kernel->kind] : kernel->ns,
            .label = words_kernel(trace, &trace->op_configs.items[kernel->op_config])};
        row.kind = kernel->kind;
        row.op_config = has_row[kernel->kind] ? NONE : kernel->op_config;
        row.rates = has_row[kernel->kind] ? &split->rates[kernel->kind] : &kernel->rates;
        /* A line has room for a library's kernel or for a speed, which says more. */
        bool names_one =
            2 * kernel->ns > row.ns && (!rates_limit(row.rates) || row.rates->has_bound);
        if (has_row[kernel->kind] && (row.ns > kernel->ns || !names_one))
            row.label = words_of("%s%s%s", kind_labels[kernel->kind], names_one ? ", mostly " : "",
                                 names_one ? row.label.text : "");
        array_push(&rows, row);
    }
    array_sort(&rows, compare_rows);
    return rows;
}

/* A bound that is far from the limit says little, since the kernel may be computing. */
static struct words label_of(const struct time_row *row)
{
    const struct rates *rates = row->rates;
    if (!rates || !rates_limit(rates) || (rates->has_bound && !rates_are_near_limit(rates)))
        return words_cut(row->label.text, LABEL_WIDTH);
    return words_cut(words_of("%s: %s", row->label.text, words_of_peak(rates).text).text,
                     LABEL_WIDTH);
}

static struct tensor_use tensor_use_on(const struct trace *trace,
                                       const struct device_overlap *device)
{
    return tensor_use_of(&device->time, &trace->devices.items[device->device],
                         usage_recorded_span(&device->steady));
}

static void print_tensor_use(const struct trace *trace, const struct device_overlap *device)
{
    struct tensor_use use = tensor_use_on(trace, device);
    if (use.tflops <= 0 || ROW_FRACTION * device->time.products.total_ns <
                               (double)usage_recorded_span(&device->steady))
        return;
    struct words share = words_of("%s", "");
    if (use.peak_tflops > 0)
        share =
            words_of(", which is %s of the %s tensor peak (MFU)",
                     words_fraction(use.tflops / use.peak_tflops).text, words_type(use.type).text);
    text_line("  in all, %s%s TFLOP/s%s", use.is_partial ? "at least " : "",
              words_rate(use.tflops).text, share.text);
}

time_row_list time_rows_of(const struct trace *trace, const struct device_overlap *device)
{
    const struct time_split *split = &device->time;
    int64_t span_ns = usage_recorded_span(&device->steady);
    int64_t idle_ns = split->kind_ns[TIME_IDLE] - device->steady.paused_ns;
    time_row_list rows = kernel_rows(trace, split);
    int64_t rest_ns = time_split_computing_ns(split);
    size_t kept = 0;
    for (; kept < rows.count && kept < MOST_KERNEL_ROWS &&
           (rows.count == kept + 1 || ROW_FRACTION * rows.items[kept].ns >= span_ns);
         kept++)
        rest_ns -= rows.items[kept].ns;
    rows.count = kept;
    const struct time_row others[] = {
        {.ns = rest_ns,
         .kind = KIND_OTHER,
         .op_config = NONE,
         .label = words_of(kept ? "other kernels" : "kernels")},
        {.ns = split->kind_ns[TIME_COLLECTIVE],
         .kind = TIME_COLLECTIVE,
         .op_config = NONE,
         .label = words_of("collectives, with no compute beside them")},
        {.ns = split->kind_ns[TIME_COPY],
         .kind = TIME_COPY,
         .op_config = NONE,
         .label = words_of("%s%s", device->steady.ops[OP_FILL] ? "copies and fills" : "copies",
                           ROW_FRACTION * (device->copies.copying_ns - split->kind_ns[TIME_COPY]) >
                                   span_ns
                               ? ", with no kernel beside them"
                               : "")},
        {.ns = idle_ns,
         .kind = TIME_IDLE,
         .op_config = NONE,
         .label = words_of(device->is_sampled || device->may_hide_work ? "idle, or not recorded"
                                                                       : "idle")}};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        array_push(&rows, others[i]);
    kept = 0;
    array_each (row, &rows)
        if (SHOWN_FRACTION * (double)row->ns >= (double)span_ns && row->ns > 0)
            rows.items[kept++] = *row;
    rows.count = kept;
    return rows;
}

struct words words_time_span(const struct device_overlap *device)
{
    return device->steady.span_ns < device->whole.span_ns
               ? words_of("of the steady state, %s from %s",
                          words_duration(usage_recorded_span(&device->steady)).text,
                          words_moment(device->steady.first_ns).text)
               : words_of("of the whole span");
}

void render_time_split_text(const struct trace *trace, const struct device_overlap *device)
{
    int64_t span_ns = usage_recorded_span(&device->steady);
    time_row_list rows = time_rows_of(trace, device);
    struct table_text table = {.alignment = "rrl"};
    table_row(&table, "share", "time", words_time_span(device).text);
    array_each (row, &rows)
        table_row(&table, words_share(row->ns, span_ns).text, words_duration(row->ns).text,
                  label_of(row).text);
    table_print(&table, 2);
    print_tensor_use(trace, device);
    array_free(&rows);
}

void render_time_split_json(const struct trace *trace, const struct device_overlap *device)
{
    json_array("time");
    for (unsigned kind = 0; kind < TIME_KIND_COUNT; kind++) {
        if (!device->time.kind_ns[kind])
            continue;
        json_object(NULL);
        json_text("kind", time_kind_name(kind));
        json_int("time_ns", device->time.kind_ns[kind]);
        render_rates_json(kind < KIND_COUNT ? &device->time.rates[kind] : &(struct rates){0});
        json_object_end();
    }
    json_array_end();
    struct tensor_use use = tensor_use_on(trace, device);
    if (use.tflops <= 0) {
        json_null("tensor_use");
        return;
    }
    json_object("tensor_use");
    json_real("tflops", use.tflops);
    json_text("type", use.type ? vocabulary_word(&number_types, use.type) : NULL);
    json_real("of_peak", use.peak_tflops > 0 ? use.tflops / use.peak_tflops : NAN);
    json_bool("is_partial", use.is_partial);
    json_object_end();
}
