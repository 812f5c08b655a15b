#include "viewer-cli/analysis/measure/strip.h"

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

void strip_start(struct strip *strip, const int64_t *streams_ns, size_t count,
                 struct interval window, int columns, size_t most_rows)
{
    *strip = (struct strip){.window = window, .columns = columns};
    struct stream_time *times = memory_zeroed(count, sizeof *times);
    size_t used = 0;
    for (uint32_t stream = 0; stream < count; stream++)
        if (streams_ns[stream])
            times[used++] = (struct stream_time){stream, streams_ns[stream]};
    size_t shown = used < most_rows ? used : most_rows;
    qsort(times, used, sizeof *times, compare_times);
    qsort(times, shown, sizeof *times, compare_streams);
    for (size_t i = 0; i < shown; i++)
        array_push(&strip->rows,
                   (struct strip_row){
                       .stream = times[i].stream,
                       .kernel_share = memory_zeroed((size_t)strip->columns, sizeof(double)),
                       .transfer_share = memory_zeroed((size_t)strip->columns, sizeof(double))});
    strip->hidden_streams = used - shown;
    free(times);
}

static void paint(const struct strip *strip, double *shares, struct interval ran)
{
    struct interval window = strip->window;
    double column_ns = (double)max64(window.end_ns - window.start_ns, 1) / strip->columns;
    double from = fmax(0, (double)(ran.start_ns - window.start_ns) / column_ns);
    double to = fmin(strip->columns, (double)(ran.end_ns - window.start_ns) / column_ns);
    for (int column = (int)fmin(from, strip->columns - 1); column < strip->columns; column++) {
        shares[column] += fmax(fmin(to, column + 1) - fmax(from, column), 1e-9);
        if (column + 1 >= to)
            break;
    }
}

void strip_weigh(int64_t *streams_ns, const struct model *model, const struct schedule *schedule,
                 const bool *scope, struct interval window)
{
    for (uint32_t op = 0; op < model->trace->ops.count; op++) {
        struct interval ran = schedule_interval(schedule, model->trace, op);
        if (scope[op] && touches(ran, window))
            streams_ns[schedule_queue_of(schedule, model->trace, op)] +=
                ran.end_ns - ran.start_ns + 1;
    }
}

void strip_paint(struct strip *strip, const struct model *model, const struct schedule *schedule,
                 const bool *scope)
{
    const struct trace *trace = model->trace;
    uint32_t *row_of = indices_of_none(schedule_queue_count(schedule, trace));
    for (uint32_t row = 0; row < strip->rows.count; row++)
        row_of[strip->rows.items[row].stream] = row;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        struct interval ran = schedule_interval(schedule, trace, op);
        uint32_t index = row_of[schedule_queue_of(schedule, trace, op)];
        if (!scope[op] || !touches(ran, strip->window) || index >= strip->rows.count)
            continue;
        const struct strip_row *row = &strip->rows.items[index];
        bool is_kernel = trace_op_config_of(trace, op)->kind == OP_KERNEL;
        paint(strip, is_kernel ? row->kernel_share : row->transfer_share, ran);
    }
    free(row_of);
}

void strip_build(struct strip *strip, const struct model *model, const struct schedule *schedule,
                 const bool *scope, struct interval window, int columns, size_t most_rows)
{
    size_t count = schedule_queue_count(schedule, model->trace);
    int64_t *streams_ns = memory_zeroed(count, sizeof *streams_ns);
    strip_weigh(streams_ns, model, schedule, scope, window);
    strip_start(strip, streams_ns, count, window, columns, most_rows);
    free(streams_ns);
    strip_paint(strip, model, schedule, scope);
}

void strip_paint_time(const struct strip *strip, double *shares, struct interval time)
{
    if (touches(time, strip->window))
        paint(strip, shares, time);
}

void strip_free(struct strip *strip)
{
    array_each (row, &strip->rows) {
        free(row->kernel_share);
        free(row->transfer_share);
    }
    array_free(&strip->rows);
    free(strip->idle_causes);
}

uint32_t strip_op_near(const struct model *model, const bool *scope, int64_t at_ns)
{
    uint32_t near = NONE;
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        if (scope[op] && trace_weight_of(model->trace, op) > 0) {
            near = op;
            if (model->trace->ops.items[op].start_ns >= at_ns)
                break;
        }
    return near;
}

struct interval strip_choose_window(const struct model *model, const bool *scope,
                                    struct interval whole, uint32_t op)
{
    const struct trace *trace = model->trace;
    size_t count = 0;
    for (uint32_t other = 0; other < trace->ops.count; other++)
        count += scope[other] && touches(schedule_interval(NULL, trace, other), whole);
    return count <= FEW_OPS || op == NONE ? whole : strip_window_around(model, scope, whole, op);
}

struct interval strip_window_around(const struct model *model, const bool *scope,
                                    struct interval whole, uint32_t op)
{
    const struct trace *trace = model->trace;
    const struct trace_op *ops = trace->ops.items;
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
