#include "schema/reader_order.h"

#include "base/number.h"
#include "base/sort.h"

/* A choice. An operation that began this long before its call cannot be explained by that. */
#define CLOCKS_APART_NS (100 * MICROSECOND_NS)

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

static int compare_migrations(const void *left, const void *right)
{
    const struct trace_migration *a = left;
    const struct trace_migration *b = right;
    return COMPARE_TIMES(a, b);
}

static int compare_samples(const void *left, const void *right)
{
    const struct trace_sample *a = left;
    const struct trace_sample *b = right;
    int order = COMPARE_TIMES(a, b);
    return order ? order : compare64(a->thread, b->thread);
}

static int compare_readings(const void *left, const void *right)
{
    const struct trace_reading *a = left;
    const struct trace_reading *b = right;
    int order = COMPARE_TIMES(a, b);
    return order ? order : compare64(a->device, b->device);
}

static int compare_collectives(const void *left, const void *right)
{
    const struct trace_collective *a = left;
    const struct trace_collective *b = right;
    return a->start_ns != b->start_ns ? compare64(a->start_ns, b->start_ns)
                                      : compare64(a->thread, b->thread);
}

static int compare_edges(const void *left, const void *right)
{
    const struct trace_edge *a = left;
    const struct trace_edge *b = right;
    return a->node != b->node ? compare64(a->node, b->node) : compare64(a->follows, b->follows);
}

struct call_key {
    int64_t key;
    uint32_t index;
};

static int compare_keys(const void *left, const void *right)
{
    const struct call_key *a = left;
    const struct call_key *b = right;
    return a->key != b->key ? compare64(a->key, b->key) : compare64(a->index, b->index);
}

static int64_t join_key(uint32_t process, uint32_t correlation)
{
    return (int64_t)pair_key(process, correlation);
}

/* The first of the keys that is above `key`. The search starts near the last answer, where it
 * mostly ends. */
static size_t first_above(const struct call_key *keys, size_t count, int64_t key, size_t near)
{
    size_t first = near;
    size_t end = near;
    for (size_t step = 1; first && keys[first - 1].key > key; step *= 2)
        first -= step < first ? step : first;
    for (size_t step = 1; end < count && keys[end].key <= key; step *= 2)
        end += step < count - end ? step : count - end;
    return first + FIRST_NOT(i, end - first, keys[first + i].key <= key);
}

static void join_calls(struct trace *trace)
{
    size_t count = trace->calls.count;
    struct call_key *keys = memory_resize(NULL, count, sizeof *keys);
    for (uint32_t call = 0; call < count; call++)
        keys[call] = (struct call_key){
            join_key(trace_process_of_call(trace, call), trace->calls.items[call].correlation),
            call};
    sort_nearly_sorted(keys, count, sizeof *keys, compare_keys);
    size_t past = 0;
    for (uint32_t op = 0; count && op < trace->ops.count; op++) {
        struct trace_op *row = &trace->ops.items[op];
        int64_t key = join_key(trace_stream_of(trace, op)->process, row->correlation);
        past = first_above(keys, count, key, past);
        /* The numbers come round again on a very long run. */
        while (past > 1 && keys[past - 2].key == key &&
               trace->calls.items[keys[past - 1].index].start_ns > row->end_ns)
            past--;
        if (!row->correlation || !past || keys[past - 1].key != key)
            continue;
        int64_t early_ns = trace->calls.items[keys[past - 1].index].start_ns - row->start_ns;
        if (early_ns > CLOCKS_APART_NS)
            trace->clocks_apart_ns = max64(trace->clocks_apart_ns, early_ns);
        else
            row->call = keys[past - 1].index;
    }
    free(keys);
}

void reader_order(struct trace *trace)
{
    array_sort_nearly_sorted(&trace->ops, compare_ops);
    array_sort_nearly_sorted(&trace->calls, compare_calls);
    array_sort(&trace->overheads, compare_overheads);
    array_sort(&trace->ranges, compare_ranges);
    array_sort(&trace->migrations, compare_migrations);
    array_sort_nearly_sorted(&trace->samples, compare_samples);
    array_sort(&trace->collectives, compare_collectives);
    join_calls(trace);
}

void reader_order_edges(struct trace *trace)
{
    array_sort(&trace->edges, compare_edges);
}

void reader_order_readings(struct trace *trace)
{
    array_sort(&trace->readings, compare_readings);
}
