#include "viewer-cli/model/replay/kernel_changes.h"

#include "viewer-cli/model/resources.h"

#include <string.h>

enum {
    SPLIT_BLOCKS = 64 /* for each block; enough that the last wave's length no longer matters */
};

static void slim_blockers(struct kernel_changes *changes, const struct replay *replay)
{
    const struct model *model = replay->model;
    for (uint32_t op = 0; op < model->trace->ops.count; op++) {
        const struct op_facts *facts = &model->ops[op];
        if (facts->cause != CAUSE_GPU_FULL ||
            !scenario_fixes_op(replay->scenario, CAUSE_GPU_FULL, op) ||
            !room_can_be_made(resources_limits_of(model, op), model_footprint(model, op),
                              model_footprint(model, facts->blocker), facts->lacking))
            continue;
        struct footprint *footprint =
            &changes->footprints[model->trace->ops.items[facts->blocker].op_config];
        *footprint = footprint_without(*footprint, facts->limiter);
        if (facts->limiter == LIMITER_THREADS && facts->lacking & 1U << LIMITER_REGISTERS)
            *footprint = footprint_without(*footprint, LIMITER_REGISTERS);
    }
}

static void split_blocks(struct kernel_changes *changes, uint32_t op_config)
{
    struct footprint *split = &changes->split[op_config];
    *split = changes->footprints[op_config];
    split->wave_blocks = split->blocks;
    split->blocks *= SPLIT_BLOCKS;
}

static void fix_delay(struct kernel_changes *changes, struct replay *replay,
                      const struct kernel_delay *delay)
{
    const struct trace *trace = replay->model->trace;
    if (delay->cause == CAUSE_SLOWED) {
        if (delay->needs_second_wave)
            split_blocks(changes, trace->ops.items[delay->op].op_config);
        return;
    }
    /* That the kernel was waiting for another is only a possibility. */
    replay->schedule->rests_on_guess |= delay->is_inferred || delay->more_ns || delay->less_ns;
    if (delay->is_inferred && replay->contention->outlook != OUTLOOK_BEST)
        return;
    if (!replay->cut_ns)
        replay->cut_ns = memory_zeroed(trace->ops.count, sizeof *replay->cut_ns);
    enum outlook outlook = replay->contention->outlook;
    int64_t ns = delay->ns + (outlook == OUTLOOK_BEST    ? delay->more_ns
                              : outlook == OUTLOOK_WORST ? -delay->less_ns
                                                         : 0);
    replay->cut_ns[delay->op] = max64(replay->cut_ns[delay->op], ns);
}

struct kernel_changes kernel_changes_find(struct replay *replay)
{
    const struct model *model = replay->model;
    size_t op_configs = model->trace->op_configs.count;
    struct kernel_changes changes = {.footprints =
                                         memory_zeroed(op_configs, sizeof(struct footprint)),
                                     .split = memory_zeroed(op_configs, sizeof(struct footprint))};
    memcpy(changes.footprints, model->footprints, op_configs * sizeof *changes.footprints);
    if (scenario_removes(replay->scenario, CAUSE_GPU_FULL))
        slim_blockers(&changes, replay);
    array_each (delay, &model->kernel_delays)
        if (scenario_covers(replay->scenario, delay->cause,
                            cause_has(delay->cause, CAUSE_IN_KERNEL) ? delay->op : delay->other,
                            NONE))
            fix_delay(&changes, replay, delay);
    return changes;
}

void kernel_changes_free(struct kernel_changes *changes)
{
    free(changes->footprints);
    free(changes->split);
}

struct changed_kernel kernel_changes_apply(const struct kernel_changes *changes,
                                           const struct replay *replay, uint32_t op)
{
    const struct model *model = replay->model;
    const struct scenario *scenario = replay->scenario;
    uint32_t op_config = model->trace->ops.items[op].op_config;
    uint32_t stream = trace_placement_of(model->trace, op)->stream;
    struct changed_kernel kernel = {.footprint = &changes->footprints[op_config],
                                    .priority = model_priority(model, op)};
    double alone_ns =
        (double)(replay->contention->alone_ns[op] - (replay->cut_ns ? replay->cut_ns[op] : 0));
    const struct dag *dag = &replay->dag;
    uint32_t node = dag->op_node[op];
    for (uint32_t at = dag->nodes.items[node].first_edge; at < dag_edges_end(dag, node); at++) {
        int64_t rest_ns = replay_rest_after(replay, node, &dag->edges.items[at]);
        alone_ns = rest_ns < 0 ? alone_ns : lesser(alone_ns, (double)rest_ns);
    }
    if (scenario->scales && (!scenario->scope || scenario->scope[op]))
        alone_ns *= scenario->scales[op_config];
    int64_t waves = footprint_waves(model_footprint(model, op));
    if (changes->split[op_config].blocks && scenario_covers(scenario, CAUSE_SLOWED, op, NONE)) {
        kernel.footprint = &changes->split[op_config];
        waves = SPLIT_BLOCKS;
    }
    kernel.wave_ns = greater(alone_ns, 0.25) / (double)waves;
    if (scenario->priorities &&
        scenario->priorities[stream] != model->trace->streams.items[stream].priority)
        kernel.priority = scenario->priorities[stream];
    return kernel;
}
