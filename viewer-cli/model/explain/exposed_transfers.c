#include "viewer-cli/model/explain/exposed_transfers.h"

/* Choices. A shorter copy cannot be cut into chunks that still reach the link's speed. */
#define LARGE_COPY_NS (200 * MICROSECOND_NS)

enum {
    CHUNKS = 16,
    MOST_CHUNKED_KERNELS = 4, /* more are an iteration over all of the data */
};

enum stage {
    STAGE_UPLOAD,
    STAGE_KERNELS,
    STAGE_DOWNLOAD,
    STAGE_COUNT,
};

/* Uploads, their kernels and the downloads after those, on one device. */
struct round {
    ARRAY(uint32_t) ops;
    int64_t stage_ns[STAGE_COUNT];
    int64_t kernels;
    uint32_t kernel, copy; /* the longest */
    enum stage stage;
    bool repeats;
    bool is_spoilt; /* something in it overlaps already, or a copy needs pinning first */
    int64_t busy_until_ns;
};

/* Returns STAGE_COUNT for an operation that plays no part. */
static enum stage stage_of(const struct model *model, uint32_t op)
{
    const struct trace_op_config *op_config = trace_op_config_of(model->trace, op);
    if (op_config->kind == OP_KERNEL)
        return STAGE_KERNELS;
    if (op_config->kind != OP_COPY || trace_length_of(model->trace, op) < LARGE_COPY_NS)
        return STAGE_COUNT;
    return op_config->direction == COPY_TO_DEVICE ? STAGE_UPLOAD
           : op_config->direction == COPY_TO_HOST ? STAGE_DOWNLOAD
                                                  : STAGE_COUNT;
}

/* In a pipeline, all but the first and the last chunk of the shorter stages pass beside the
 * longest.
 */
static void close_round(struct model *model, struct round *round)
{
    enum stage longest = STAGE_KERNELS;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        longest = round->stage_ns[stage] > round->stage_ns[longest] ? stage : longest;
    bool can_overlap = round->kernels && round->kernels < (int64_t)round->ops.count &&
                       !round->is_spoilt &&
                       (round->repeats || round->kernels <= MOST_CHUNKED_KERNELS);
    for (size_t i = 0; can_overlap && i < round->ops.count; i++) {
        uint32_t op = round->ops.items[i];
        enum stage stage = stage_of(model, op);
        if (stage != longest)
            array_push(&model->kernel_delays,
                       (struct kernel_delay){
                           .ns = trace_length_of(model->trace, op) / CHUNKS * (CHUNKS - 1),
                           .op = op,
                           .other = stage == STAGE_KERNELS ? round->copy : round->kernel,
                           .cause = CAUSE_UNPIPELINED});
    }
    round->ops.count = 0;
    *round = (struct round){.ops = round->ops, .busy_until_ns = round->busy_until_ns};
}

static void add_to_round(struct model *model, struct round *round, uint32_t op)
{
    const struct trace *trace = model->trace;
    const struct trace_op *row = &trace->ops.items[op];
    enum stage stage = stage_of(model, op);
    if (stage == STAGE_COUNT)
        return;
    bool overlaps = round->ops.count && row->start_ns + TOLERANCE_NS < round->busy_until_ns &&
                    (stage != STAGE_KERNELS || round->stage != STAGE_KERNELS);
    round->is_spoilt |= overlaps;
    if (stage < round->stage)
        close_round(model, round);
    bool is_kernel = stage == STAGE_KERNELS;
    uint32_t *longest = is_kernel ? &round->kernel : &round->copy;
    bool is_first = is_kernel ? !round->kernels : round->kernels == (int64_t)round->ops.count;
    if (is_first || trace_length_of(trace, op) > trace_length_of(trace, *longest))
        *longest = op;
    array_push(&round->ops, op);
    round->stage = stage;
    round->stage_ns[stage] += trace_length_of(trace, op);
    round->kernels += is_kernel;
    round->repeats |= !is_kernel && row->call != NONE &&
                      model_line_calls(model, row->call) >= FEWEST_PIPELINED_ROUNDS;
    round->is_spoilt |= overlaps || op_config_is_pageable(trace_op_config_of(trace, op));
    round->busy_until_ns = max64(round->busy_until_ns, row->end_ns);
}

/* `covered_ns` is until when the kernels of its process that began before it ran. */
static void add_collective(struct model *model, uint32_t op, int64_t covered_ns)
{
    const struct trace *trace = model->trace;
    const struct trace_op *row = &trace->ops.items[op];
    int64_t exposed_ns = 0;
    covered_ns = max64(covered_ns, row->start_ns);
    for (uint32_t next = op + 1; next < trace->ops.count && covered_ns < row->end_ns &&
                                 trace->ops.items[next].start_ns < row->end_ns;
         next++) {
        if (!model_computes(model, next) ||
            trace_stream_of(trace, next)->context != trace_stream_of(trace, op)->context)
            continue;
        exposed_ns += max64(0, trace->ops.items[next].start_ns - covered_ns);
        covered_ns = max64(covered_ns, trace->ops.items[next].end_ns);
    }
    exposed_ns += max64(0, row->end_ns - covered_ns);
    if (exposed_ns > TIE_NS)
        array_push(
            &model->kernel_delays,
            (struct kernel_delay){
                .ns = exposed_ns, .op = op, .other = NONE, .cause = CAUSE_EXPOSED_COMMUNICATION});
}

void exposed_transfers_find(struct model *model)
{
    const struct trace *trace = model->trace;
    struct round *rounds = memory_zeroed(trace->devices.count, sizeof *rounds);
    int64_t *covered_ns = memory_resize(NULL, trace->contexts.count, sizeof *covered_ns);
    for (size_t context = 0; context < trace->contexts.count; context++)
        covered_ns[context] = NEVER_NS;
    bool has_compute = false;
    for (uint32_t op = 0; !has_compute && op < trace->ops.count; op++)
        has_compute = model_computes(model, op);
    for (uint32_t op = 0; has_compute && op < trace->ops.count; op++) {
        int64_t *until_ns = &covered_ns[trace_stream_of(trace, op)->context];
        if (model->is_collective[trace->ops.items[op].op_config]) {
            add_collective(model, op, *until_ns);
            continue;
        }
        if (model_computes(model, op))
            *until_ns = max64(*until_ns, trace->ops.items[op].end_ns);
        add_to_round(model, &rounds[model_device_of(model, op)], op);
    }
    for (size_t device = 0; device < trace->devices.count; device++) {
        close_round(model, &rounds[device]);
        array_free(&rounds[device].ops);
    }
    free(covered_ns);
    free(rounds);
}
