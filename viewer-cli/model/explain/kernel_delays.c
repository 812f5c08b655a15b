#include "viewer-cli/model/explain/kernel_delays.h"

#include "viewer-cli/model/flaws/launches.h"

/* A choice: well above the SAME_WORK share by which a kernel's own durations may spread. */
#define MUCH_SLOWER 1.25

enum {
    SIGNAL_FRACTION = 10 /* a choice: a kernel this much shorter than its wait may only signal */
};

static int64_t duration_of(const struct model *model, uint32_t op)
{
    return model->trace->ops.items[op].end_ns - model->trace->ops.items[op].start_ns;
}

/* Launches of one op config can differ in their work, so a slowdown counts only if the op config's
 * other launches bear it out, or if the lack of room explains it. */
static void find_slowdown(struct model *model, uint32_t op, const struct sharing *sharing)
{
    const struct slowdown *seen = &model->slowdowns[model->trace->ops.items[op].op_config];
    int64_t alone_ns = seen->alone_ns ? seen->alone_ns : (int64_t)sharing->with_room_ns;
    int64_t extra_ns = duration_of(model, op) - alone_ns;
    if ((sharing->needed_more_waves || seen->factor >= MUCH_SLOWER) && sharing->beside != NONE &&
        extra_ns > TOLERANCE_NS && (double)extra_ns >= (MUCH_SLOWER - 1) * (double)alone_ns)
        array_push(&model->kernel_delays,
                   (struct kernel_delay){.ns = extra_ns,
                                         .op = op,
                                         .other = sharing->beside,
                                         .cause = CAUSE_SLOWED,
                                         .is_inferred = !seen->alone_ns,
                                         .needs_second_wave = sharing->needed_more_waves});
}

/* `first` is the earliest migration that may still matter. */
static void find_migrations(struct model *model, uint32_t op, size_t *first)
{
    const struct trace *trace = model->trace;
    const struct trace_op *row = &trace->ops.items[op];
    const struct trace_migration *all = trace->migrations.items;
    while (*first < trace->migrations.count && all[*first].end_ns <= row->start_ns)
        ++*first;
    int64_t moving_ns = 0;
    int64_t counted_ns = row->start_ns;
    for (size_t at = *first; at < trace->migrations.count && all[at].start_ns < row->end_ns; at++) {
        if (all[at].was_requested || all[at].device != model_device_of(model, op) ||
            all[at].process != trace_stream_of(trace, op)->process)
            continue;
        moving_ns +=
            max64(0, min64(all[at].end_ns, row->end_ns) - max64(all[at].start_ns, counted_ns));
        counted_ns = max64(counted_ns, all[at].end_ns);
    }
    if (moving_ns)
        array_push(&model->kernel_delays,
                   (struct kernel_delay){
                       .ns = moving_ns, .op = op, .other = NONE, .cause = CAUSE_PAGE_MIGRATION});
}

/* Loading a kernel's code waits for running kernels. One of those may have been waiting for the new
 * kernel in turn, until it gave up: all its blocks were resident, and the new one was brief. */
static void find_deadlock(struct model *model, uint32_t op)
{
    struct op_facts *facts = &model->ops[op];
    if (facts->cause != CAUSE_LAZY_LOAD || facts->blocker == NONE ||
        facts->waited_ns < HOST_WORK_NS ||
        facts->waited_ns / SIGNAL_FRACTION < duration_of(model, op))
        return;
    const struct footprint *footprint = model_footprint(model, facts->blocker);
    if (!footprint->wave_blocks || footprint_fills_gpu(footprint) ||
        trace_placement_of(model->trace, facts->blocker)->stream ==
            trace_placement_of(model->trace, op)->stream)
        return;
    facts->may_deadlock = true;
    /* More blocks would not help a kernel that only waits. */
    if (model->kernel_delays.count && array_last(&model->kernel_delays)->op == facts->blocker &&
        array_last(&model->kernel_delays)->cause == CAUSE_SMALL_GRID)
        model->kernel_delays.count--;
    array_push(&model->kernel_delays, (struct kernel_delay){.ns = facts->waited_ns,
                                                            .op = facts->blocker,
                                                            .other = op,
                                                            .cause = CAUSE_LAZY_LOAD,
                                                            .is_inferred = true});
}

void kernel_delays_find(struct model *model, const struct sharing *sharings)
{
    const struct trace *trace = model->trace;
    size_t first_migration = 0;
    int64_t *launches = memory_zeroed(trace->op_configs.count, sizeof *launches);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        launches[trace->ops.items[op].op_config] += trace_weigh(trace, op, 1);
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (trace_op_config_of(trace, op)->kind != OP_KERNEL)
            continue;
        find_migrations(model, op, &first_migration);
        find_deadlock(model, op);
        if (model->is_collective[trace->ops.items[op].op_config])
            continue;
        find_slowdown(model, op, &sharings[op]);
        launch_find_flaws(model, op, sharings[op].shared, launches[trace->ops.items[op].op_config]);
    }
    free(launches);
}
