/* A trace in memory. Fields that name another thing hold its index in that thing's array, or NONE;
 * the numbers that users see are in the `id` fields. */
#pragma once

#include "base/arch.h"
#include "base/array.h"
#include "base/intern.h"
#include "base/number.h"
#include "schema/format.h"

#include <string.h>

struct trace_device {
    int64_t id;
    const char *name;
    struct arch arch; /* zero if the trace lacks the limits */
    int32_t sms;
    int32_t copy_engines;
    int64_t memory_bytes;
    int32_t memory_gb_per_s;                                  /* at the peak; 0 if not known */
    int32_t pcie_generation, pcie_lanes;                      /* 0 if not known */
    int32_t max_sm_mhz, power_limit_w, default_power_limit_w; /* likewise */
    bool has_watchdog, is_mps, is_mig;
    bool has_c2c; /* NVLink-C2C is known to join it to its host */
};

struct trace_process {
    int64_t id;
    int64_t pid;
    const char *command;
    int64_t cupti_version, driver_version;
    int64_t rank;      /* -1 if it has none */
    int64_t length_ns; /* from the start of its recording to its end; 0 if not known */
    int32_t cores;     /* that it may use; 0 if not known */
    bool dropped_records, is_imported, is_sampled;
    bool is_partial; /* it also ran before or after what the trace has of it */
};

struct trace_setting {
    uint32_t process;
    const char *name, *value;
};

struct trace_problem {
    uint32_t process;
    const char *kind, *message;
    int64_t count;
};

struct trace_context {
    uint32_t process;
    bool is_green;
    uint32_t parent; /* of a green one, or NONE */
    int32_t sms;     /* that a green one has; 0 if not known */
};

struct trace_stream {
    int64_t id;
    uint32_t process, context, device;
    enum stream_kind kind;
    bool has_priority;
    int32_t priority;
    const char *name; /* empty unless the program gave one, as with threads */
};

struct trace_placement {
    uint32_t stream;
    uint32_t channel; /* numbered across the trace, below `channel_count` */
    int64_t channel_id;
    bool in_graph;
    bool has_opaque_work; /* outside graphs, anywhere in the run */
    uint32_t node; /* of its graph, numbered across the trace; NONE if it has no recorded edge */
    uint32_t touch_set;   /* of that node, or NONE */
    uint32_t site, frame; /* where that node was captured, or NONE */
    uint32_t captured_by; /* the correlation of that call, or 0 */
};

struct trace_edge {
    uint32_t node, follows;
};

/* See struct record_work. */
struct trace_work {
    enum work_kind kind;
    enum number_type type;
    int64_t batch, m, n, k;
    int64_t flops, bytes;
    const char *detail; /* may be NULL while the kind is unknown */
};

struct trace_op_config {
    enum op_kind kind;
    enum copy_direction direction;
    enum memory_kind source, destination;

    /* Kernels only. */
    uint32_t device;
    uint32_t name;
    int64_t grid[3], block[3];
    int64_t blocks, threads;
    int64_t registers;
    int64_t linked_registers; /* 0 if not recorded */
    uint32_t function_flags;
    int64_t static_shared_bytes, dynamic_shared_bytes, shared_config_bytes;
    int64_t local_bytes, local_total_bytes;
    int64_t cluster_blocks, most_clusters; /* 0 without clusters */
    bool carveout_requested, is_cooperative;
    bool lacks_shared,
        lacks_local; /* an import may; so it may a grid, a block or registers, which are then 0 */
    int32_t context_sms; /* in a green context, the SMs that it may use; otherwise 0 */
    struct trace_work work;
};

struct trace_name {
    const char *text, *symbol;
};

struct trace_op {
    int64_t start_ns, end_ns;
    int64_t bytes;
    int64_t id;
    uint32_t correlation; /* its low half, here and in calls */
    uint32_t placement, op_config, call;
};

struct trace_thread {
    int64_t id;
    uint32_t process;
    const char *name;
};

/* Texts are empty where they are not known. */
struct trace_site {
    const char *function, *file, *module, *source, *via;
    int64_t line, offset;
};

/* Texts are empty where they are not known. */
struct trace_frame {
    const char *function, *file, *module, *shapes;
    const char *class_name; /* that defines a Python method */
    int64_t line, offset;
    uint32_t parent; /* a lower index, or NONE */
    bool is_own;
};

/* What many calls have in common: who made which call, from where, and how it ended. */
struct trace_call_info {
    const char *name;
    uint32_t thread, context, stream, site;
    uint32_t frame; /* the innermost of its stack */
    int64_t result;
    bool returned, polled, takes_event, has_priority;
    enum call_effect effect;
    int32_t priority;
    int64_t count; /* in the whole run, of those that name no memory; 0 if not known */
};

struct trace_call {
    int64_t start_ns, end_ns; /* equal if it never returned */
    int64_t argument;         /* an event's number, or bytes */
    uint32_t correlation;
    uint32_t info;
    uint32_t touch_set; /* of its operation; NONE if not known */
    int32_t tracer_ns;  /* the agent's own time since the call before ended; 0 if not known */
};

