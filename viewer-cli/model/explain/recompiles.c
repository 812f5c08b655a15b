#include "viewer-cli/model/explain/recompiles.h"

#include "viewer-cli/model/frames.h"
#include "viewer-cli/model/samples.h"

enum {
    FEWEST_LOADS = 3 /* from one stack; a choice */
};

struct finder {
    struct model *model;
    bool *loads;              /* by call info */
    uint32_t *under_compiler; /* by frame */
    bool *was_left;           /* by frame: its thread has since been seen elsewhere */
    uint32_t *last_frames;    /* by thread */
    struct map moves;         /* the pairs of frames that have been seen in turn */
};

static void move_to(struct finder *finder, uint32_t thread, uint32_t frame)
{
    const struct trace_frame *frames = finder->model->trace->frames.items;
    uint32_t from = finder->last_frames[thread];
    if (frame == NONE || frame == from)
        return;
    finder->last_frames[thread] = frame;
    if (from == NONE || map_get(&finder->moves, pair_key(from, frame)) != NONE)
        return;
    map_put(&finder->moves, pair_key(from, frame), 0);
    while (from != NONE && from != frame) {
        if (frame != NONE && frame > from) {
            frame = frames[frame].parent;
        } else {
            finder->was_left[from] = true;
            from = frames[from].parent;
        }
    }
}

static bool is_revisit(const struct finder *finder, uint32_t frame)
{
    while (frame != NONE && !finder->was_left[frame])
        frame = finder->model->trace->frames.items[frame].parent;
    return frame != NONE;
}

/* Returns the frame of the code that built something for most of the time before the call, or NONE.
 * Before a load, that is any time at the load's own line. */
static uint32_t builder_before(const struct finder *finder, uint32_t call)
{
    const struct trace *trace = finder->model->trace;
    const struct trace_call_info *info = trace_call_info_of(trace, call);
    bool loads = finder->loads[trace->calls.items[call].info];
    int64_t to_ns = trace->calls.items[call].start_ns;
    int64_t from_ns = to_ns - model_time_outside(finder->model, call);
    int64_t sampled_ns = 0;
    int64_t building_ns = 0;
    uint32_t builder = loads ? info->frame : NONE;
    struct sample_run run = samples_before(finder->model, call);
    for (const uint32_t *at = run.first; at < run.end; at++) {
        const struct trace_sample *sample = &trace->samples.items[*at];
        uint32_t compiler = sample->frame == NONE ? NONE : finder->under_compiler[sample->frame];
        int64_t ns = sample->site == NONE ? 0 : sample_overlap(sample, from_ns, to_ns);
        bool shares_line =
            loads && ns && info->site != NONE &&
            trace->sites.items[sample->site].function == trace->sites.items[info->site].function;
        sampled_ns += ns;
        building_ns += compiler != NONE || shares_line ? ns : 0;
        builder = compiler != NONE ? compiler : builder;
    }
    return 2 * building_ns > sampled_ns || (loads && !sampled_ns) ? builder : NONE;
}

static void classify(struct finder *finder, uint32_t call)
{
    const struct trace *trace = finder->model->trace;
    const struct trace_call_info *info = trace_call_info_of(trace, call);
    struct call_facts *facts = &finder->model->calls[call];
    bool is_long = facts->outside_cause == CAUSE_HOST_BUSY ||
                   (facts->outside_cause == CAUSE_SLOW_CALL && !facts->is_captured);
    uint32_t builder = is_long && !facts->has_sleep ? builder_before(finder, call) : NONE;
    if (is_revisit(finder, builder))
        facts->outside_cause = CAUSE_RECOMPILES;
    move_to(finder, info->thread, builder);
    if (finder->loads[trace->calls.items[call].info] && facts->cause && !facts->is_captured &&
        facts->cause != CAUSE_PROFILER && is_revisit(finder, info->frame))
        facts->cause = CAUSE_RECOMPILES;
    move_to(finder, info->thread, info->frame);
}

void recompiles_find(struct model *model)
{
    const struct trace *trace = model->trace;
    struct finder finder = {.model = model,
                            .loads = memory_zeroed(trace->call_infos.count, sizeof(bool)),
                            .under_compiler =
                                frames_under(trace, FRAME_COMPILER | FRAME_CUDNN_PLANNING),
                            .was_left = memory_zeroed(trace->frames.count, sizeof(bool)),
                            .last_frames = indices_of_none(trace->threads.count)};
    bool may_build = false;
    array_each (info, &trace->call_infos) {
        bool loads = (!info->count || info->count >= FEWEST_LOADS) && api_loads_code(info->name);
        finder.loads[info - trace->call_infos.items] = loads;
        may_build |= loads;
    }
    for (size_t frame = 0; frame < trace->frames.count; frame++)
        may_build |= finder.under_compiler[frame] != NONE;
    for (uint32_t call = 0; may_build && call < trace->calls.count; call++)
        classify(&finder, call);
    map_free(&finder.moves);
    free(finder.last_frames);
    free(finder.was_left);
    free(finder.under_compiler);
    free(finder.loads);
}
