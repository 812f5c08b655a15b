#include "viewer-cli/model/replay/sms.h"

#include "viewer-cli/model/replay/kernel_changes.h"
#include "viewer-cli/model/resources.h"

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
    double speed;
    struct demand demand;
};

/* Of one pool of SMs. */
struct sm_state {
    ARRAY(struct kernel) placed; /* in their last wave */
    ARRAY(struct kernel) queue;  /* by priority, then by arrival */
    int64_t updated_ns, due_ns;
};

struct replay_sms {
    struct sm_state *pools;
    struct kernel_changes changes;
    ARRAY(struct resident) residents;
};

void replay_sms_create(struct replay *replay)
{
    const struct trace *trace = replay->model->trace;
    struct replay_sms *sms = replay->sms = memory_zeroed(1, sizeof *sms);
    sms->pools = memory_zeroed(trace->contexts.count, sizeof *sms->pools);
    sms->changes = kernel_changes_find(replay);
}

void replay_sms_free(struct replay *replay)
{
    for (size_t pool = 0; pool < replay->model->trace->contexts.count; pool++) {
        array_free(&replay->sms->pools[pool].placed);
        array_free(&replay->sms->pools[pool].queue);
    }
    free(replay->sms->pools);
    kernel_changes_free(&replay->sms->changes);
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

static int64_t room_of(struct replay *replay, const struct sm_state *state,
                       const struct kernel *kernel)
{
    struct replay_sms *sms = replay->sms;
    sms->residents.count = 0;
    array_each (placed, &state->placed)
        array_push(&sms->residents, (struct resident){placed->footprint, placed->held});
    struct room room = room_for(resources_limits_of(replay->model, kernel->op), kernel->footprint,
                                sms->residents.items, sms->residents.count);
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

static void weigh(struct kernel *kernel, struct demand *all)
{
    kernel->demand = contention_demand(kernel->footprint, kernel->held);
    demand_add(all, &kernel->demand);
}

/* Returns how long the kernel then needs until something changes. */
static double set_speed(const struct replay *replay, struct kernel *kernel,
                        const struct demand *all)
{
    double factor = contention_factor(kernel->slowdown, replay->contention->outlook,
                                      kernel->footprint, &kernel->demand, all);
    kernel->speed = 1 / factor;
    return greater(kernel->left_ns, 0) * factor;
}

static void expect(struct replay *replay, uint32_t pool, double after_ns)
{
    struct sm_state *state = &replay->sms->pools[pool];
    state->due_ns = replay->now_ns + (int64_t)ceil(after_ns - 0.25);
    replay_post(replay, state->due_ns, EVENT_SMS_DUE, pool);
}

static void settle(struct replay *replay, uint32_t pool)
{
    struct sm_state *state = &replay->sms->pools[pool];
    place_blocks(replay, state);
    struct kernel *head =
        state->queue.count && state->queue.items[0].held ? state->queue.items : NULL;
    struct demand load = {0};
    if (head)
        weigh(head, &load);
    array_each (kernel, &state->placed)
        weigh(kernel, &load);
    double soonest_ns = head ? set_speed(replay, head, &load) : INFINITY;
    array_each (kernel, &state->placed)
        soonest_ns = lesser(soonest_ns, set_speed(replay, kernel, &load));
    state->due_ns = NEVER_NS;
    if (isfinite(soonest_ns))
        expect(replay, pool, soonest_ns);
}

static struct kernel kernel_of(const struct replay *replay, uint32_t op)
{
    struct changed_kernel changed = kernel_changes_apply(&replay->sms->changes, replay, op);
    return (struct kernel){changed.footprint,
                           &replay->model->slowdowns[replay->model->trace->ops.items[op].shape],
                           op,
                           changed.priority,
                           .remaining = (double)changed.footprint->blocks,
                           .wave_ns = changed.wave_ns};
}

void replay_sms_submit(struct replay *replay, uint32_t op)
{
    uint32_t pool = resources_pool_of(replay->model, op);
    struct sm_state *state = &replay->sms->pools[pool];
    catch_up(replay, state);

    struct kernel kernel = kernel_of(replay, op);
    /* Most kernels are one wave on an empty GPU. */
    if (!state->placed.count && !state->queue.count && footprint_waves(kernel.footprint) == 1) {
        replay_start_op(replay, op);
        kernel.held = kernel.footprint->blocks;
        kernel.left_ns = kernel.wave_ns;
        kernel.speed = 1;
        array_push(&state->placed, kernel);
        expect(replay, pool, kernel.left_ns);
        return;
    }
    array_push(&state->queue, kernel);
    size_t at = state->queue.count - 1;
    for (; at && state->queue.items[at - 1].priority > kernel.priority; at--) {
        state->queue.items[at] = state->queue.items[at - 1];
        state->queue.items[at].held = 0;
    }
    state->queue.items[at] = kernel;
    settle(replay, pool);
}

void replay_sms_due(struct replay *replay, uint32_t pool)
{
    struct sm_state *state = &replay->sms->pools[pool];
    if (state->due_ns != replay->now_ns)
        return;
    catch_up(replay, state);
    settle(replay, pool);
}
