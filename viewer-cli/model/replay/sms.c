#include "viewer-cli/model/replay/sms.h"

#include <math.h>
#include <string.h>

struct kernel {
    const struct footprint *footprint;
    const struct slowdown *slowdown;
    uint32_t op;
    int32_t priority;
    int64_t held;     /* blocks on the SMs */
    double remaining; /* blocks not yet done */
    double wave_ns;
    double left_ns; /* at full speed, until its last wave begins or, once it has, ends */
    double load, speed;
};

/* Contexts take turns on a device, so each has the whole of it. */
struct sm_state {
    ARRAY(struct kernel) placed; /* in their last wave */
    ARRAY(struct kernel) queue;  /* by priority, then by arrival */
    int64_t updated_ns, due_ns;
};

struct replay_sms {
    struct sm_state *contexts;
    struct footprint *footprints; /* by shape, as the scenario has them */
    ARRAY(struct resident) residents;
};

static void slim_blockers(struct replay *replay)
{
    const struct model *model = replay->model;
    const struct trace *trace = model->trace;
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        const struct op_facts *facts = &model->ops[op];
        if (facts->cause != CAUSE_GPU_FULL || facts->limiter < LIMITER_REGISTERS ||
            !scenario_fixes_op(replay->scenario, CAUSE_GPU_FULL, op) ||
            footprint_waves(model_footprint(model, facts->blocker)) > 1)
            continue;
        struct footprint *footprint =
            &replay->sms->footprints[trace->ops.items[facts->blocker].shape];
        *footprint = footprint_without(&trace->devices.items[model_device_of(model, op)],
                                       *footprint, facts->limiter);
    }
}

void replay_sms_create(struct replay *replay)
{
    const struct trace *trace = replay->model->trace;
    struct replay_sms *sms = replay->sms = memory_zeroed(1, sizeof *sms);
    sms->contexts = memory_zeroed(trace->contexts.count, sizeof *sms->contexts);
    sms->footprints = memory_zeroed(trace->shapes.count, sizeof *sms->footprints);
    memcpy(sms->footprints, replay->model->footprints,
           trace->shapes.count * sizeof *sms->footprints);
    if (scenario_removes(replay->scenario, CAUSE_GPU_FULL))
        slim_blockers(replay);
}

void replay_sms_free(struct replay *replay)
{
    for (size_t context = 0; context < replay->model->trace->contexts.count; context++) {
        array_free(&replay->sms->contexts[context].placed);
        array_free(&replay->sms->contexts[context].queue);
    }
    free(replay->sms->contexts);
    free(replay->sms->footprints);
    array_free(&replay->sms->residents);
    free(replay->sms);
}

static void catch_up(struct replay *replay, struct sm_state *state)
{
    double passed_ns = (double)(replay->now_ns - state->updated_ns);
    state->updated_ns = replay->now_ns;
    size_t kept = 0;
    array_each (kernel, &state->placed) {
        kernel->left_ns -= passed_ns * kernel->speed;
        if (kernel->left_ns < 0.5)
            replay_end_op(replay, kernel->op, replay->now_ns);
        else if (kernel != &state->placed.items[kept++])
            state->placed.items[kept - 1] = *kernel;
    }
    state->placed.count = kept;

    struct kernel *head = state->queue.count ? state->queue.items : NULL;
    if (head && head->held) {
        double worked_ns = passed_ns * head->speed;
        worked_ns = head->left_ns - worked_ns < 0.5 ? head->left_ns : worked_ns;
        head->remaining -= (double)head->held * worked_ns / head->wave_ns;
        head->left_ns -= worked_ns;
    }
}

static const struct trace_device *device_of(const struct replay *replay,
                                            const struct kernel *kernel)
{
    return &replay->model->trace->devices.items[model_device_of(replay->model, kernel->op)];
}

static int64_t room_of(struct replay *replay, const struct sm_state *state,
                       const struct kernel *kernel)
{
    struct replay_sms *sms = replay->sms;
    sms->residents.count = 0;
    array_each (placed, &state->placed)
        array_push(&sms->residents, (struct resident){placed->footprint, placed->held});
    struct room room = room_for(device_of(replay, kernel), kernel->footprint, sms->residents.items,
                                sms->residents.count);
    return scenario_fixes_op(replay->scenario, CAUSE_CARVEOUT, kernel->op)
               ? room.blocks_reconfigured
               : room.blocks;
}

