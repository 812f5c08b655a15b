#include "viewer-cli/model/explain/time_alone.h"

#include "viewer-cli/model/resources.h"

#include <math.h>

struct running {
    uint32_t op, beside;
    double share; /* of its usual room, now */
    struct demand demand;
    double full_ns;          /* progress made with all the room that it can use */
    double short_of_room_ns; /* time spent with less, */
    double partial_ns;       /* and the progress made in that time */
    double shared_ns, kernel_ns;
    double typical_ns; /* the progress that a typical kernel would have made */
};

struct sweep {
    int64_t now_ns;
    ARRAY(struct running) running;
};

struct estimator {
    const struct model *model;
    enum outlook outlook;
    ARRAY(struct resident) residents;
    /* One of these is filled in. */
    int64_t *alone_ns;
    struct sharing *sharings;
};

/* Gives each kernel, oldest first, the room that the older ones leave. Returns their demand. */
static struct demand share_out(struct estimator *estimator, struct sweep *sweep)
{
    const struct model *model = estimator->model;
    const struct trace *trace = model->trace;
    struct demand all = {0};
    estimator->residents.count = 0;
    array_each (kernel, &sweep->running) {
        const struct trace_op *row = &trace->ops.items[kernel->op];
        const struct trace_device *device = resources_limits_of(model, kernel->op);
        const struct footprint *footprint = model_footprint(model, kernel->op);
        int64_t wave_ns = (row->end_ns - row->start_ns) / footprint_waves(footprint);
        int64_t wanted = sweep->now_ns >= row->end_ns - wave_ns - TOLERANCE_NS
                             ? footprint_last_wave(footprint)
                             : footprint_first_wave(footprint);
        struct room room =
            room_for(device, footprint, estimator->residents.items, estimator->residents.count);
        int64_t held = min64(wanted, room.blocks);
        if (kernel->beside == NONE)
            kernel->beside = sweep->running.items[kernel == sweep->running.items].op;
        kernel->share = (double)held / (double)wanted;
        array_push(&estimator->residents, (struct resident){footprint, held});
        kernel->demand = contention_demand(footprint, held);
        demand_add(&all, &kernel->demand);
    }
    return all;
}

/* The length of one block, for a kernel that has a single wave when it is alone. With too little
 * room, its blocks ran in several waves, unless room came in time for the last of them. */
static double block_length(const struct running *kernel)
{
    if (kernel->partial_ns <= 0)
        return kernel->full_ns;
    double waves = ceil(kernel->short_of_room_ns / kernel->partial_ns * (1 - 1e-9));
    return greater((kernel->full_ns + kernel->short_of_room_ns) / waves, kernel->full_ns);
}

static void conclude(struct estimator *estimator, const struct running *kernel)
{
    const struct trace_op *row = &estimator->model->trace->ops.items[kernel->op];
    bool is_one_wave = footprint_waves(model_footprint(estimator->model, kernel->op)) == 1;
    double alone_ns = is_one_wave ? block_length(kernel) : kernel->full_ns + kernel->partial_ns;
    double length_ns = (double)max64(row->end_ns - row->start_ns, 1);
    if (estimator->alone_ns)
        estimator->alone_ns[kernel->op] =
            min64(row->end_ns - row->start_ns, (int64_t)(alone_ns + 0.5));
    else
        estimator->sharings[kernel->op] = (struct sharing){
            (float)alone_ns,
            (float)(kernel->shared_ns / length_ns),
            (float)(kernel->kernel_ns / length_ns),
            (float)(kernel->typical_ns > 0 ? length_ns / kernel->typical_ns - 1 : 0),
            kernel->beside,
            is_one_wave && 4 * kernel->short_of_room_ns > alone_ns,
            is_one_wave && kernel->short_of_room_ns >= alone_ns};
}

