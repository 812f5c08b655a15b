#include "viewer-cli/model/stall_mix.h"

#include "viewer-cli/model/peaks.h"

#include <math.h>

/* Choices. */
#define FEWEST_SAMPLES 1000
#define FILLS_QUEUE 0.25 /* of the waits for it */

enum {
    BANK_BYTES = 4
};

struct stall_rows stall_rows_of(const struct trace *trace, const struct trace_op_config *op_config)
{
    const struct trace_stall *all = trace->stalls.items;
    uint64_t key = pair_key(op_config->device, op_config->name);
    size_t first = FIRST_NOT(i, trace->stalls.count, pair_key(all[i].device, all[i].name) < key);
    size_t end = FIRST_NOT(i, trace->stalls.count, pair_key(all[i].device, all[i].name) <= key);
    return op_config->kind == OP_KERNEL && first < end
               ? (struct stall_rows){.items = all + first, .count = end - first}
               : (struct stall_rows){0};
}

static enum stall_unit unit_of_memory(enum instruction_kind kind)
{
    if (kind == INSTRUCTION_ATOMIC)
        return UNIT_ATOMIC;
    return kind == INSTRUCTION_LOCAL ? UNIT_LOCAL : UNIT_GLOBAL;
}

static enum stall_unit unit_of_arithmetic(enum instruction_kind kind, enum stall_unit otherwise)
{
    if (kind == INSTRUCTION_TENSOR)
        return UNIT_TENSOR;
    return kind == INSTRUCTION_DOUBLE ? UNIT_DOUBLE : otherwise;
}

/* The queue to shared memory also carries every other access, and the special functions. */
static enum stall_unit unit_of_queue(enum instruction_kind kind, enum stall_unit otherwise)
{
    switch (kind) {
    case INSTRUCTION_UNKNOWN:
        return UNIT_OTHER;
    case INSTRUCTION_SHARED:
        return UNIT_SHARED;
    case INSTRUCTION_SHARED_ATOMIC:
        return UNIT_ATOMIC;
    case INSTRUCTION_LOAD:
    case INSTRUCTION_STORE:
    case INSTRUCTION_ATOMIC:
    case INSTRUCTION_LOCAL:
        return unit_of_memory(kind);
    default:
        return unit_of_arithmetic(kind, otherwise);
    }
}

enum stall_unit stall_unit_of(const struct stall_mix *mix, const struct trace_stall *stall)
{
    switch (stall->state) {
    case WARP_LONG_SCOREBOARD:
    case WARP_LG_THROTTLE:
    case WARP_TEX_THROTTLE:
    case WARP_DRAIN:
    case WARP_MEMBAR:
        return unit_of_memory(stall->instruction);
    case WARP_SHORT_SCOREBOARD:
        return unit_of_queue(stall->instruction, UNIT_RESULT);
    case WARP_MIO_THROTTLE:
        return mix->shared_fills_queue ? UNIT_SHARED
                                       : unit_of_queue(stall->instruction, UNIT_ISSUE);
    case WARP_WAIT:
        return unit_of_arithmetic(stall->instruction, UNIT_RESULT);
    case WARP_SELECTED:
    case WARP_NOT_SELECTED:
    case WARP_MATH_PIPE_THROTTLE:
    case WARP_DISPATCH_STALL:
    case WARP_BRANCH_RESOLVING:
        return unit_of_arithmetic(stall->instruction, UNIT_ISSUE);
    case WARP_BARRIER:
        return UNIT_BARRIER;
    case WARP_GMMA:
        return UNIT_TENSOR;
    case WARP_OTHER:
    case WARP_NO_INSTRUCTIONS:
    case WARP_IMC_MISS:
    case WARP_SLEEPING:
    case WARP_STATE_COUNT:
        break;
    }
    return UNIT_OTHER;
}

double stall_share(const struct stall_mix *mix, const struct trace_stall *stall)
{
    if (stall->state == WARP_SELECTED)
        return mix->issue_rate * (double)stall->samples / greater(mix->selected_samples, 1);
    return (double)stall->idle_samples / greater(mix->samples, 1);
}

/* A scheduler without warps gives no samples. Returns how many have some, over all the SMs. */
static double busy_schedulers(const struct trace_op_config *op_config,
                              const struct footprint *footprint)
{
    double warps = block_warps(op_config);
    double blocks = (double)footprint_first_wave(footprint);
    return lesser(blocks * warps, SCHEDULERS * lesser(blocks, footprint->sms));
}

