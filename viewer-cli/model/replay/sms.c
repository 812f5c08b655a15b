#include "viewer-cli/model/replay/sms.h"

#include "viewer-cli/model/crowding.h"
#include "viewer-cli/model/replay/kernel_changes.h"
#include "viewer-cli/model/resources.h"

#include <math.h>
#include <string.h>

struct kernel {
    struct contender contender;
    const struct slowdown *slowdown;
    uint32_t op;
    int32_t priority;
    int64_t held;     /* blocks on the SMs */
    double remaining; /* blocks not yet done */
    double wave_ns;
    double left_ns; /* at full speed, until its last wave begins or, once it has, ends */
    double speed;
    int64_t since_ns, due_ns; /* when `left_ns` was that, and when it will be 0 */
};

/* Of one pool of SMs. */
struct sm_state {
    ARRAY(struct kernel) placed; /* in their last wave */
    ARRAY(struct kernel) queue;  /* by priority, then by arrival */
    int64_t due_ns;
    /* Of those that are placed. */
    int64_t first_end_ns;
    struct demand demand;
    struct crowding crowding;
    size_t paced;           /* so many have their speed */
    struct company company; /* when all speeds were last set */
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

static void end_kernels(struct replay *replay, struct sm_state *state)
{
    size_t kept = 0;
    state->first_end_ns = INT64_MAX;
    array_each (kernel, &state->placed) {
        if (kernel->due_ns <= replay->now_ns) {
            replay_end_op(replay, kernel->op, replay->now_ns);
            demand_remove(&state->demand, &kernel->contender.demand);
            crowding_remove(&state->crowding,
                            (struct resident){kernel->contender.footprint, kernel->held});
            continue;
        }
        state->first_end_ns = min64(state->first_end_ns, kernel->due_ns);
        if (kernel != &state->placed.items[kept++])
            state->placed.items[kept - 1] = *kernel;
    }
    state->paced = state->placed.count = kept;
}

static void catch_up(struct replay *replay, struct sm_state *state)
{
    if (state->first_end_ns <= replay->now_ns)
        end_kernels(replay, state);
    struct kernel *head = state->queue.count ? state->queue.items : NULL;
    if (head && head->held) {
        double worked_ns = (double)(replay->now_ns - head->since_ns) * head->speed;
        head->since_ns = replay->now_ns;
        worked_ns = head->left_ns - worked_ns < 0.5 ? head->left_ns : worked_ns;
        head->remaining -= (double)head->held * worked_ns / head->wave_ns;
        head->left_ns -= worked_ns;
    }
}

static int64_t room_of(struct replay *replay, const struct sm_state *state,
                       const struct kernel *kernel)
{
    struct replay_sms *sms = replay->sms;
    const struct trace_device *device = resources_limits_of(replay->model, kernel->op);
    int64_t blocks = state->placed.count
                         ? crowding_room(&state->crowding, device, kernel->contender.footprint)
                         : -1;
    if (blocks >= 0)
        return blocks;
    sms->residents.count = 0;
    array_each (placed, &state->placed)
        array_push(&sms->residents, (struct resident){placed->contender.footprint, placed->held});
    struct room room =
        room_for(device, kernel->contender.footprint, sms->residents.items, sms->residents.count);
    return scenario_fixes_op(replay->scenario, CAUSE_CARVEOUT, kernel->op)
               ? room.blocks_reconfigured
               : room.blocks;
}

static void place(const struct replay *replay, struct sm_state *state, struct kernel *kernel)
{
    kernel->left_ns = kernel->wave_ns;
    kernel->since_ns = replay->now_ns;
    kernel->contender.demand = contention_demand(kernel->contender.footprint, kernel->held);
    if (!state->placed.count) {
        state->demand = (struct demand){0};
        state->crowding = (struct crowding){0};
    }
    demand_add(&state->demand, &kernel->contender.demand);
    crowding_add(&state->crowding, (struct resident){kernel->contender.footprint, kernel->held});
    array_push(&state->placed, *kernel);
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
            place(replay, state, head);
            continue;
        }
        /* Once its room has changed in mid-wave, a kernel's blocks no longer end in step. */
        if (room && room != head->held)
            head->left_ns = head->wave_ns * (is_mid_wave ? head->remaining / (double)room - 1
                                                         : ceil(blocks / (double)room) - 1);
        head->held = room;
        head->since_ns = replay->now_ns;
        break;
    }
    state->queue.count -= placed;
    if (placed && state->queue.count)
        memmove(state->queue.items, state->queue.items + placed,
                state->queue.count * sizeof *state->queue.items);
}

/* Returns when something will change for it. */
static int64_t set_speed(const struct replay *replay, struct kernel *kernel, double factor)
{
    kernel->left_ns -= (double)(replay->now_ns - kernel->since_ns) * kernel->speed;
    kernel->since_ns = replay->now_ns;
    kernel->speed = 1 / factor;
    return kernel->due_ns =
               replay->now_ns + (int64_t)ceil(greater(kernel->left_ns, 0) * factor - 0.25);
}

static int64_t pace(const struct replay *replay, const struct sm_state *state,
                    struct kernel *kernel)
{
    return set_speed(replay, kernel,
                     contention_factor(kernel->slowdown, replay->contention->outlook,
                                       &kernel->contender, &state->company));
}

static void expect(struct replay *replay, uint32_t pool, int64_t due_ns)
{
    struct sm_state *state = &replay->sms->pools[pool];
    bool is_posted = state->due_ns == due_ns && due_ns > replay->now_ns;
    state->due_ns = due_ns;
    if (!is_posted && due_ns != INT64_MAX)
        replay_post(replay, due_ns, EVENT_SMS_DUE, pool);
}

static void settle(struct replay *replay, uint32_t pool)
{
    struct sm_state *state = &replay->sms->pools[pool];
    place_blocks(replay, state);
    struct kernel *head =
        state->queue.count && state->queue.items[0].held ? state->queue.items : NULL;
    if (head || contention_has_changed(&state->company, &state->demand, state->placed.count)) {
        state->demand = (struct demand){0};
        array_each (kernel, &state->placed)
            demand_add(&state->demand, &kernel->contender.demand);
        struct demand all = state->demand;
        if (head) {
            head->contender.demand = contention_demand(head->contender.footprint, head->held);
            demand_add(&all, &head->contender.demand);
        }
        state->company = state->placed.count + (head != NULL) > 1 ? contention_company(&all)
                                                                  : (struct company){.all = all};
        state->paced = 0;
        state->first_end_ns = INT64_MAX;
    }
    for (; state->paced < state->placed.count; state->paced++)
        state->first_end_ns =
            min64(state->first_end_ns, pace(replay, state, &state->placed.items[state->paced]));
    expect(replay, pool, min64(state->first_end_ns, head ? pace(replay, state, head) : INT64_MAX));
}

static struct kernel kernel_of(const struct replay *replay, uint32_t op)
{
    struct changed_kernel changed = kernel_changes_apply(&replay->sms->changes, replay, op);
    return (struct kernel){
        .contender = {.footprint = changed.footprint},
        .slowdown = &replay->model->slowdowns[replay->model->trace->ops.items[op].op_config],
        .op = op,
        .priority = changed.priority,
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
    if (!state->placed.count && !state->queue.count &&
        footprint_waves(kernel.contender.footprint) == 1) {
        replay_start_op(replay, op);
        kernel.held = kernel.contender.footprint->blocks;
        place(replay, state, &kernel);
        state->paced = 1;
        state->first_end_ns = set_speed(replay, state->placed.items, 1);
        expect(replay, pool, state->first_end_ns);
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
