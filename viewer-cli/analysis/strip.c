#include "viewer-cli/analysis/strip.h"

#include <math.h>

enum {
    FEW_OPS = 2000,
    OPS_AROUND = 24,
};

struct stream_time {
    uint32_t stream;
    int64_t ns;
};

static int compare_times(const void *left, const void *right)
{
    const struct stream_time *a = left;
    const struct stream_time *b = right;
    return a->ns != b->ns ? compare64(b->ns, a->ns) : compare64(a->stream, b->stream);
}

static int compare_streams(const void *left, const void *right)
{
    return compare64(((const struct stream_time *)left)->stream,
                     ((const struct stream_time *)right)->stream);
}

static bool touches(struct interval a, struct interval b)
{
    return a.start_ns <= b.end_ns && a.end_ns >= b.start_ns;
}

static void choose_rows(struct strip *strip, const struct model *model,
                        const struct schedule *schedule, const bool *scope, size_t most_rows)
{
    const struct trace *trace = model->trace;
    size_t count = schedule_queue_count(schedule, trace);
    struct stream_time *times = memory_zeroed(count, sizeof *times);
    size_t used = 0;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        struct interval ran = schedule_interval(schedule, trace, op);
        struct stream_time *time = &times[schedule_queue_of(schedule, trace, op)];
        if (!scope[op] || !touches(ran, strip->window))
            continue;
        used += !time->ns;
        time->stream = schedule_queue_of(schedule, trace, op);
        time->ns += ran.end_ns - ran.start_ns + 1;
    }
    size_t shown = used < most_rows ? used : most_rows;
    qsort(times, count, sizeof *times, compare_times);
    qsort(times, shown, sizeof *times, compare_streams);
    for (size_t i = 0; i < shown; i++)
        array_push(&strip->rows, (struct strip_row){times[i].stream});
    strip->hidden_streams = used - shown;
    free(times);
}

static void paint(double *shares, struct interval window, struct interval ran)
{
    double column_ns = (double)max64(window.end_ns - window.start_ns, 1) / STRIP_COLUMNS;
    double from = fmax(0, (double)(ran.start_ns - window.start_ns) / column_ns);
    double to = fmin(STRIP_COLUMNS, (double)(ran.end_ns - window.start_ns) / column_ns);
    for (int column = (int)fmin(from, STRIP_COLUMNS - 1); column < STRIP_COLUMNS; column++) {
        shares[column] += fmax(fmin(to, column + 1) - fmax(from, column), 1e-9);
        if (column + 1 >= to)
            break;
    }
}

void strip_build(struct strip *strip, const struct model *model, const struct schedule *schedule,
                 const bool *scope, struct interval window, size_t most_rows)
{
    const struct trace *trace = model->trace;
    *strip = (struct strip){window};
    choose_rows(strip, model, schedule, scope, most_rows);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        struct interval ran = schedule_interval(schedule, trace, op);
        if (!scope[op] || !touches(ran, window))
            continue;
        bool is_kernel = trace_shape_of(trace, op)->kind == OP_KERNEL;
        array_each (row, &strip->rows)
            if (row->stream == schedule_queue_of(schedule, trace, op))
                paint(is_kernel ? row->kernel_share : row->transfer_share, window, ran);
    }
}

void strip_free(struct strip *strip)
{
    array_free(&strip->rows);
}

uint32_t strip_op_near(const struct model *model, const bool *scope, int64_t at_ns)
{
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        if (scope[op] && model->trace->ops.items[op].start_ns >= at_ns)
            return op;
    return NONE;
}

struct interval strip_choose_window(const struct model *model, const bool *scope,
                                    struct interval whole, uint32_t op)
{
    const struct trace *trace = model->trace;
    const struct trace_op *ops = trace->ops.items;
    size_t count = 0;
    for (uint32_t other = 0; other < trace->ops.count; other++)
        count += scope[other] && touches(schedule_interval(NULL, trace, other), whole);
    if (count <= FEW_OPS || op == NONE)
        return whole;

    struct interval window = schedule_interval(NULL, trace, op);
    for (uint32_t other = op, seen = 0; other-- > 0 && seen < OPS_AROUND; seen += scope[other])
        if (scope[other])
            window.start_ns = ops[other].start_ns;
    for (uint32_t other = op + 1, seen = 0; other < trace->ops.count && seen < OPS_AROUND;
         seen += scope[other++])
        if (scope[other])
            window.end_ns = max64(window.end_ns, ops[other].end_ns);
    return (struct interval){max64(window.start_ns, whole.start_ns),
                             min64(window.end_ns, whole.end_ns)};
}
