#include "viewer-cli/model/explain/hardware.h"

#include "viewer-cli/model/explain/overheads.h"
#include "viewer-cli/model/resources.h"

/* A switch between contexts takes longer than a dispatch: up to 136 us in tests/recordings. */
#define SWITCH_NS (300 * MICROSECOND_NS)

struct device_state {
    ARRAY(uint32_t) kernels;                  /* running, or just ended; one for each stream */
    uint32_t last_copy[COPY_DIRECTION_COUNT]; /* the one that ends last */
    uint32_t last_op, last_foreign_op;        /* likewise; the second is of another process */
};

struct hardware {
    const struct model *model;
    struct device_state *devices;
    ARRAY(struct resident) residents;
    struct overheads overheads;
};

struct hardware *hardware_create(const struct model *model)
{
    struct hardware *hardware = memory_zeroed(1, sizeof *hardware);
    hardware->model = model;
    hardware->overheads = overheads_index(model->trace);
    hardware->devices = memory_zeroed(model->trace->devices.count, sizeof *hardware->devices);
    for (size_t index = 0; index < model->trace->devices.count; index++) {
        struct device_state *device = &hardware->devices[index];
        device->last_op = device->last_foreign_op = NONE;
        for (int direction = 0; direction < COPY_DIRECTION_COUNT; direction++)
            device->last_copy[direction] = NONE;
    }
    return hardware;
}

void hardware_free(struct hardware *hardware)
{
    for (size_t device = 0; device < hardware->model->trace->devices.count; device++)
        array_free(&hardware->devices[device].kernels);
    free(hardware->devices);
    array_free(&hardware->residents);
    overheads_free(&hardware->overheads);
    free(hardware);
}

static int64_t end_of(const struct trace *trace, uint32_t op)
{
    return op == NONE ? NEVER_NS : trace->ops.items[op].end_ns;
}

static void forget_kernels(const struct trace *trace, struct device_state *device, uint32_t op)
{
    size_t kept = 0;
    array_each (kernel, &device->kernels)
        if (end_of(trace, *kernel) >= trace->ops.items[op].start_ns - TOLERANCE_NS &&
            trace_placement_of(trace, *kernel)->stream != trace_placement_of(trace, op)->stream)
            device->kernels.items[kept++] = *kernel;
    device->kernels.count = kept;
}

static void note_process(const struct model *model, struct device_state *device, uint32_t op)
{
    const struct trace *trace = model->trace;
    bool is_foreign = device->last_op != NONE && resources_take_turns(model, device->last_op, op);
    if (end_of(trace, op) > end_of(trace, device->last_op)) {
        if (is_foreign)
            device->last_foreign_op = device->last_op;
        device->last_op = op;
    } else if (is_foreign && end_of(trace, op) > end_of(trace, device->last_foreign_op)) {
        device->last_foreign_op = op;
    }
}

void hardware_note_start(struct hardware *hardware, uint32_t op)
{
    const struct trace *trace = hardware->model->trace;
    const struct trace_op_config *op_config = trace_op_config_of(trace, op);
    struct device_state *device = &hardware->devices[model_device_of(hardware->model, op)];
    note_process(hardware->model, device, op);
    if (op_config->kind == OP_KERNEL) {
        forget_kernels(trace, device, op);
        array_push(&device->kernels, op);
    } else if (resources_need_engine(op_config) &&
               end_of(trace, op) > end_of(trace, device->last_copy[op_config->direction])) {
        device->last_copy[op_config->direction] = op;
    }
}

static bool explains(const struct trace *trace, uint32_t op, int64_t ready_ns, int64_t opened_ns)
{
    int64_t start_ns = trace->ops.items[op].start_ns;
    return opened_ns > ready_ns && opened_ns <= start_ns + TIE_NS &&
           opened_ns >= start_ns - TOLERANCE_NS;
}

/* A kernel's end is stamped after its blocks have left the SMs. */
static bool left_at_start(const struct trace *trace, uint32_t op, int64_t ready_ns, uint32_t kernel)
{
    int64_t start_ns = trace->ops.items[op].start_ns;
    return end_of(trace, kernel) <= start_ns + TOLERANCE_NS &&
           explains(trace, op, ready_ns, min64(start_ns, end_of(trace, kernel)));
}

