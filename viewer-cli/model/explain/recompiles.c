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
    uint32_t *under_run;      /* by frame */
    uint32_t *under_model;    /* by frame */
    uint32_t *left_at;        /* by frame: `launches` when its thread first left it; or NONE */
    uint32_t launches;        /* so far */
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
            if (finder->left_at[from] == NONE)
                finder->left_at[from] = finder->launches;
            from = frames[from].parent;
        }
    }
}

/* One compilation goes in and out of the compiler's frames, so some work must have run in between.
 * One pass through a model comes back to the same lines for each layer. */
static bool is_revisit(const struct finder *finder, uint32_t frame)
{
    if (frame != NONE && finder->under_model[frame] != NONE)
        frame = finder->under_model[frame];
    while (frame != NONE && finder->left_at[frame] >= finder->launches)
        frame = finder->model->trace->frames.items[frame].parent;
    return frame != NONE;
}

/* A helper thread's call may have waited for what another thread built. */
struct builder {
    uint32_t thread, frame;
};

/* The code that built something for most of the time before the call; its frame is NONE if none
 * did. Before a load, that is any time at the load's own line. */
static struct builder builder_before(const struct finder *finder, uint32_t call)
{
    const struct trace *trace = finder->model->trace;
    const struct trace_call_info *info = trace_call_info_of(trace, call);
    bool loads = finder->loads[trace->calls.items[call].info];
    int64_t to_ns = trace->calls.items[call].start_ns;
    int64_t from_ns = to_ns - model_time_outside(finder->model, call);
    int64_t sampled_ns = 0;
    int64_t building_ns = 0;
    struct builder builder = {.thread = info->thread, .frame = loads ? info->frame : NONE};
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
        if (compiler != NONE)
            builder = (struct builder){.thread = sample->thread, .frame = compiler};
    }
    builder.frame = 2 * building_ns > sampled_ns || (loads && !sampled_ns) ? builder.frame : NONE;
    return builder;
}

static void classify(struct finder *finder, uint32_t call)
{
    const struct trace *trace = finder->model->trace;
    const struct trace_call_info *info = trace_call_info_of(trace, call);
    struct call_facts *facts = &finder->model->calls[call];
    bool is_long = facts->outside_cause == CAUSE_HOST_BUSY ||
                   (facts->outside_cause == CAUSE_SLOW_CALL && !facts->is_captured);
    if (is_long && !facts->has_sleep) {
        struct builder builder = builder_before(finder, call);
        if (is_revisit(finder, builder.frame))
            facts->outside_cause = CAUSE_RECOMPILES;
        move_to(finder, builder.thread, builder.frame);
    }
    if (finder->loads[trace->calls.items[call].info] && facts->cause && !facts->is_captured &&
        facts->cause != CAUSE_PROFILER && is_revisit(finder, info->frame))
        facts->cause = CAUSE_RECOMPILES;
    move_to(finder, info->thread, info->frame);
    /* Running what it has built is the last thing that a compiler does. */
    if (facts->first_op != NONE && info->frame != NONE && finder->under_run[info->frame] != NONE &&
        finder->under_compiler[info->frame] != NONE)
        move_to(finder, info->thread,
                trace->frames.items[finder->under_compiler[info->frame]].parent);
    finder->launches += facts->first_op != NONE;
}

void recompiles_find(struct model *model)
{
    const struct trace *trace = model->trace;
    struct finder finder = {.model = model,
                            .loads = memory_zeroed(trace->call_infos.count, sizeof(bool)),
                            .under_compiler =
                                frames_under(trace, FRAME_COMPILER | FRAME_CUDNN_PLANNING),
                            .left_at = indices_of_none(trace->frames.count),
                            .last_frames = indices_of_none(trace->threads.count)};
    bool may_build = false;
    array_each (info, &trace->call_infos) {
        bool loads = (!info->count || info->count >= FEWEST_LOADS) && api_loads_code(info->name);
        finder.loads[info - trace->call_infos.items] = loads;
        may_build |= loads;
    }
    for (size_t frame = 0; frame < trace->frames.count; frame++)
        may_build |= finder.under_compiler[frame] != NONE;
    if (may_build) {
        finder.under_run = frames_under(trace, FRAME_FIRST_RUN);
        finder.under_model = frames_under(trace, FRAME_FORWARD | FRAME_BACKWARD);
    }
    for (uint32_t call = 0; may_build && call < trace->calls.count; call++)
        classify(&finder, call);
    map_free(&finder.moves);
    free(finder.last_frames);
    free(finder.left_at);
    free(finder.under_model);
    free(finder.under_run);
    free(finder.under_compiler);
    free(finder.loads);
}
