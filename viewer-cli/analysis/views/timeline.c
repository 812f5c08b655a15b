#include "viewer-cli/analysis/views/timeline.h"

#include <string.h>

struct timeline timeline_create(const struct trace *trace, const struct filter *filter)
{
    struct timeline timeline = {.filter = *filter,
                                .work = {INT64_MAX, INT64_MIN},
                                .streams_ns = memory_zeroed(trace->streams.count, sizeof(int64_t))};
    for (size_t device = 0; device < trace->devices.count; device++)
        array_push(&timeline.devices, (struct device_timeline){.cursor = IDLE_CURSOR_START});
    return timeline;
}

/* Returns a new array. The idle time at a window's ends lies between operations outside it. */
static bool *scope_of(const struct timeline *timeline, const struct segment *segment)
{
    struct filter filter = timeline->filter;
    struct error ignored;
    filter.from_ns = INT64_MIN;
    filter.to_ns = INT64_MAX;
    size_t count = segment->model->trace->ops.count;
    bool *scope = selection_from_filter(segment->model, &filter, &ignored);
    if (!scope)
        return memory_zeroed(count, sizeof *scope);
    memset(scope, false, segment->first_op);
    memset(scope + segment->end_op, false, count - segment->end_op);
    return scope;
}

void timeline_measure(void *context, const struct segment *segment)
{
    struct timeline *timeline = context;
    const struct trace *trace = segment->model->trace;
    bool *scope = scope_of(timeline, segment);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (!scope[op])
            continue;
        timeline->work.start_ns = min64(timeline->work.start_ns, trace->ops.items[op].start_ns);
        timeline->work.end_ns = max64(timeline->work.end_ns, trace->ops.items[op].end_ns);
        timeline->devices.items[model_device_of(segment->model, op)].has_work = true;
    }
    strip_weigh(timeline->streams_ns, segment->model, NULL, scope,
                (struct interval){timeline->filter.from_ns, timeline->filter.to_ns});
    free(scope);
}

bool timeline_lay_out(struct timeline *timeline, const struct trace *trace, int columns,
                      size_t most_rows)
{
    struct interval window = {max64(timeline->work.start_ns, timeline->filter.from_ns),
                              min64(timeline->work.end_ns, timeline->filter.to_ns)};
    if (window.end_ns < window.start_ns)
        return false;
    int64_t *streams_ns = memory_zeroed(trace->streams.count, sizeof *streams_ns);
    array_each (device, &timeline->devices) {
        for (size_t stream = 0; stream < trace->streams.count; stream++)
            streams_ns[stream] =
                trace->streams.items[stream].device == device - timeline->devices.items
                    ? timeline->streams_ns[stream]
                    : 0;
        strip_start(&device->strip, streams_ns, trace->streams.count, window, columns, most_rows);
        device->idle_shares = memory_zeroed((size_t)columns * CAUSE_COUNT, sizeof(double));
    }
    free(streams_ns);
    return true;
}

static double *shares_of(const struct device_timeline *device, enum cause cause)
{
    return device->idle_shares + (size_t)device->strip.columns * cause;
}

static void paint_idle(void *context, struct idle_piece piece)
{
    const struct device_timeline *device = context;
    strip_paint_time(&device->strip, shares_of(device, piece.cause),
                     (struct interval){piece.start_ns, piece.end_ns});
}

void timeline_paint(void *context, const struct segment *segment)
{
    struct timeline *timeline = context;
    const struct model *model = segment->model;
    bool *scope = scope_of(timeline, segment);
    array_each (device, &timeline->devices)
        if (device->has_work)
            strip_paint(&device->strip, model, NULL, scope);
    for (uint32_t op = segment->first_op; op < segment->end_op; op++) {
        struct device_timeline *device = &timeline->devices.items[model_device_of(model, op)];
        struct idle_stretch stretch;
        if (scope[op] && idle_advance(&device->cursor, model, op, &stretch))
            idle_visit(model, &stretch, paint_idle, device);
    }
    free(scope);
}

/* The largest cause of a column that is mostly idle. */
static enum cause cause_in(const struct device_timeline *device, int column)
{
    enum cause largest = CAUSE_NONE;
    double idle = 0;
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        idle += shares_of(device, cause)[column];
        if (shares_of(device, cause)[column] > shares_of(device, largest)[column])
            largest = cause;
    }
    return idle >= 0.5 ? largest : CAUSE_NONE;
}

void timeline_finish(struct timeline *timeline)
{
    array_each (device, &timeline->devices) {
        struct strip *strip = &device->strip;
        strip->idle_causes = memory_zeroed((size_t)strip->columns, sizeof *strip->idle_causes);
        for (int column = 0; column < strip->columns; column++)
            strip->idle_causes[column] = cause_in(device, column);
    }
}

void timeline_free(struct timeline *timeline)
{
    array_each (device, &timeline->devices) {
        strip_free(&device->strip);
        free(device->idle_shares);
    }
    array_free(&timeline->devices);
    free(timeline->streams_ns);
}
