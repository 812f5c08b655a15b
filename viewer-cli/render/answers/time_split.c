#include "viewer-cli/render/answers/time_split.h"

#include "viewer-cli/render/output/json.h"
#include "viewer-cli/render/output/table.h"
#include "viewer-cli/render/output/words.h"

enum {
    MOST_KERNEL_ROWS = 4,
    SHOWN_FRACTION = 2000, /* less would read as 0% */
    ROW_FRACTION = 25,     /* kernels with less than this part of the span share one row */
};

struct row {
    int64_t ns;
    struct words label;
};

typedef ARRAY(struct row) row_list;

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
    const struct row *a = left;
    const struct row *b = right;
    return a->ns != b->ns ? compare64(b->ns, a->ns) : strcmp(a->label.text, b->label.text);
}

/* A kernel of a known kind counts with the others of that kind, unless it is the only one. */
static row_list kernel_rows(const struct trace *trace, const struct time_split *split)
{
    row_list rows = {0};
    bool has_row[KIND_COUNT] = {0};
    array_each (kernel, &split->kernels) {
        if (has_row[kernel->kind] || rows.count == MOST_KERNEL_ROWS + KIND_COUNT)
            continue;
        has_row[kernel->kind] = kernel->kind != KIND_OTHER;
        struct row row = {.ns = has_row[kernel->kind] ? split->kind_ns[kernel->kind] : kernel->ns,
                          .label =
                              words_kernel(trace, &trace->op_configs.items[kernel->op_config])};
        if (row.ns > kernel->ns)
            row.label = words_of("%s%s%s", kind_labels[kernel->kind],
                                 2 * kernel->ns > row.ns ? ", mostly " : "",
                                 2 * kernel->ns > row.ns ? row.label.text : "");
        array_push(&rows, row);
    }
    array_sort(&rows, compare_rows);
    return rows;
}

void render_time_split_text(const struct trace *trace, const struct device_overlap *device)
{
    const struct time_split *split = &device->time;
    int64_t span_ns = usage_recorded_span(&device->steady);
    int64_t idle_ns = split->kind_ns[TIME_IDLE] - device->steady.paused_ns;
    row_list rows = kernel_rows(trace, split);
    int64_t rest_ns = time_split_computing_ns(split);
    size_t kept = 0;
    for (; kept < rows.count && kept < MOST_KERNEL_ROWS &&
           (rows.count == kept + 1 || ROW_FRACTION * rows.items[kept].ns >= span_ns);
         kept++)
        rest_ns -= rows.items[kept].ns;
    rows.count = kept;
    const struct row others[] = {
        {.ns = rest_ns, .label = words_of(kept ? "other kernels" : "kernels")},
        {.ns = split->kind_ns[TIME_COLLECTIVE],
         .label = words_of("collectives, with no compute beside them")},
        {.ns = split->kind_ns[TIME_COPY],
         .label = words_of("%s%s", device->steady.ops[OP_FILL] ? "copies and fills" : "copies",
                           ROW_FRACTION * (device->copies.copying_ns - split->kind_ns[TIME_COPY]) >
                                   span_ns
                               ? ", with no kernel beside them"
                               : "")},
        {.ns = idle_ns,
         .label = words_of(device->is_sampled || device->may_hide_work ? "idle, or not recorded"
                                                                       : "idle")}};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        array_push(&rows, others[i]);

    struct table_text table = {.alignment = "rrl"};
    table_row(&table, "share", "time",
              device->steady.span_ns < device->whole.span_ns
                  ? words_of("of the steady state, %s from %s", words_duration(span_ns).text,
                             words_moment(device->steady.first_ns).text)
                        .text
                  : "of the whole span");
    array_each (row, &rows)
        if (SHOWN_FRACTION * (double)row->ns >= (double)span_ns && row->ns > 0)
            table_row(&table, words_share(row->ns, span_ns).text, words_duration(row->ns).text,
                      row->label.text);
    table_print(&table, 2);
    array_free(&rows);
}

void render_time_split_json(const struct device_overlap *device)
{
    json_array("time");
    for (unsigned kind = 0; kind < TIME_KIND_COUNT; kind++) {
        if (!device->time.kind_ns[kind])
            continue;
        json_object(NULL);
        json_text("kind", time_kind_name(kind));
        json_int("time_ns", device->time.kind_ns[kind]);
        json_object_end();
    }
    json_array_end();
}