struct trace_overhead {
    int64_t start_ns, end_ns;
    uint32_t process, thread;
    enum overhead_kind kind;
};

struct trace_range {
    int64_t start_ns, end_ns;
    uint32_t thread;
    uint32_t name, domain;
    bool is_pushed; /* otherwise it covers every thread of its process */
};

struct trace_migration {
    int64_t start_ns, end_ns;
    uint32_t process, device;
    bool was_requested;
};

/* A GPU's state over a short time, whoever used it. See struct record_reading. */
struct trace_reading {
    int64_t start_ns, end_ns;
    uint32_t device;
    int32_t sm_mhz, memory_mhz, power_w; /* 0 if not known */
    uint32_t throttle_reasons;           /* a set of enum throttle_reason; empty if not known */
    float sm_activity, tensor_activity, memory_activity; /* 0 to 1; negative if not known */
};

struct trace_sample {
    int64_t start_ns, end_ns;
    uint32_t thread, holder; /* of the interpreter lock, or NONE */
    uint32_t site, frame;
    enum thread_state state;
    enum wait_kind wait;
};

/* A process's membership of a communicator. */
struct trace_group {
    uint64_t id;
    int64_t place; /* without a size, it only puts the members in order */
    uint32_t process;
    int32_t size; /* 0 if not known */
};

/* A thread's request for one. */
struct trace_collective {
    int64_t start_ns;
    uint64_t group;   /* its id; 0 if not known */
    int64_t bytes;    /* likewise */
    int64_t sequence; /* -1 if not known */
    uint32_t process, thread;
    uint32_t correlation; /* of its kernel, which then starts at that time; or 0 */
    int32_t peer;         /* or the root; -1 for none */
    enum collective_kind kind;
};

struct trace_buffer {
    int64_t id, bytes;
    int64_t end_ns; /* INT64_MAX if it was not seen to be freed */
    uint32_t process, site;
    uint32_t stream, end_stream; /* in which a pool allocated and freed it, or NONE */
    enum buffer_kind kind;
    bool was_found; /* its allocation was not seen */
    bool is_exported, is_registered;
    bool holds_addresses; /* some operation of the run used it as a table of pointers */
    /* Of the whole run. The uses are the starts of calls, and cover all time if not known. */
    bool is_output, has_inner_pointer, is_sliced;
    int64_t first_use_ns, last_use_ns;
};

struct trace_region {
    int64_t offset;
    int64_t bytes;   /* 0 for a kernel's argument, whose extent is not known */
    uint32_t buffer; /* NONE for pageable memory */
    enum access access;
};

struct trace_touch_set {
    int64_t id;            /* they are numbered as the run first uses them */
    uint32_t first, count; /* in `touches` */
    enum opacity opacity;
};

struct trace_span {
    int64_t first_ns, last_ns;
    enum span_kind kind;
};

struct trace_source_line {
    const char *file;
    const char *text; /* NULL if it is not known */
    int64_t line;
};

/* A kernel's samples at one line, over the whole run. See struct record_stall. */
struct trace_stall {
    int64_t samples, idle_samples;
    uint32_t device, name, source_line;
    int32_t access_bytes;
    enum warp_state state;
    enum instruction_kind instruction;
};

/* The rows that touch this time. An open end is INT64_MIN or INT64_MAX. */
struct trace_window {
    bool is_set;
    int64_t from_ns, to_ns;
    int64_t host_from_ns; /* for all rows but operations */
};

struct trace {
    int64_t format;
    int64_t start_unix_ns;
    const char *host, *writer;
    ARRAY(struct trace_device) devices;
    ARRAY(struct trace_process) processes;
    ARRAY(struct trace_setting) settings;
    ARRAY(struct trace_problem) problems;
    ARRAY(struct trace_context) contexts;
    ARRAY(struct trace_stream) streams;
    ARRAY(struct trace_placement) placements;
    ARRAY(struct trace_edge) edges; /* by node */
    ARRAY(struct trace_site) sites;
    ARRAY(struct trace_frame) frames;
    ARRAY(struct trace_name) names;
    ARRAY(struct trace_op_config) op_configs;
    ARRAY(struct trace_thread) threads;
    ARRAY(struct trace_call_info) call_infos;
    ARRAY(struct trace_buffer) buffers;
    ARRAY(struct trace_region) regions;
    ARRAY(struct trace_touch_set) touch_sets;
    ARRAY(uint32_t) touches; /* regions */
    ARRAY(struct trace_group) groups;
    ARRAY(struct trace_span) spans; /* of the whole run */
    ARRAY(struct trace_source_line) source_lines;
    ARRAY(struct trace_stall) stalls; /* by device and name */
    /* These eight are in order of start. */
    ARRAY(struct trace_op) ops;
    ARRAY(struct trace_call) calls;
    ARRAY(struct trace_overhead) overheads;
    ARRAY(struct trace_range) ranges;
    ARRAY(struct trace_migration) migrations;
    ARRAY(struct trace_sample) samples;
    ARRAY(struct trace_collective) collectives;
    ARRAY(struct trace_reading) readings;
    struct trace_window window; /* that was read, unless all was */
    uint32_t channel_count, node_count;
    int64_t first_ns, last_ns; /* of all its operations, loaded or not */
    int64_t ops_without_call;  /* in the part that was asked for */
    int64_t clocks_apart_ns; /* the most that an operation began before its call, if that is much */
    int64_t impossible_times; /* rows that were left out for those */
    struct intern texts;
    bool is_part;   /* of a catalog, which owns all that does not grow with the run */
    float *weights; /* see trace_weight_of */
};

