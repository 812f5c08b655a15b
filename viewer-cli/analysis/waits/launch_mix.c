#include "viewer-cli/analysis/waits/launch_mix.h"

#include "viewer-cli/model/frames.h"

/* Choices. */
#define MUCH_OUTSIDE 0.1
#define MUCH_RECURRENT 0.33
enum {
    FEW_SHAPES = 8, /* torch.compile gives up on a function after so many */
    RISES_TO_A_FALL = 4,
};

/* The passes through a model that one line calls. A pass's size is the blocks of its kernels. */
struct pass_series {
    int64_t launches, passes, rises, falls;
    uint64_t last_size;
    struct map sizes;
};

struct pass {
    uint32_t series; /* 1 more than its index; 0 outside a model */
    uint64_t size;
};

struct sizer {
    struct map callers; /* frame -> index in `all` */
    ARRAY(struct pass_series) all;
};

static void end_pass(struct sizer *sizer, struct pass pass)
{
    if (!pass.series || pass.series > sizer->all.count)
        return;
    struct pass_series *series = &sizer->all.items[pass.series - 1];
    series->rises += series->passes && pass.size > series->last_size;
    series->falls += series->passes && pass.size < series->last_size;
    series->passes++;
    series->last_size = pass.size;
    map_number(&series->sizes, pass.size);
}

/* `forward` is the outermost frame of a model, or NONE. Returns as struct pass has it. */
static uint32_t count_launch(struct sizer *sizer, const struct trace *trace, uint32_t forward)
{
    if (forward == NONE)
        return 0;
    uint32_t index = map_number(&sizer->callers, trace->frames.items[forward].parent);
    while (index >= sizer->all.count)
        array_push(&sizer->all, (struct pass_series){0});
    sizer->all.items[index].launches++;
    return index + 1;
}

static enum shape_course course_of(const struct pass_series *series)
{
    if (series->sizes.count <= FEW_SHAPES)
        return SHAPES_STAY;
    return series->rises >= RISES_TO_A_FALL * series->falls ? SHAPES_GROW : SHAPES_VARY;
}

/* Of the model with the most launches. */
static enum shape_course find_course(const struct model *model, const uint32_t *forward)
{
    const struct trace *trace = model->trace;
    struct sizer sizer = {0};
    struct pass *passes = memory_zeroed(trace->threads.count, sizeof *passes);
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        const struct trace_call_info *info = trace_call_info_of(trace, call);
        uint32_t op = model->calls[call].first_op;
        if (op == NONE || info->frame == NONE)
            continue;
        uint32_t series = count_launch(&sizer, trace, forward[info->frame]);
        struct pass *pass = &passes[info->thread];
        if (series != pass->series) {
            end_pass(&sizer, *pass);
            *pass = (struct pass){.series = series};
        }
        pass->size += (uint64_t)trace_op_config_of(trace, op)->blocks;
    }
    enum shape_course course = SHAPES_STAY;
    int64_t most = 0;
    array_each (series, &sizer.all) {
        course = series->launches > most ? course_of(series) : course;
        most = max64(most, series->launches);
        map_free(&series->sizes);
    }
    free(passes);
    map_free(&sizer.callers);
    array_free(&sizer.all);
    return course;
}

static bool is_recurrent(const struct model *model, const uint32_t *forward)
{
    const struct trace *trace = model->trace;
    uint32_t *recurrent = frames_under(trace, FRAME_RECURRENT);
    double in_model = 0;
    double in_recurrent = 0;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        uint32_t frame = trace_place_of(trace, op).frame;
        in_model += frame != NONE && forward[frame] != NONE;
        in_recurrent += frame != NONE && recurrent[frame] != NONE;
    }
    free(recurrent);
    return in_model > 0 && in_recurrent > MUCH_RECURRENT * in_model;
}

/* The time up to a late launch is the model's if the launch before it was the model's too. */
static bool exceeds_model(const struct model *model)
{
    const struct trace *trace = model->trace;
    uint32_t *under = frames_under(trace, FRAME_FORWARD | FRAME_BACKWARD);
    double inside_ns = 0;
    double outside_ns = 0;
    uint32_t last = NONE;
    bool was_inside = false;
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        uint32_t op = model->calls[call].first_op;
        uint32_t frame = trace_call_info_of(trace, call)->frame;
        if (op == NONE || frame == NONE)
            continue;
        bool is_inside = under[frame] != NONE;
        if (last != NONE && model->ops[op].cause == CAUSE_LAUNCH_BOUND) {
            int64_t ns = trace->calls.items[call].start_ns - trace->calls.items[last].start_ns;
            *(is_inside && was_inside ? &inside_ns : &outside_ns) +=
                trace_weight_of(trace, op) * (double)min64(ns, HOST_WORK_NS);
        }
        was_inside = is_inside;
        last = call;
    }
    free(under);
    return inside_ns > 0 && outside_ns > MUCH_OUTSIDE * (inside_ns + outside_ns);
}

struct launch_mix launch_mix_of(const struct model *model)
{
    uint32_t *forward = frames_under(model->trace, FRAME_FORWARD);
    struct launch_mix mix = {.shapes = find_course(model, forward),
                             .is_recurrent = is_recurrent(model, forward),
                             .exceeds_model = exceeds_model(model)};
    free(forward);
    return mix;
}