static void run_until(struct estimator *estimator, struct sweep *sweep, int64_t until_ns)
{
    size_t count = sweep->running.count;
    sweep->running.items[0].share = 1;
    sweep->running.items[0].demand = (struct demand){0};
    struct demand all = count > 1 ? share_out(estimator, sweep) : (struct demand){0};
    double length_ns = (double)(until_ns - sweep->now_ns);
    sweep->now_ns = until_ns;

    size_t kept = 0;
    array_each (kernel, &sweep->running) {
        const struct trace_op *row = &estimator->model->trace->ops.items[kernel->op];
        bool ends = row->end_ns <= until_ns;
        double progress_ns = length_ns;
        if (estimator->alone_ns)
            progress_ns /= contention_factor(
                &estimator->model->slowdowns[row->shape], estimator->outlook,
                model_footprint(estimator->model, kernel->op), &kernel->demand, &all);
        /* A kernel that ended must have had room, even where our estimate of the SMs gives it none.
         */
        if (kernel->share >= 1 || (ends && kernel->share <= 0)) {
            kernel->full_ns += progress_ns;
        } else {
            kernel->short_of_room_ns += progress_ns;
            kernel->partial_ns += progress_ns * kernel->share;
        }
        kernel->shared_ns += count > 1 ? length_ns : 0;
        kernel->kernel_ns += (double)count * length_ns;
        kernel->typical_ns +=
            length_ns / (1 + contention_pressure(model_footprint(estimator->model, kernel->op),
                                                 &kernel->demand, &all));
        if (ends)
            conclude(estimator, kernel);
        else
            sweep->running.items[kept++] = *kernel;
    }
    sweep->running.count = kept;
}

static void advance(struct estimator *estimator, struct sweep *sweep, int64_t to_ns)
{
    while (sweep->running.count && sweep->now_ns < to_ns) {
        int64_t until_ns = to_ns;
        array_each (kernel, &sweep->running)
            until_ns = min64(until_ns, estimator->model->trace->ops.items[kernel->op].end_ns);
        run_until(estimator, sweep, until_ns);
    }
    sweep->now_ns = to_ns;
}

/* A new kernel takes its room ahead of those of lower priority that are still placing blocks. */
static void add_running(const struct model *model, struct sweep *sweep, uint32_t op)
{
    array_push(&sweep->running, (struct running){op, NONE});
    for (struct running *own = array_last(&sweep->running); own > sweep->running.items; own--) {
        struct running ahead = own[-1];
        if (model_priority(model, ahead.op) <= model_priority(model, op) ||
            footprint_waves(model_footprint(model, ahead.op)) == 1)
            break;
        own[-1] = *own;
        *own = ahead;
    }
}

static void sweep_all(struct estimator estimator)
{
    const struct trace *trace = estimator.model->trace;
    struct sweep *sweeps = memory_zeroed(trace->contexts.count, sizeof *sweeps);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (trace_shape_of(trace, op)->kind != OP_KERNEL)
            continue;
        struct sweep *sweep = &sweeps[resources_pool_of(estimator.model, op)];
        advance(&estimator, sweep, trace->ops.items[op].start_ns);
        add_running(estimator.model, sweep, op);
    }
    for (size_t context = 0; context < trace->contexts.count; context++) {
        advance(&estimator, &sweeps[context], INT64_MAX);
        array_free(&sweeps[context].running);
    }
    array_free(&estimator.residents);
    free(sweeps);
}

int64_t *time_alone_estimate(const struct model *model, enum outlook outlook)
{
    const struct trace *trace = model->trace;
    int64_t *alone_ns = memory_zeroed(trace->ops.count, sizeof *alone_ns);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        alone_ns[op] = trace->ops.items[op].end_ns - trace->ops.items[op].start_ns;
    sweep_all((struct estimator){model, outlook, .alone_ns = alone_ns});
    return alone_ns;
}

struct sharing *time_alone_survey(const struct model *model)
{
    struct sharing *sharings = memory_zeroed(model->trace->ops.count, sizeof *sharings);
    sweep_all((struct estimator){model, .sharings = sharings});
    return sharings;
}