#define IMPOSSIBLE_TIMES(count) \
    ((struct trace_problem){NONE, "damaged", "rows have impossible times, and are left out", count})

/* For how many like it an operation stands: 1, unless the trace is a sample of a long one. There,
 * an operation of weight 0 only leads up to the others or away from them. */
static inline double trace_weight_of(const struct trace *trace, uint32_t op)
{
    return trace->weights ? (op == NONE ? 0 : trace->weights[op]) : 1;
}

/* An amount that goes with an operation, as its part of the whole run. Operations round up or down
 * by turns, so that counts add up. */
static inline int64_t trace_weigh(const struct trace *trace, uint32_t op, int64_t amount)
{
    if (!trace->weights)
        return amount;
    double rounding = (double)(uint16_t)(op * 40503U) / 0x1p16;
    return (int64_t)lesser(trace_weight_of(trace, op) * (double)amount + rounding, 0x1p56);
}

/* The first operation that starts then or later; their count if none does. */
static inline uint32_t trace_first_op_from(const struct trace *trace, int64_t start_ns)
{
    return (uint32_t)FIRST_NOT(i, trace->ops.count, trace->ops.items[i].start_ns < start_ns);
}

static inline int64_t trace_length_of(const struct trace *trace, uint32_t op)
{
    return trace->ops.items[op].end_ns - trace->ops.items[op].start_ns;
}

static inline const struct trace_op_config *trace_op_config_of(const struct trace *trace,
                                                               uint32_t op)
{
    return &trace->op_configs.items[trace->ops.items[op].op_config];
}

static inline const struct trace_placement *trace_placement_of(const struct trace *trace,
                                                               uint32_t op)
{
    return &trace->placements.items[trace->ops.items[op].placement];
}

static inline const struct trace_stream *trace_stream_of(const struct trace *trace, uint32_t op)
{
    return &trace->streams.items[trace_placement_of(trace, op)->stream];
}

static inline const struct trace_process *trace_process_of(const struct trace *trace, uint32_t op)
{
    return &trace->processes.items[trace_stream_of(trace, op)->process];
}

static inline const struct trace_call_info *trace_call_info_of(const struct trace *trace,
                                                               uint32_t call)
{
    return &trace->call_infos.items[trace->calls.items[call].info];
}

static inline uint32_t trace_process_of_call(const struct trace *trace, uint32_t call)
{
    return trace->threads.items[trace_call_info_of(trace, call)->thread].process;
}

/* What an operation names, or NULL if that is not known. */
static inline const struct trace_touch_set *trace_touches_of(const struct trace *trace, uint32_t op)
{
    const struct trace_placement *placement = trace_placement_of(trace, op);
    uint32_t call = trace->ops.items[op].call;
    uint32_t set = placement->in_graph || call == NONE ? placement->touch_set
                                                       : trace->calls.items[call].touch_set;
    return set == NONE ? NULL : &trace->touch_sets.items[set];
}

/* Returns NULL unless the process was given that variable. */
static inline const char *trace_setting_of(const struct trace *trace, uint32_t process,
                                           const char *name)
{
    const char *value = NULL;
    array_each (setting, &trace->settings)
        if (setting->process == process && strcmp(setting->name, name) == 0)
            value = setting->value;
    return value;
}

/* Returns the last of that kind, or NULL. */
static inline const struct trace_problem *trace_problem_of(const struct trace *trace,
                                                           enum health_kind kind)
{
    const struct trace_problem *last = NULL;
    array_each (problem, &trace->problems)
        if (strcmp(problem->kind, problem_kind_of(kind)->name) == 0)
            last = problem;
    return last;
}

/* Where an operation was launched or, in a graph, captured. Either may be NONE. */
struct trace_place {
    uint32_t site, frame;
};

static inline struct trace_place trace_place_of_call(const struct trace *trace, uint32_t call)
{
    const struct trace_call_info *info = call == NONE ? NULL : trace_call_info_of(trace, call);
    return (struct trace_place){info ? info->site : NONE, info ? info->frame : NONE};
}

static inline struct trace_place trace_place_of(const struct trace *trace, uint32_t op)
{
    const struct trace_placement *placement = trace_placement_of(trace, op);
    uint32_t call = trace->ops.items[op].call;
    if (placement->site != NONE)
        return (struct trace_place){placement->site, placement->frame};
    return trace_place_of_call(trace, call);
}

static inline bool trace_is_whole_graph(const struct trace *trace, uint32_t op)
{
    const struct trace_op_config *op_config = trace_op_config_of(trace, op);
    return op_config->kind == OP_KERNEL && !op_config->threads &&
           trace_placement_of(trace, op)->in_graph;
}
