#include "viewer-cli/model/explain/time_alone.h"

#include "viewer-cli/model/crowding.h"
#include "viewer-cli/model/resources.h"

#include <math.h>
#include <string.h>

/* A GPU runs at most 128 kernels at once. Where the times show far more, most were only queued.
 * Those beyond this are left out, or each would take time for all the others. */
enum {
    MOST_RUNNING = 512
};

struct running {
    uint32_t op, beside;
    int64_t end_ns;
    struct contender contender;

    /* As it has been since `since_ns`. */
    int64_t since_ns, held;
    double share; /* of its usual room */
    double factor, pressure, kernels;

    double full_ns;          /* progress made with all the room that it can use */
    double short_of_room_ns; /* time spent with less, */
    double partial_ns;       /* and the progress made in that time */
    double shared_ns, kernel_ns;
    double typical_ns; /* the progress that a typical kernel would have made */
};

typedef ARRAY(struct running) running_list;

struct sweep {
    int64_t now_ns;
    int64_t full_until_ns; /* it has the most kernels that it takes */
    running_list running;
    struct demand all;
    struct crowding crowding;
    struct company company; /* when they were last all weighed */
    bool is_stale;          /* they must all be weighed again, as when one lacks room */
};

struct estimator {
    const struct model *model;
    enum outlook outlook;
    ARRAY(struct resident) residents;
    uint64_t round,
        *full_in; /* of sharing out; and by op config, the latest that had no room for it */
    /* One of these is filled in. */
    int64_t *alone_ns;
    struct sharing *sharings;
};

static void catch_up(struct running *kernel, int64_t now_ns)
{
    double length_ns = (double)(now_ns - kernel->since_ns);
    kernel->since_ns = now_ns;
    if (length_ns <= 0)
        return;
    double progress_ns = length_ns / kernel->factor;
    /* A kernel that ended must have had room, even where our estimate of the SMs gives it none. */
    if (kernel->share >= 1 || (kernel->end_ns <= now_ns && kernel->share <= 0)) {
        kernel->full_ns += progress_ns;
    } else {
        kernel->short_of_room_ns += progress_ns;
        kernel->partial_ns += progress_ns * kernel->share;
    }
    kernel->shared_ns += kernel->kernels > 1 ? length_ns : 0;
    kernel->kernel_ns += kernel->kernels * length_ns;
    kernel->typical_ns += length_ns / (1 + kernel->pressure);
}

static void hold(struct sweep *sweep, struct running *kernel, int64_t held, int64_t wanted)
{
    struct contender *own = &kernel->contender;
    if (kernel->beside == NONE)
        kernel->beside = sweep->running.items[kernel == sweep->running.items].op;
    kernel->held = held;
    kernel->share = (double)held / (double)wanted;
    own->demand = contention_demand(own->footprint, held);
    demand_add(&sweep->all, &own->demand);
    crowding_add(&sweep->crowding, (struct resident){own->footprint, held});
}

static void set_pace(const struct estimator *estimator, const struct sweep *sweep,
                     struct running *kernel)
{
    const struct model *model = estimator->model;
    kernel->kernels = (double)sweep->running.count;
    if (estimator->alone_ns)
        kernel->factor =
            contention_factor(&model->slowdowns[model->trace->ops.items[kernel->op].op_config],
                              estimator->outlook, &kernel->contender, &sweep->company);
    else
        kernel->pressure = contention_pressure(&kernel->contender, &sweep->company);
}

/* Room only shrinks within a round. */
static int64_t exact_room(struct estimator *estimator, uint32_t op)
{
    const struct model *model = estimator->model;
    uint64_t *full_in = &estimator->full_in[model->trace->ops.items[op].op_config];
    if (*full_in == estimator->round)
        return 0;
    int64_t room = room_for(resources_limits_of(model, op), model_footprint(model, op),
                            estimator->residents.items, estimator->residents.count)
                       .blocks;
    *full_in = room ? 0 : estimator->round;
    return room;
}

/* Gives each kernel, oldest first, the room that the older ones leave. */
static void share_out(struct estimator *estimator, struct sweep *sweep)
{
    const struct model *model = estimator->model;
    estimator->residents.count = 0;
    estimator->round++;
    array_each (kernel, &sweep->running) {
        const struct trace_device *device = resources_limits_of(model, kernel->op);
        const struct footprint *footprint = kernel->contender.footprint;
        int64_t waves = footprint_waves(footprint);
        int64_t wave_ns = trace_length_of(model->trace, kernel->op) / waves;
        int64_t wanted = sweep->now_ns >= kernel->end_ns - wave_ns - TOLERANCE_NS
                             ? footprint_last_wave(footprint)
                             : footprint_first_wave(footprint);
        int64_t room = crowding_room(&sweep->crowding, device, footprint);
        if (room < 0)
            room = exact_room(estimator, kernel->op);
        int64_t held = min64(wanted, room);
        hold(sweep, kernel, held, wanted);
        sweep->is_stale |= held < wanted || waves > 1;
        if (held)
            array_push(&estimator->residents, (struct resident){footprint, held});
    }
}