/* While a kernel has blocks left to place, none that came later at its priority can pass it. */
static bool was_placing_until(const struct model *model, uint32_t kernel, uint32_t op)
{
    const struct trace *trace = model->trace;
    const struct trace_op *row = &trace->ops.items[kernel];
    int64_t waves = footprint_waves(model_footprint(model, kernel));
    int64_t last_waves_ns = 2 * (row->end_ns - row->start_ns) / waves + TOLERANCE_NS;
    return waves > 1 && trace->ops.items[op].start_ns >= row->end_ns - last_waves_ns &&
           model_priority(model, kernel) <= model_priority(model, op);
}

/* Ranks the running kernels as blockers of `op`: first one that just ended, then one in its last
 * wave, then the one with the most threads. */
static int64_t blocker_rank(const struct model *model, uint32_t kernel, uint32_t op)
{
    const struct trace_op *ops = model->trace->ops.items;
    const struct footprint *footprint = model_footprint(model, kernel);
    int64_t threads = footprint_first_wave(footprint) * footprint->occupancy.taken[LIMITER_THREADS];
    int64_t rank =
        ops[kernel].end_ns <= ops[op].start_ns + TIE_NS ? 2 : was_placing_until(model, kernel, op);
    return (rank << 40) + min64(threads, INT32_MAX);
}

/* Fills and copies within a device run as kernels of the driver's own. */
static struct footprint footprint_for(const struct model *model, uint32_t op)
{
    const struct trace_op_config *op_config = trace_op_config_of(model->trace, op);
    if (op_config->kind == OP_KERNEL)
        return *model_footprint(model, op);
    return footprint_of(&model->trace->devices.items[model_device_of(model, op)],
                        &(struct trace_op_config){.blocks = 1, .threads = 256, .registers = 16});
}

/* PyTorch's traces do not say how much shared memory a kernel set the SMs to. If the likely amount
 * would have kept `op` out, the blocker is given that amount, so that a replay does the same. */
static bool infer_config(const struct model *model, uint32_t blocker, uint32_t op)
{
    const struct trace_device *device = resources_limits_of(model, op);
    struct footprint *known = &model->footprints[model->trace->ops.items[blocker].op_config];
    struct footprint likely = *known;
    likely.shared_config_bytes = footprint_likely_config(device, known);
    if (known->shared_config_bytes || !model_footprint(model, op)->wave_blocks ||
        room_for(device, model_footprint(model, op),
                 &(struct resident){&likely, footprint_first_wave(known)}, 1)
            .blocks)
        return false;
    *known = likely;
    return true;
}

static struct gate room_gate(struct hardware *hardware, uint32_t op, int64_t ready_ns)
{
    const struct model *model = hardware->model;
    const struct trace *trace = model->trace;
    uint32_t index = model_device_of(model, op);
    struct device_state *device = &hardware->devices[index];
    int64_t start_ns = trace->ops.items[op].start_ns;
    struct gate gate = {.cause = CAUSE_GPU_FULL,
                        .opened_ns = start_ns,
                        .blocker = NONE,
                        .held_by = NONE,
                        .is_inferred = model->devices[index].limits_are_bent ||
                                       trace_op_config_of(trace, op)->kind != OP_KERNEL};
    uint32_t queued_ahead = NONE;
    forget_kernels(trace, device, op);
    hardware->residents.count = 0;
    array_each (kernel, &device->kernels) {
        const struct op_facts *facts = &model->ops[*kernel];
        const struct footprint *footprint = model_footprint(model, *kernel);
        if (resources_pool_of(model, *kernel) != resources_pool_of(model, op))
            continue;
        if ((facts->cause == CAUSE_GPU_FULL || facts->cause == CAUSE_CARVEOUT) &&
            explains(trace, op, ready_ns, trace->ops.items[*kernel].start_ns))
            queued_ahead = *kernel;
        array_push(&hardware->residents,
                   (struct resident){footprint, footprint_first_wave(footprint)});
        if (gate.blocker == NONE ||
            blocker_rank(model, *kernel, op) > blocker_rank(model, gate.blocker, op))
            gate.blocker = *kernel;
    }
    if (gate.blocker == NONE)
        return NO_GATE;

