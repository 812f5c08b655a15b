/* A kernel that ran beside others had less than its usual room and speed for part of its time. A
 * replay applies those effects anew, so they are taken out of the recorded duration first. */
#include "viewer-cli/model/passes.h"

struct running {
    uint32_t op;
    double full_ns;    /* progress made with all the room that it can use */
    double cramped_ns; /* time spent with less, */
    double partial_ns; /* and the progress made in that time */
    double share;      /* of its usual room, now */
};

struct sweep {
    int64_t now_ns;
    ARRAY(struct running) running;
};

typedef ARRAY(struct resident) resident_list;

/* Gives each kernel, oldest first, the room that the older ones leave. Returns their speed. */
static double share_out(const struct model *model, struct sweep *sweep, resident_list *residents)
{
    const struct trace *trace = model->trace;
    double pressure = 0;
    residents->count = 0;
    array_each (kernel, &sweep->running) {
        const struct trace_op *row = &trace->ops.items[kernel->op];
        const struct trace_device *device =
            &trace->devices.items[model_device_of(model, kernel->op)];
        const struct footprint *footprint = model_footprint(model, kernel->op);
        int64_t wave_ns = (row->end_ns - row->start_ns) / footprint_waves(footprint);
        int64_t wanted = sweep->now_ns >= row->end_ns - wave_ns - TOLERANCE_NS
                             ? footprint_last_wave(footprint)
                             : footprint_first_wave(footprint);
        int64_t held =
            min64(wanted, room_for(device, footprint, residents->items, residents->count).blocks);
        kernel->share = (double)held / (double)wanted;
        array_push(residents, (struct resident){footprint, held});
        pressure += footprint_pressure(device, footprint, held, SATURATING_WARPS);
    }
    return pressure > 1 ? 1 / pressure : 1;
}

static void conclude(struct model *model, const struct running *kernel)
{
    /* In a single wave, the blocks that were placed last ran for its whole length. */
    bool last_blocks_tell = footprint_waves(model_footprint(model, kernel->op)) == 1 &&
                            kernel->full_ns >= kernel->cramped_ns;
    double solo_ns = kernel->full_ns + (last_blocks_tell ? 0 : kernel->partial_ns);
    model->ops[kernel->op].solo_ns =
        min64(model->ops[kernel->op].solo_ns, (int64_t)(solo_ns + 0.5));
}

static void advance(struct model *model, struct sweep *sweep, resident_list *residents,
                    int64_t to_ns)
{
    const struct trace_op *ops = model->trace->ops.items;
    while (sweep->running.count && sweep->now_ns < to_ns) {
        int64_t until_ns = to_ns;
        array_each (kernel, &sweep->running)
            until_ns = min64(until_ns, ops[kernel->op].end_ns);
        sweep->running.items[0].share = 1;
        double speed = sweep->running.count > 1 ? share_out(model, sweep, residents) : 1;
        double progress_ns = (double)(until_ns - sweep->now_ns) * speed;
        sweep->now_ns = until_ns;

        size_t kept = 0;
        array_each (kernel, &sweep->running) {
            bool ends = ops[kernel->op].end_ns <= until_ns;
            /* One that ended with no room at all had some that we cannot see. */
            if (kernel->share >= 1 || (ends && kernel->share <= 0)) {
                kernel->full_ns += progress_ns;
            } else {
                kernel->cramped_ns += progress_ns;
                kernel->partial_ns += progress_ns * kernel->share;
            }
            if (ends)
                conclude(model, kernel);
            else
                sweep->running.items[kept++] = *kernel;
        }
        sweep->running.count = kept;
    }
    sweep->now_ns = to_ns;
}

void solo_estimate(struct model *model)
{
    const struct trace *trace = model->trace;
    struct sweep *sweeps = memory_zeroed(trace->contexts.count, sizeof *sweeps);
    resident_list residents = {0};
    for (uint32_t op = 0; op < trace->ops.count; op++) {
        if (trace_shape_of(trace, op)->kind != OP_KERNEL)
            continue;
        struct sweep *sweep = &sweeps[trace_stream_of(trace, op)->context];
        advance(model, sweep, &residents, trace->ops.items[op].start_ns);
        array_push(&sweep->running, (struct running){op});
    }
    for (size_t context = 0; context < trace->contexts.count; context++) {
        advance(model, &sweeps[context], &residents, INT64_MAX);
        array_free(&sweeps[context].running);
    }
    array_free(&residents);
    free(sweeps);
}