/* The schedulers also issue the instructions that tracing adds to each block, which have no
 * samples. A scheduler's warps are sampled in turn, so their number bounds the kernel's own part.
 */
static double own_part_of_issue(const struct stall_mix *mix,
                                const struct trace_op_config *op_config,
                                const struct footprint *footprint)
{
    double warps = (double)footprint_first_wave(footprint) * block_warps(op_config) /
                   greater(busy_schedulers(op_config, footprint), 1);
    double most_rate = ceil(warps) * mix->selected_samples / greater(mix->samples, 1);
    return most_rate < mix->issue_rate ? most_rate / mix->issue_rate : 1;
}

static double share_of_bandwidth(const struct trace *trace, const struct trace_op_config *op_config,
                                 const struct footprint *footprint, double thread_bytes_per_cycle)
{
    const struct trace_device *device = &trace->devices.items[op_config->device];
    double peak_bytes_per_ns = peaks_of(device).gb_per_s;
    if (peak_bytes_per_ns <= 0 || !footprint->wave_blocks || op_config->context_sms)
        return NAN;
    double threads = (double)op_config->threads / block_warps(op_config);
    double cycles_per_ns = stall_cycles_per_ns(device);
    return thread_bytes_per_cycle * threads * busy_schedulers(op_config, footprint) *
           cycles_per_ns / peak_bytes_per_ns;
}

static void count_samples(struct stall_mix *mix, struct stall_rows rows)
{
    double known_samples = 0;
    double queued_samples = 0;
    double shared_samples = 0;
    array_each (stall, &rows) {
        bool is_selected = stall->state == WARP_SELECTED;
        mix->samples += (double)stall->samples;
        mix->idle_samples += is_selected ? 0 : (double)stall->idle_samples;
        mix->selected_samples += is_selected ? (double)stall->samples : 0;
        known_samples += stall->instruction ? (double)stall->samples : 0;
        if (stall->state != WARP_MIO_THROTTLE)
            continue;
        queued_samples += (double)stall->samples;
        shared_samples += stall->instruction == INSTRUCTION_SHARED ? (double)stall->samples : 0;
    }
    mix->shared_fills_queue = shared_samples > FILLS_QUEUE * queued_samples;
    mix->has_code = 2 * known_samples > mix->samples;
    mix->issue_rate = 1 - mix->idle_samples / greater(mix->samples, 1);
}

bool stall_mix_of(struct stall_mix *mix, const struct trace *trace,
                  const struct trace_op_config *op_config, const struct footprint *footprint)
{
    struct stall_rows rows = stall_rows_of(trace, op_config);
    *mix = (struct stall_mix){.requested = NAN};
    count_samples(mix, rows);
    double global_bytes = 0;
    double shared_waits = 0;
    array_each (stall, &rows) {
        enum instruction_kind kind = stall->instruction;
        double share = stall_share(mix, stall);
        enum stall_unit unit = stall_unit_of(mix, stall);
        mix->time[unit] += share;
        shared_waits +=
            unit == UNIT_SHARED && kind == INSTRUCTION_SHARED ? (double)stall->samples : 0;
        if (stall->state != WARP_SELECTED)
            continue;
        mix->issued[kind] += (double)stall->samples / greater(mix->selected_samples, 1);
        if (kind == INSTRUCTION_LOAD || kind == INSTRUCTION_STORE || kind == INSTRUCTION_ATOMIC)
            global_bytes += share * stall->access_bytes;
        else if (kind == INSTRUCTION_SHARED)
            mix->shared_rate += SCHEDULERS * share * ceil((double)stall->access_bytes / BANK_BYTES);
    }
    /* A warp is selected for one cycle, and each of its cycles is as likely to be sampled. */
    mix->shared_wait_cycles =
        shared_waits / greater(mix->issued[INSTRUCTION_SHARED] * mix->selected_samples, 1);
    if (mix->has_code && op_config->threads > 0)
        mix->requested =
            share_of_bandwidth(trace, op_config, footprint,
                               global_bytes * own_part_of_issue(mix, op_config, footprint));
    return mix->samples >= FEWEST_SAMPLES;
}