    struct footprint newcomer = footprint_for(model, op);
    struct room room = room_for(resources_limits_of(model, op), &newcomer,
                                hardware->residents.items, hardware->residents.count);
    gate.opened_ns = min64(start_ns, end_of(trace, gate.blocker));
    gate.limiter = room.limiter;
    gate.lacking = (uint8_t)room.lacking;
    if (!room.blocks) {
        gate.cause = room.blocks_reconfigured ? CAUSE_CARVEOUT : CAUSE_GPU_FULL;
    } else if (was_placing_until(model, gate.blocker, op)) {
        gate.limiter = model_footprint(model, gate.blocker)->occupancy.limiter;
        gate.lacking = (uint8_t)(1U << gate.limiter);
    } else if (queued_ahead != NONE) {
        gate.cause = model->ops[queued_ahead].cause;
        gate.limiter = model->ops[queued_ahead].limiter;
        gate.lacking = model->ops[queued_ahead].lacking;
        gate.blocker = model->ops[queued_ahead].blocker;
    } else if (left_at_start(trace, op, ready_ns, gate.blocker) &&
               infer_config(model, gate.blocker, op)) {
        gate.cause = CAUSE_CARVEOUT;
        gate.is_inferred = true;
    } else {
        return NO_GATE;
    }
    return gate;
}

static struct gate engine_gate(struct hardware *hardware, uint32_t op, int64_t ready_ns)
{
    const struct trace *trace = hardware->model->trace;
    const struct device_state *device = &hardware->devices[model_device_of(hardware->model, op)];
    uint32_t ahead = device->last_copy[trace_op_config_of(trace, op)->direction];
    if (!explains(trace, op, ready_ns, end_of(trace, ahead)))
        return NO_GATE;
    return (struct gate){.cause = CAUSE_COPY_ENGINE,
                         .opened_ns = end_of(trace, ahead),
                         .blocker = ahead,
                         .held_by = NONE};
}

/* A channel moves on when its head starts, or when it ends if other work waits for that. */
static struct gate channel_gate(const struct model *model, uint32_t op, int64_t ready_ns)
{
    const struct dag *dag = &model->dag;
    uint32_t node = dag->op_node[op];
    for (uint32_t at = dag->nodes.items[node].first_edge; at < dag_edges_end(dag, node); at++) {
        if (dag->edges.items[at].cause != CAUSE_HARDWARE_QUEUE)
            continue;
        uint32_t ahead = dag->nodes.items[dag->edges.items[at].from].item;
        const struct trace_op *row = &model->trace->ops.items[ahead];
        if (explains(model->trace, op, ready_ns, row->start_ns))
            return (struct gate){.cause = CAUSE_HARDWARE_QUEUE,
                                 .opened_ns = row->start_ns,
                                 .blocker = ahead,
                                 .held_by = NONE,
                                 .is_inferred =
                                     trace_placement_of(model->trace, op)->channel == NONE};
        if (explains(model->trace, op, ready_ns, row->end_ns))
            return (struct gate){.cause = CAUSE_HARDWARE_QUEUE,
                                 .opened_ns = row->end_ns,
                                 .blocker = ahead,
                                 .held_by = NONE,
                                 .is_inferred = true};
    }
    return NO_GATE;
}

struct gate hardware_gate(struct hardware *hardware, uint32_t op, int64_t ready_ns)
{
    const struct trace_op_config *op_config = trace_op_config_of(hardware->model->trace, op);
    struct gate gate =
        (resources_need_engine(op_config) ? engine_gate : room_gate)(hardware, op, ready_ns);
    return gate.cause ? gate : channel_gate(hardware->model, op, ready_ns);
}

struct gate hardware_foreign_gate(struct hardware *hardware, uint32_t op, int64_t ready_ns)
{
    const struct model *model = hardware->model;
    const struct trace *trace = model->trace;
    const struct device_state *device = &hardware->devices[model_device_of(model, op)];
    int64_t start_ns = trace->ops.items[op].start_ns;
    uint32_t foreign = device->last_op;
    if (foreign != NONE && !resources_take_turns(model, foreign, op))
        foreign = device->last_foreign_op;
    struct gate gate = {.cause = CAUSE_UNEXPLAINED,
                        .opened_ns = start_ns,
                        .blocker = NONE,
                        .held_by = NONE,
                        .is_inferred = true};
    struct overhead_times tracing = overheads_of_tracer(
        &hardware->overheads, trace_stream_of(trace, op)->process, ready_ns, start_ns);
    if (end_of(trace, foreign) > max64(ready_ns, start_ns - SWITCH_NS)) {
        gate.cause = CAUSE_OTHER_PROCESS;
        gate.blocker = foreign;
    } else if (overheads_cause(&tracing, start_ns - ready_ns)) {
        gate.cause = CAUSE_PROFILER;
    }
    return gate;
}
