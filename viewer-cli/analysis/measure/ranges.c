#include "viewer-cli/analysis/measure/ranges.h"

struct change {
    int64_t at_ns;
    uint32_t range; /* the innermost from then on */
};

struct range_track {
    ARRAY(struct change) changes;
    ARRAY(uint32_t) open;
};

static size_t track_count(const struct trace *trace)
{
    return trace->threads.count + trace->processes.count;
}

static void close_until(struct range_track *track, const struct trace_range *ranges, int64_t now_ns)
{
    while (track->open.count && ranges[*array_last(&track->open)].end_ns <= now_ns) {
        int64_t end_ns = ranges[*array_last(&track->open)].end_ns;
        while (track->open.count && ranges[*array_last(&track->open)].end_ns <= end_ns)
            track->open.count--;
        array_push(&track->changes,
                   (struct change){end_ns, track->open.count ? *array_last(&track->open) : NONE});
    }
}

static uint32_t *find_employers(const struct model *model)
{
    const struct trace *trace = model->trace;
    uint32_t *by_call = memory_zeroed(trace->calls.count, sizeof *by_call);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t before = model_call_before(model, call);
        by_call[call] = before == NONE ? trace_call_info_of(trace, call)->thread : by_call[before];
    }
    return by_call;
}

void ranges_index(struct range_index *index, const struct model *model, const bool *included)
{
    const struct trace *trace = model->trace;
    *index =
        (struct range_index){.model = model,
                             .tracks = memory_zeroed(track_count(trace), sizeof *index->tracks),
                             .works_for = trace->ranges.count ? find_employers(model) : NULL};
    for (uint32_t at = 0; at < trace->ranges.count; at++) {
        const struct trace_range *range = &trace->ranges.items[at];
        if (included && !included[at])
            continue;
        struct range_track *track =
            &index->tracks[range->is_pushed ? range->thread
                                            : trace->threads.count +
                                                  trace->threads.items[range->thread].process];
        close_until(track, trace->ranges.items, range->start_ns);
        array_push(&track->open, at);
        array_push(&track->changes, (struct change){range->start_ns, at});
    }
    for (size_t track = 0; track < track_count(trace); track++) {
        close_until(&index->tracks[track], trace->ranges.items, INT64_MAX);
        array_free(&index->tracks[track].open);
    }
}

void ranges_free(struct range_index *index)
{
    for (size_t track = 0; track < track_count(index->model->trace); track++)
        array_free(&index->tracks[track].changes);
    free(index->tracks);
    free(index->works_for);
}

static uint32_t look_up(const struct range_track *track, int64_t at_ns, int64_t *until_ns)
{
    size_t past = FIRST_NOT(i, track->changes.count, track->changes.items[i].at_ns <= at_ns);
    if (until_ns && past < track->changes.count)
        *until_ns = min64(*until_ns, track->changes.items[past].at_ns);
    return past ? track->changes.items[past - 1].range : NONE;
}

uint32_t ranges_at(const struct range_index *index, uint32_t call, int64_t at_ns, int64_t *until_ns)
{
    const struct trace *trace = index->model->trace;
    if (until_ns)
        *until_ns = INT64_MAX;
    if (!index->works_for)
        return NONE;
    const size_t tracks[] = {trace_call_info_of(trace, call)->thread, index->works_for[call],
                             trace->threads.count + trace_process_of_call(trace, call)};
    uint32_t range = NONE;
    for (size_t i = 0; range == NONE && i < COUNT_OF(tracks); i++)
        range = look_up(&index->tracks[tracks[i]], at_ns, until_ns);
    return range;
}

uint32_t ranges_of_op(const struct range_index *index, uint32_t op)
{
    const struct trace *trace = index->model->trace;
    uint32_t call = trace->ops.items[op].call;
    return call == NONE ? NONE : ranges_at(index, call, trace->calls.items[call].start_ns, NULL);
}
