#include "viewer-cli/analysis/views/tracks.h"

#include "viewer-cli/analysis/measure/idle.h"
#include "viewer-cli/analysis/measure/selection.h"

enum {
    MOST_DEPTH = 255 /* the deepest row takes all that is left, overlapping or not */
};

struct layout {
    track_list tracks;
    struct map rows; /* kind, depth and owner -> track */
};

/* Spans must come in order of start. */
static void place(struct layout *layout, struct track row, struct span span)
{
    for (;; row.depth++) {
        uint32_t index = map_number(&layout->rows, pair_key(row.depth << 3 | row.kind, row.owner));
        if (index == layout->tracks.count)
            array_push(&layout->tracks, row);
        struct track *track = &layout->tracks.items[index];
        if (!track->spans.count || array_last(&track->spans)->end_ns <= span.start_ns ||
            row.depth == MOST_DEPTH) {
            array_push(&track->spans, span);
            return;
        }
    }
}

static void add_streams(struct layout *layout, const struct model *model,
                        const struct schedule *schedule, const bool *selected)
{
    const struct trace *trace = model->trace;
    for (uint32_t position = 0; position < trace->ops.count; position++) {
        uint32_t op = schedule_op_at(schedule, position);
        struct interval ran = schedule_interval(schedule, trace, op);
        if (selected[op])
            place(layout,
                  (struct track){.kind = TRACK_STREAM,
                                 .owner = schedule_queue_of(schedule, trace, op),
                                 .depth = 0,
                                 .device = model_device_of(model, op)},
                  (struct span){.start_ns = ran.start_ns, .end_ns = ran.end_ns, .item = op});
    }
}

struct host_part {
    struct interval window;
    bool *processes;
};

static struct host_part host_part_of(const struct model *model, const bool *selected,
                                     bool is_filtered)
{
    const struct trace *trace = model->trace;
    struct host_part part = {{INT64_MAX, INT64_MIN},
                             memory_zeroed(trace->processes.count, sizeof(bool))};
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct trace_op *row = &trace->ops.items[op];
        if (!selected[op])
            continue;
        int64_t issued_ns =
            row->call == NONE ? row->start_ns : trace->calls.items[row->call].start_ns;
        part.window.start_ns = min64(part.window.start_ns, min64(issued_ns, row->start_ns));
        part.window.end_ns = max64(part.window.end_ns, row->end_ns);
        part.processes[trace_stream_of(trace, op)->process] = true;
    }
    for (size_t process = 0; !is_filtered && process < trace->processes.count; process++)
        part.processes[process] = true;
    if (!is_filtered)
        part.window = (struct interval){INT64_MIN, INT64_MAX};
    return part;
}

static void add_to_thread(struct layout *layout, const struct trace *trace,
                          const struct host_part *part, struct track row, struct span span)
{
    if (part->processes[trace->threads.items[row.owner].process] &&
        span.end_ns >= part->window.start_ns && span.start_ns <= part->window.end_ns)
        place(layout, row, span);
}

static void add_threads(struct layout *layout, const struct trace *trace,
                        const struct host_part *part)
{
    for (uint32_t index = 0; index < trace->ranges.count; index++) {
        const struct trace_range *range = &trace->ranges.items[index];
        add_to_thread(
            layout, trace, part,
            (struct track){
                .kind = TRACK_RANGES, .owner = range->thread, .depth = 0, .device = NONE},
            (struct span){.start_ns = range->start_ns, .end_ns = range->end_ns, .item = index});
    }
    for (uint32_t index = 0; index < trace->calls.count; index++) {
        const struct trace_call *call = &trace->calls.items[index];
        add_to_thread(
            layout, trace, part,
            (struct track){.kind = TRACK_CALLS,
                           .owner = trace_call_info_of(trace, index)->thread,
                           .depth = 0,
                           .device = NONE},
            (struct span){.start_ns = call->start_ns, .end_ns = call->end_ns, .item = index});
    }
}

/* The pieces of a stretch come last first. */
static void add_piece(void *context, struct idle_piece piece)
{
    struct track *pieces = context;
    struct span *later = pieces->spans.count ? array_last(&pieces->spans) : NULL;
    if (later && later->item == piece.cause)
        later->start_ns = piece.start_ns;
    else
        array_push(
            &pieces->spans,
            (struct span){.start_ns = piece.start_ns, .end_ns = piece.end_ns, .item = piece.cause});
}

static void add_idle(struct layout *layout, const struct model *model, const bool *selected,
                     uint32_t device)
{
    bool *scope = selection_on_device(model, selected, device);
    idle_list stretches = idle_find(model, scope);
    struct track pieces = {0};
    array_each (stretch, &stretches) {
        idle_visit(model, stretch, add_piece, &pieces);
        array_each (piece, &pieces.spans)
            piece->ended_by = stretch->ended_by;
        while (pieces.spans.count)
            place(layout,
                  (struct track){.kind = TRACK_IDLE, .owner = device, .depth = 0, .device = device},
                  pieces.spans.items[--pieces.spans.count]);
    }
    array_free(&pieces.spans);
    array_free(&stretches);
    free(scope);
}

static int compare_tracks(const void *left, const void *right)
{
    const struct track *a = left;
    const struct track *b = right;
    const int orders[] = {
        compare64(a->device + 1U, b->device + 1U), /* NONE comes first */
        compare64(a->kind == TRACK_IDLE, b->kind == TRACK_IDLE),
        compare64(a->owner, b->owner),
        compare64(a->kind, b->kind),
    };
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return compare64(a->depth, b->depth);
}

static track_list finish(struct layout *layout)
{
    map_free(&layout->rows);
    array_sort(&layout->tracks, compare_tracks);
    return layout->tracks;
}

track_list tracks_of_recording(const struct model *model, const bool *selected, bool is_filtered,
                               bool with_states)
{
    struct layout layout = {0};
    struct host_part part = host_part_of(model, selected, is_filtered);
    add_threads(&layout, model->trace, &part);
    for (uint32_t index = 0; with_states && index < model->trace->samples.count; index++) {
        const struct trace_sample *sample = &model->trace->samples.items[index];
        add_to_thread(
            &layout, model->trace, &part,
            (struct track){
                .kind = TRACK_STATES, .owner = sample->thread, .depth = 0, .device = NONE},
            (struct span){.start_ns = sample->start_ns, .end_ns = sample->end_ns, .item = index});
    }
    free(part.processes);
    add_streams(&layout, model, NULL, selected);
    for (uint32_t device = 0; device < model->trace->devices.count; device++)
        add_idle(&layout, model, selected, device);
    return finish(&layout);
}

track_list tracks_of_schedule(const struct model *model, const struct schedule *schedule,
                              const bool *selected)
{
    struct layout layout = {0};
    add_streams(&layout, model, schedule, selected);
    return finish(&layout);
}

void tracks_free(track_list *tracks)
{
    array_each (track, tracks)
        array_free(&track->spans);
    array_free(tracks);
}
