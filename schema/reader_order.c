#include "schema/reader_order.h"

#include "base/number.h"

#define COMPARE_TIMES(a, b)                                                   \
    ((a)->start_ns != (b)->start_ns ? compare64((a)->start_ns, (b)->start_ns) \
                                    : compare64((a)->end_ns, (b)->end_ns))

static int compare_ops(const void *left, const void *right)
{
    const struct trace_op *a = left;
    const struct trace_op *b = right;
    int order = COMPARE_TIMES(a, b);
    return order ? order : compare64(a->correlation, b->correlation);
}

static int compare_calls(const void *left, const void *right)
{
    const struct trace_call *a = left;
    const struct trace_call *b = right;
    int order = COMPARE_TIMES(a, b);
    return order ? order : compare64(a->correlation, b->correlation);
}

static int compare_overheads(const void *left, const void *right)
{
    const struct trace_overhead *a = left;
    const struct trace_overhead *b = right;
    int order = COMPARE_TIMES(a, b);
    return order ? order : compare64(a->kind, b->kind);
}

static int compare_ranges(const void *left, const void *right)
{
    const struct trace_range *a = left;
    const struct trace_range *b = right;
    /* Of two that start together, the outer comes first. */
    return a->start_ns != b->start_ns ? compare64(a->start_ns, b->start_ns)
                                      : compare64(b->end_ns, a->end_ns);
}

static int compare_edges(const void *left, const void *right)
{
    const struct trace_edge *a = left;
    const struct trace_edge *b = right;
    return a->node != b->node ? compare64(a->node, b->node) : compare64(a->follows, b->follows);
}

static void join_calls(struct trace *trace)
{
    struct map *by_correlation = memory_zeroed(trace->processes.count, sizeof *by_correlation);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        int64_t correlation = trace->calls.items[call].correlation;
        if (correlation)
            map_put(&by_correlation[trace_process_of_call(trace, call)], (uint64_t)correlation,
                    call);
    }
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        struct trace_op *row = &trace->ops.items[op];
        row->call = map_get(&by_correlation[trace_stream_of(trace, op)->process],
                            (uint64_t)row->correlation);
    }
    for (size_t process = 0; process < trace->processes.count; process++)
        map_free(&by_correlation[process]);
    free(by_correlation);
}

void reader_order(struct trace *trace)
{
    array_sort(&trace->ops, compare_ops);
    array_sort(&trace->calls, compare_calls);
    array_sort(&trace->overheads, compare_overheads);
    array_sort(&trace->ranges, compare_ranges);
    array_sort(&trace->edges, compare_edges);
    join_calls(trace);
}
