#include "viewer-cli/analysis/waits/launch_words.h"

enum {
    DEPENDENT_LAUNCH_MAJOR = 9, /* the first compute capability that has it */
};

/* A choice: a shorter kernel is small, however many blocks it has. */
#define LARGE_KERNEL_NS (5 * MICROSECOND_NS)

#define COMPILE                                                                                 \
    "torch.compile with mode=\"reduce-overhead\", which takes tens of seconds once; clone any " \
    "output that must outlast its step"

static void advise_capture(struct fix *fix, const struct advisor *advisor, const char *reason)
{
    fix->condition = reason;
    fix->words = "capture the whole step with torch.cuda.graph, if it reads no value back and its "
                 "shapes and Python values stay fixed; copy each input into the same tensor";
    if (advisor->roles & FRAME_OPTIMIZER)
        fix->remark =
            advisor->roles & FRAME_TRAINER
                ? ". Adam needs capturable=True, and a Trainer must give way to a loop of your own"
                : ". Adam needs capturable=True, and a learning rate that changes must be a tensor";
}

static bool fit_to_torch(struct fix *fix, const struct advisor *advisor, const struct model *model)
{
    if (!advisor->memory->has_mix)
        advisor->memory->mix = launch_mix_of(model);
    advisor->memory->has_mix = true;
    struct launch_mix mix = advisor->memory->mix;
    bool may_train = advisor->roles & FRAME_BACKWARD || !model->trace->frames.count;
    if (mix.shapes == SHAPES_GROW && !may_train)
        fix->words = "shapes grow from step to step, and a CUDA graph needs fixed ones: first give "
                     "the KV cache, or whatever grows, its full length, and mask the unused part. "
                     "Only then use " COMPILE;
    else if (mix.is_recurrent)
        advise_capture(fix, advisor,
                       "many launches are in recurrent layers, and torch.compile leaves nn.LSTM "
                       "and its kind eager: ");
    else if (advisor->has_micro_steps)
        fix->words =
            "fuse operations with plain torch.compile, which takes tens of seconds once: its "
            "CUDA graphs would overwrite the gradients that micro-steps add up. Or use fewer "
            "and larger micro-steps, if they fit in memory";
    else if (mix.shapes != SHAPES_STAY)
        fix->words = "shapes vary from step to step, and a CUDA graph needs fixed ones: first pad "
                     "to a few fixed shapes, and mask the padding out. Only then use " COMPILE;
    else if (mix.exceeds_model)
        advise_capture(fix, advisor,
                       "over a tenth of this is outside the model, so compiling that gains only a "
                       "part: ");
    else if (!may_train)
        fix->words = "if shapes stay fixed, use CUDA graphs: " COMPILE
                     ". Or fuse operations, or use larger batches";
    else
        return false;
    return true;
}

bool fix_fit_to_launching(struct fix *fix, const struct advisor *advisor, const struct model *model,
                          const struct fix_case *given)
{
    if (given->of_part || !(given->is_in_graphs || advisor->may_name_torch))
        return false;
    if (given->is_in_graphs) {
        fix->words = "the work is in CUDA graphs already: put more of it into each, or shorten the "
                     "host's code between their launches";
        return true;
    }
    if (advisor->downloads_often) {
        fix->words = "the host reads a value after every few launches, and no CUDA graph can span "
                     "that: remove those reads first, or use larger batches, which changes how a "
                     "model trains";
        if (given->outlasts_gpu)
            fix->remark = ". Work this small may be quicker on the CPU";
        return true;
    }
    return fit_to_torch(fix, advisor, model);
}

/* Returns a new array by device. Of the operations that follow another after a gap, it has by how
 * many the large ones outnumber the small. */
static double *large_balances_of(const struct model *model)
{
    const struct trace *trace = model->trace;
    double *balances = memory_zeroed(trace->devices.count, sizeof *balances);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct op_facts *facts = &model->ops[op];
        if (!facts->follows_ordering || !facts->ends_idle)
            continue;
        bool is_large = footprint_fills_gpu(model_footprint(model, op)) &&
                        trace_length_of(trace, op) >= LARGE_KERNEL_NS;
        balances[model_device_of(model, op)] += trace_weight_of(trace, op) * (is_large ? 1 : -1);
    }
    return balances;
}

#define FULL "these kernels fill the GPU already, so leave their size: "
#define GRAPH "capture the launches in a CUDA graph if their arguments repeat"
#define DEPENDENT                                                                               \
    "use programmatic dependent launch, with cudaGridDependencySynchronize before each kernel " \
    "touches memory"

bool fix_fit_to_dispatch(struct fix *fix, const struct advisor *advisor, const struct model *model,
                         const struct fix_case *given)
{
    const struct trace *trace = model->trace;
    if (!advisor->memory->large_balances)
        advisor->memory->large_balances = large_balances_of(model);
    if (advisor->memory->large_balances[model_device_of(model, given->wait.op)] <= 0)
        return false;
    bool may_depend =
        !advisor->sees_framework &&
        trace->devices.items[trace_stream_of(trace, given->wait.op)->device].arch.major >=
            DEPENDENT_LAUNCH_MAJOR;
    if (given->is_in_graphs)
        fix->words = may_depend
                         ? FULL DEPENDENT
                         : "these kernels fill the GPU, and are in CUDA graphs already: only "
                           "fusing them would close the gaps";
    else
        fix->words = may_depend ? FULL GRAPH ", or " DEPENDENT : FULL GRAPH;
    return true;
}