static void place_blocks(struct replay *replay, struct sm_state *state)
{
    size_t placed = 0;
    for (; placed < state->queue.count; placed++) {
        struct kernel *head = &state->queue.items[placed];
        int64_t room = room_of(replay, state, head);
        if (room)
            replay_start_op(replay, head->op);
        double blocks = ceil(head->remaining * (1 - 1e-9) - 1e-3);
        bool is_mid_wave = head->held && head->left_ns > 0;
        if (room && (blocks <= (double)room || (head->held == room && !is_mid_wave))) {
            head->held = clamp64((int64_t)blocks, 1, room);
            head->left_ns = head->wave_ns;
            array_push(&state->placed, *head);
            continue;
        }
        /* Once its room has changed in mid-wave, a kernel's blocks no longer end in step. */
        if (room && room != head->held)
            head->left_ns = head->wave_ns * (is_mid_wave ? head->remaining / (double)room - 1
                                                         : ceil(blocks / (double)room) - 1);
        head->held = room;
        break;
    }
    state->queue.count -= placed;
    if (placed && state->queue.count)
        memmove(state->queue.items, state->queue.items + placed,
                state->queue.count * sizeof *state->queue.items);
}

static double weigh(struct kernel *kernel)
{
    return kernel->load = contention_load(kernel->footprint, kernel->held);
}

/* Returns how long the kernel then needs until something changes. */
static double set_speed(const struct replay *replay, struct kernel *kernel, double all_load)
{
    double factor = contention_factor(kernel->slowdown, replay->contention->outlook, kernel->load,
                                      all_load - kernel->load);
    kernel->speed = 1 / factor;
    return greater(kernel->left_ns, 0) * factor;
}

static void expect(struct replay *replay, uint32_t context, double after_ns)
{
    struct sm_state *state = &replay->sms->contexts[context];
    state->due_ns = replay->now_ns + (int64_t)ceil(after_ns - 0.25);
    replay_post(replay, state->due_ns, EVENT_SMS_DUE, context);
}

static void settle(struct replay *replay, uint32_t context)
{
    struct sm_state *state = &replay->sms->contexts[context];
    place_blocks(replay, state);
    struct kernel *head =
        state->queue.count && state->queue.items[0].held ? state->queue.items : NULL;
    double load = head ? weigh(head) : 0;
    array_each (kernel, &state->placed)
        load += weigh(kernel);
    double soonest_ns = head ? set_speed(replay, head, load) : INFINITY;
    array_each (kernel, &state->placed)
        soonest_ns = lesser(soonest_ns, set_speed(replay, kernel, load));
    state->due_ns = NEVER_NS;
    if (isfinite(soonest_ns))
        expect(replay, context, soonest_ns);
}

static struct kernel kernel_of(const struct replay *replay, uint32_t op)
{
    const struct trace *trace = replay->model->trace;
    const struct scenario *scenario = replay->scenario;
    uint32_t shape = trace->ops.items[op].shape;
    uint32_t stream = trace_lane_of(trace, op)->stream;
    bool is_scaled = scenario->scales && (!scenario->scope || scenario->scope[op]);
    double alone_ns =
        (double)replay->contention->alone_ns[op] * (is_scaled ? scenario->scales[shape] : 1);
    return (struct kernel){&replay->sms->footprints[shape],
                           &replay->model->slowdowns[shape],
                           op,
                           scenario->priorities ? scenario->priorities[stream]
                                                : trace->streams.items[stream].priority,
                           .remaining = (double)replay->sms->footprints[shape].blocks,
                           .wave_ns = greater(alone_ns, 0.25) /
                                      (double)footprint_waves(model_footprint(replay->model, op))};
}

void replay_sms_submit(struct replay *replay, uint32_t op)
{
    const struct trace *trace = replay->model->trace;
    const struct trace_stream *stream = trace_stream_of(trace, op);
    struct sm_state *state = &replay->sms->contexts[stream->context];
    catch_up(replay, state);

    struct kernel kernel = kernel_of(replay, op);
    /* Most kernels are one wave on an empty GPU. */
    if (!state->placed.count && !state->queue.count && footprint_waves(kernel.footprint) == 1) {
        replay_start_op(replay, op);
        kernel.held = kernel.footprint->blocks;
        kernel.left_ns = kernel.wave_ns;
        kernel.speed = 1;
        array_push(&state->placed, kernel);
        expect(replay, stream->context, kernel.left_ns);
        return;
    }
    array_push(&state->queue, kernel);
    size_t at = state->queue.count - 1;
    for (; at && state->queue.items[at - 1].priority > kernel.priority; at--) {
        state->queue.items[at] = state->queue.items[at - 1];
        state->queue.items[at].held = 0;
    }
    state->queue.items[at] = kernel;
    settle(replay, stream->context);
}

void replay_sms_due(struct replay *replay, uint32_t context)
{
    struct sm_state *state = &replay->sms->contexts[context];
    if (state->due_ns != replay->now_ns)
        return;
    catch_up(replay, state);
    settle(replay, context);
}
