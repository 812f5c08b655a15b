/* What a kernel's sampled warps did, added up over the run.
 *
 * A sample is one warp in one cycle, and says whether its scheduler issued anything then. So the
 * samples split the kernel's time: a cycle that issued goes to the instruction that was issued, and
 * an idle one to whatever the sampled warp waited for. A wait that other warps hid costs nothing.
 *
 * If 10% of the cycles issue, and a fifth of the instructions load 4 bytes for each thread, the
 * four schedulers of an SM ask for 4 x 0.1 x 0.2 x 32 x 4 = 10 bytes in each cycle. */
#pragma once

#include "viewer-cli/model/room.h"

enum {
    SCHEDULERS = 4 /* of an SM */
};

static inline double block_warps(const struct trace_op_config *op_config)
{
    return (double)divide_up(op_config->threads, WARP_THREADS);
}

struct stall_rows {
    const struct trace_stall *items;
    size_t count;
};

/* Those of the op config's kernel on its device, whatever it was launched with. */
struct stall_rows stall_rows_of(const struct trace *trace, const struct trace_op_config *op_config);

/* Of its SMs. The clock for a trace without readings is a choice. */
static inline double stall_cycles_per_ns(const struct trace_device *device)
{
    return (device->max_sm_mhz ? device->max_sm_mhz : 1700) / 1000.0;
}

/* The part of the GPU that a stall is put down to. */
enum stall_unit {
    UNIT_OTHER,
    UNIT_GLOBAL, /* memory, as with the next three */
    UNIT_ATOMIC,
    UNIT_LOCAL,
    UNIT_SHARED,
    UNIT_BARRIER,
    UNIT_TENSOR,
    UNIT_DOUBLE,
    UNIT_RESULT, /* of other arithmetic, for which it waited */
    UNIT_ISSUE,  /* the scheduler itself, or a pipeline that was busy */
    UNIT_COUNT,
};

struct stall_mix {
    double samples, idle_samples, selected_samples;
    bool has_code;                         /* most of its instructions are known */
    double issued[INSTRUCTION_KIND_COUNT]; /* their shares of all that were */
    double time[UNIT_COUNT];               /* shares of the kernel's */
    double issue_rate;                     /* the share of cycles in which a scheduler issues */
    /* Of the memory's bandwidth, as if no cache and no other thread served an access. NAN if it is
     * not known. */
    double requested;
    double shared_rate;        /* rows of the 32 banks in a cycle, were there no conflicts */
    double shared_wait_cycles; /* for each access */
    bool shared_fills_queue;   /* in which other instructions then wait too */
};

/* Returns false if there are too few samples to go by. */
bool stall_mix_of(struct stall_mix *mix, const struct trace *trace,
                  const struct trace_op_config *op_config, const struct footprint *footprint);

enum stall_unit stall_unit_of(const struct stall_mix *mix, const struct trace_stall *stall);

/* The share of the kernel's time that one of its rows stands for. */
double stall_share(const struct stall_mix *mix, const struct trace_stall *stall);
