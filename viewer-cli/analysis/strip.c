#include "viewer-cli/analysis/strip.h"

#include "viewer-cli/analysis/idle.h"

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
        array_push(&strip->rows,
                   (struct strip_row){times[i].stream,
                                      memory_zeroed((size_t)strip->columns, sizeof(double)),
                                      memory_zeroed((size_t)strip->columns, sizeof(double))});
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

void strip_build(struct strip *strip, const struct model *model, const struct schedule *schedule,
                 const bool *scope, struct interval window, int columns, size_t most_rows)
{
    const struct trace *trace = model->trace;
    *strip = (struct strip){window, columns};
    choose_rows(strip, model, schedule, scope, most_rows);
    uint32_t *row_of = indices_of_none(schedule_queue_count(schedule, trace));
    for (uint32_t row = 0; row < strip->rows.count; row++)
        row_of[strip->rows.items[row].stream] = row;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        struct interval ran = schedule_interval(schedule, trace, op);
        uint32_t index = row_of[schedule_queue_of(schedule, trace, op)];
        if (!scope[op] || !touches(ran, window) || index >= strip->rows.count)
            continue;
        const struct strip_row *row = &strip->rows.items[index];
        bool is_kernel = trace_shape_of(trace, op)->kind == OP_KERNEL;
        paint(strip, is_kernel ? row->kernel_share : row->transfer_share, ran);
    }
    free(row_of);
}

struct idle_painter {
    const struct strip *strip;
    double shares[CAUSE_COUNT][STRIP_MOST_COLUMNS];
};

static void paint_idle(void *context, struct idle_piece piece)
{
    struct idle_painter *painter = context;
    struct interval idled = {piece.start_ns, piece.end_ns};
    if (touches(idled, painter->strip->window))
        paint(painter->strip, painter->shares[piece.cause], idled);
}

void strip_add_idle_causes(struct strip *strip, const struct model *model, const bool *scope)
{
    struct idle_painter *painter = memory_zeroed(1, sizeof *painter);
    painter->strip = strip;
    idle_list stretches = idle_find(model, scope);
    array_each (stretch, &stretches)
        idle_visit(model, stretch, paint_idle, painter);
    strip->idle_causes = memory_zeroed((size_t)strip->columns, sizeof *strip->idle_causes);
    for (int column = 0; column < strip->columns; column++) {
        enum cause largest = CAUSE_NONE;
        double idle = 0;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
            idle += painter->shares[cause][column];
            if (painter->shares[cause][column] > painter->shares[largest][column])
                largest = cause;
        }
        strip->idle_causes[column] = idle >= 0.5 ? largest : CAUSE_NONE;
    }
    array_free(&stretches);
    free(painter);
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
    for (uint32_t op = 0; op < model->trace->ops.count; op++)
        if (scope[op] && model->trace->ops.items[op].start_ns >= at_ns)
            return op;
    return NONE;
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
