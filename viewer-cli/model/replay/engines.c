#include "viewer-cli/model/replay/engines.h"

#include "viewer-cli/model/resources.h"

#include <string.h>

/* What even the smallest pinned copy takes, and an engine between one copy and the next. A download
 * of 4 bytes takes 1.7 us in flag-loop.device.500.krec. */
#define COPY_SETUP_NS 1500

/* On an assumed speed. The GPU may sit in a slot of half the width, or of the generation before. */
static const double speed_factors[OUTLOOK_COUNT] = {
    [OUTLOOK_LIKELY] = 1, [OUTLOOK_BEST] = 1.1, [OUTLOOK_WORST] = 0.5};

struct copy {
    uint32_t op;
    int64_t ns; /* the time that it still needs or, while it runs, when it ends */
};

struct direction {
    ARRAY(struct copy) running;
    ARRAY(struct copy) waiting;
};

struct replay_engines {
    struct direction *directions; /* by device and direction */
};

void replay_engines_create(struct replay *replay)
{
    replay->engines = memory_zeroed(1, sizeof *replay->engines);
    replay->engines->directions = memory_zeroed(
        replay->model->trace->devices.count * COPY_DIRECTION_COUNT, sizeof(struct direction));
}

void replay_engines_free(struct replay *replay)
{
    for (size_t i = 0; i < replay->model->trace->devices.count * COPY_DIRECTION_COUNT; i++) {
        array_free(&replay->engines->directions[i].running);
        array_free(&replay->engines->directions[i].waiting);
    }
    free(replay->engines->directions);
    free(replay->engines);
}

static struct direction *direction_of(const struct replay *replay, uint32_t op)
{
    return &replay->engines
                ->directions[(size_t)model_device_of(replay->model, op) * COPY_DIRECTION_COUNT +
                             trace_op_config_of(replay->model->trace, op)->direction];
}

/* A copy can only be made asynchronous by pinning its memory. */
static int64_t duration_of(const struct replay *replay, uint32_t op)
{
    const struct model *model = replay->model;
    const struct trace_op *row = &model->trace->ops.items[op];
    const struct trace_op_config *op_config = trace_op_config_of(model->trace, op);
    double speed =
        model->devices[model_device_of(model, op)].pinned_bytes_per_ns[op_config->direction];
    bool is_pinned_now = speed > 0 && scenario_pins(replay->scenario, model, op);
    if (is_pinned_now &&
        model->devices[model_device_of(model, op)].pinned_speed_is_assumed[op_config->direction]) {
        replay->schedule->rests_on_guess = true;
        speed *= speed_factors[replay->contention->outlook];
    }
    double pinned_ns = is_pinned_now ? COPY_SETUP_NS + (double)row->bytes / speed : 0;
    int64_t recorded_ns = row->end_ns - row->start_ns - (replay->cut_ns ? replay->cut_ns[op] : 0);
    if ((replay->scenario->drops_flags && scenario_frees_flag(replay->scenario, model, op)) ||
        (replay->scenario->drops_copies && call_set_has(&replay->scenario->target_calls, op, NONE)))
        return 0;
    return is_pinned_now && pinned_ns < (double)recorded_ns ? (int64_t)pinned_ns : recorded_ns;
}

static void run(struct replay *replay, struct direction *direction, struct copy copy)
{
    replay_start_op(replay, copy.op);
    copy.ns += replay->now_ns;
    array_push(&direction->running, copy);
    replay_post(replay, copy.ns, EVENT_COPY_ENDS, copy.op);
}

/* Splitting a long copy lets a shorter one through, and delays the long one by as much. */
static bool overtake(struct replay *replay, struct direction *direction, struct copy copy)
{
    struct copy ahead = *array_last(&direction->running);
    ahead.ns -= replay->now_ns;
    if (2 * copy.ns >= ahead.ns)
        return false;
    direction->running.count--;
    array_push(&direction->waiting, ahead);
    memmove(direction->waiting.items + 1, direction->waiting.items,
            (direction->waiting.count - 1) * sizeof ahead);
    direction->waiting.items[0] = ahead;
    run(replay, direction, copy);
    return true;
}

void replay_engines_submit(struct replay *replay, uint32_t op)
{
    const struct model *model = replay->model;
    const struct trace_op_config *op_config = trace_op_config_of(model->trace, op);
    uint32_t engines = model->devices[model_device_of(model, op)].engines[op_config->direction];
    struct copy copy = {op, duration_of(replay, op)};
    struct direction *direction = direction_of(replay, op);
    if (!resources_need_engine(op_config)) {
        replay_start_op(replay, op);
        replay_end_op(replay, op, replay->now_ns + copy.ns);
    } else if (direction->running.count < engines) {
        run(replay, direction, copy);
    } else if (!scenario_fixes_op(replay->scenario, CAUSE_COPY_ENGINE, op) ||
               !overtake(replay, direction, copy)) {
        array_push(&direction->waiting, copy);
    }
}

void replay_engines_copy_ends(struct replay *replay, uint32_t op)
{
    struct direction *direction = direction_of(replay, op);
    array_each (copy, &direction->running) {
        if (copy->op != op || copy->ns != replay->now_ns)
            continue;
        *copy = direction->running.items[--direction->running.count];
        replay_end_op(replay, op, replay->now_ns);
        if (direction->waiting.count) {
            struct copy next = direction->waiting.items[0];
            memmove(direction->waiting.items, direction->waiting.items + 1,
                    --direction->waiting.count * sizeof next);
            next.ns += COPY_SETUP_NS;
            run(replay, direction, next);
        }
        return;
    }
}
