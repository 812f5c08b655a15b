#include "viewer-cli/model/explain/bandwidth.h"

/* These were measured on an H100, on the tuning sizes of bench/accuracy.py: what a byte that is
 * read and written back costs, and the latency of memory. */
#define UPDATE_COST 2.2
#define LATENCY_NS 600.0

/* A choice. With more in flight for each thread, a kernel cannot have used all of its buffers, and
 * their size says nothing. */
#define IMPOSSIBLE_BYTES 128.0

/* The bytes that each thread has in flight. A kernel that adds two arrays of floats has 12, and
 * does nothing but wait for memory. cuBLAS's products have about 5, and hide that wait. */
#define STREAMING_BYTES 12.0
#define HIDDEN_BYTES 5.0

/* A kernel that reaches this share of the bandwidth is taken to do nothing else. That same kernel
 * reached 72% on an H100, on half of each SM. */
#define STREAMING_UTILIZATION 0.7

struct tally {
    double read_bytes, written_bytes; /* the latter may be read too */
    double ns;
    uint32_t device;
};

static void count_in(struct tally *tally, const struct model *model, uint32_t op)
{
    const struct trace *trace = model->trace;
    struct given_buffers use;
    if (!given_buffers_of(trace, op, &use))
        return;
    tally->read_bytes += use.read_bytes;
    tally->written_bytes += use.written_bytes;
    tally->ns += (double)(trace->ops.items[op].end_ns - trace->ops.items[op].start_ns);
    tally->device = model_device_of(model, op);
}

/* Takes the kernel to pass over its buffers once. If it has no input that it only reads, then it
 * updates them. */
static void guess(struct footprint *footprint, const struct tally *tally, double peak_bytes_per_ns,
                  double block_threads)
{
    double blocks = (double)footprint_first_wave(footprint);
    double bytes_per_ns = (tally->read_bytes + tally->written_bytes) / tally->ns;
    double in_flight_bytes = bytes_per_ns * LATENCY_NS / (blocks * block_threads);
    double share = bytes_per_ns / peak_bytes_per_ns;
    if (!(share < IMPOSSIBLE_SHARE && in_flight_bytes < IMPOSSIBLE_BYTES))
        return;
    double cost = tally->read_bytes > 0 ? 1 : UPDATE_COST;
    double utilization = lesser(share * cost / REACHABLE, MOST_UTILIZATION);
    footprint->block_bandwidth = contention_demand_at(KNEE_SHARP, utilization) / blocks;
    double waiting = (in_flight_bytes * cost - HIDDEN_BYTES) / (STREAMING_BYTES - HIDDEN_BYTES);
    footprint->memory_share = lesser(1, greater(utilization / STREAMING_UTILIZATION, waiting));
}

void bandwidth_guess(struct model *model)
{
    const struct trace *trace = model->trace;
    struct tally *tallies = memory_zeroed(trace->op_configs.count, sizeof *tallies);
    for (uint32_t op = 0; op < trace->ops.count; op++)
        if (trace_op_config_of(trace, op)->kind == OP_KERNEL)
            count_in(&tallies[trace->ops.items[op].op_config], model, op);
    for (size_t op_config = 0; op_config < trace->op_configs.count; op_config++) {
        const struct tally *tally = &tallies[op_config];
        double peak = tally->ns > 0 ? trace->devices.items[tally->device].memory_gb_per_s : 0;
        if (peak > 0 && footprint_first_wave(&model->footprints[op_config]) > 0 &&
            trace->op_configs.items[op_config].threads > 0)
            guess(&model->footprints[op_config], tally, peak,
                  (double)trace->op_configs.items[op_config].threads);
    }
    free(tallies);
}