static void weigh_all(struct estimator *estimator, struct sweep *sweep)
{
    array_each (kernel, &sweep->running)
        catch_up(kernel, sweep->now_ns);
    *sweep = (struct sweep){.now_ns = sweep->now_ns, .running = sweep->running};
    if (sweep->running.count == 1) {
        struct running *only = sweep->running.items;
        only->share = only->factor = only->kernels = 1;
        only->pressure = 0;
        sweep->is_stale = true; /* its demand is not counted */
        return;
    }
    share_out(estimator, sweep);
    sweep->company = contention_company(&sweep->all);
    array_each (kernel, &sweep->running)
        set_pace(estimator, sweep, kernel);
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
            .with_room_ns = (float)alone_ns,
            .shared = (float)(kernel->shared_ns / length_ns),
            .kernels = (float)(kernel->kernel_ns / length_ns),
            .pressure = (float)(kernel->typical_ns > 0 ? length_ns / kernel->typical_ns - 1 : 0),
            .beside = kernel->beside,
            .lacked_room = is_one_wave && 4 * kernel->short_of_room_ns > alone_ns,
            .needed_more_waves = is_one_wave && kernel->short_of_room_ns >= alone_ns};
}

static struct running *first_to_end(const struct sweep *sweep)
{
    struct running *first = sweep->running.items;
    array_each (kernel, &sweep->running)
        first = kernel->end_ns < first->end_ns ? kernel : first;
    return first;
}

static void advance(struct estimator *estimator, struct sweep *sweep, int64_t to_ns)
{
    while (sweep->running.count && sweep->now_ns < to_ns) {
        if (sweep->is_stale ||
            contention_has_changed(&sweep->company, &sweep->all, sweep->running.count))
            weigh_all(estimator, sweep);
        struct running *first = first_to_end(sweep);
        sweep->now_ns = min64(to_ns, first->end_ns);
        if (first->end_ns > to_ns)
            break;
        catch_up(first, sweep->now_ns);
        conclude(estimator, first);
        demand_remove(&sweep->all, &first->contender.demand);
        crowding_remove(&sweep->crowding,
                        (struct resident){first->contender.footprint, first->held});
        memmove(first, first + 1, (size_t)(array_last(&sweep->running) - first) * sizeof *first);
        sweep->running.count--;
    }
    sweep->now_ns = to_ns;
}

/* A new kernel takes its room ahead of those of lower priority that are still placing blocks. */
static void add_running(const struct estimator *estimator, struct sweep *sweep, uint32_t op)
{
    const struct model *model = estimator->model;
    const struct footprint *footprint = model_footprint(model, op);
    array_push(&sweep->running, (struct running){.op = op,
                                                 .beside = NONE,
                                                 .end_ns = model->trace->ops.items[op].end_ns,
                                                 .contender = {.footprint = footprint},
                                                 .since_ns = sweep->now_ns,
                                                 .factor = 1});
    sweep->is_stale |= contention_has_changed(&sweep->company, &sweep->all, sweep->running.count) ||
                       footprint_waves(footprint) > 1 ||
                       crowding_room(&sweep->crowding, resources_limits_of(model, op), footprint) <
                           footprint->blocks;
    if (!sweep->is_stale) {
        hold(sweep, array_last(&sweep->running), footprint->blocks, max64(footprint->blocks, 1));
        set_pace(estimator, sweep, array_last(&sweep->running));
        return;
    }
    for (struct running *own = array_last(&sweep->running); own > sweep->running.items; own--) {
        struct running ahead = own[-1];
        if (model_priority(model, ahead.op) <= model_priority(model, op) ||
            footprint_waves(model_footprint(model, ahead.op)) == 1)
            break;
        own[-1] = *own;
        *own = ahead;
    }
}

/* It keeps its recorded length, and shows nothing of how others slow it. */
static void leave_out(const struct estimator *estimator, uint32_t op)
{
    if (estimator->sharings)
        estimator->sharings[op] =
            (struct sharing){.with_room_ns = (float)trace_length_of(estimator->model->trace, op),
                             .shared = 1,
                             .kernels = MOST_RUNNING,
                             .beside = NONE,
                             .lacked_room = true};
}

static void sweep_all(struct estimator estimator)
{
    const struct trace *trace = estimator.model->trace;
    struct sweep *sweeps = memory_zeroed(trace->contexts.count, sizeof *sweeps);
    estimator.full_in = memory_zeroed(trace->op_configs.count, sizeof *estimator.full_in);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (trace_op_config_of(trace, op)->kind != OP_KERNEL)
            continue;
        struct sweep *sweep = &sweeps[resources_pool_of(estimator.model, op)];
        if (sweep->running.count >= MOST_RUNNING &&
            trace->ops.items[op].start_ns < sweep->full_until_ns) {
            leave_out(&estimator, op);
            continue;
        }
        advance(&estimator, sweep, trace->ops.items[op].start_ns);
        add_running(&estimator, sweep, op);
        if (sweep->running.count >= MOST_RUNNING)
            sweep->full_until_ns = first_to_end(sweep)->end_ns;
    }
    for (size_t context = 0; context < trace->contexts.count; context++) {
        advance(&estimator, &sweeps[context], INT64_MAX);
        array_free(&sweeps[context].running);
    }
    array_free(&estimator.residents);
    free(estimator.full_in);
    free(sweeps);
}

int64_t *time_alone_estimate(const struct model *model, enum outlook outlook)
{
    const struct trace *trace = model->trace;
    int64_t *alone_ns = memory_zeroed(trace->ops.count, sizeof *alone_ns);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        alone_ns[op] = trace->ops.items[op].end_ns - trace->ops.items[op].start_ns;
    sweep_all((struct estimator){.model = model, .outlook = outlook, .alone_ns = alone_ns});
    return alone_ns;
}

struct sharing *time_alone_survey(const struct model *model)
{
    struct sharing *sharings = memory_zeroed(model->trace->ops.count, sizeof *sharings);
    sweep_all((struct estimator){.model = model, .sharings = sharings});
    return sharings;
}
