/* What the model works out about a trace: for each call what held it, and for each operation the
 * gate that opened last. Operations and calls are named by their index in the trace. */
#pragma once

#include "base/number.h"
#include "schema/trace.h"
#include "viewer-cli/model/api.h"
#include "viewer-cli/model/cause.h"
#include "viewer-cli/model/contention.h"
#include "viewer-cli/model/dag.h"
#include "viewer-cli/model/data.h"
#include "viewer-cli/model/flaw.h"
#include "viewer-cli/model/kernel_facts.h"

/* An operation starts at most this long after its last gate. That holds for 99.7% of the operations
 * in tests/recordings (H100, H200), and 98.9% of those in the public traces (V100 to B200). */
#define TOLERANCE_NS (15 * MICROSECOND_NS)
/* Kernels that become ready together start up to this far apart; 2.6 us was seen on an H200. */
#define RELEASE_NS (3 * MICROSECOND_NS)
/* Gates closer than this are tied, and times out of order by less than this are not. It is the
 * resolution of the coarsest format that is imported, PyTorch's before 2024. */
#define TIE_NS MICROSECOND_NS
/* How far the GPU's clock may be off from the host's. The most seen in those traces is 1 us; the
 * rest is margin. */
#define SKEW_NS (10 * MICROSECOND_NS)
/* A waiting call that returned later than this after its work was waiting for something else.
 * All but one of 552 synchronizations in tests/recordings returned sooner. */
#define WAKE_UP_NS (100 * MICROSECOND_NS)
/* Launches on a cold processor take up to this long, with nothing wrong. 99.97% of those in
 * tests/recordings do, and 99.8% in the public traces. */
#define SLOW_LAUNCH_NS (200 * MICROSECOND_NS)
/* From here on, the time between two calls is host work rather than part of launching. This is the
 * definition of host-busy, and no measurement. */
#define HOST_WORK_NS MILLISECOND_NS
/* Before every time in a trace, and safe to subtract from one. */
#define NEVER_NS (-(INT64_C(1) << 60))

/* What a call waits for before it returns. */
enum awaits {
    AWAITS_NOTHING,
    AWAITS_CONTEXT, /* all work issued so far */
    AWAITS_STREAM,
    AWAITS_EVENT,
    AWAITS_OWN_OP,
    AWAITS_BLOCKER, /* the end of that one operation */
};

struct call_facts {
    int64_t released_ns;     /* when what it awaits had ended */
    uint32_t previous, next; /* on its thread */
    uint32_t handed_over_by; /* another thread's call, which this one follows */
    uint32_t first_op;       /* of those that it issued */
    uint32_t next_op;        /* the first that it or a later call of its thread issued */
    uint32_t blocker;        /* the operation whose end released it */
    uint8_t cause;           /* of the time inside it; CAUSE_NONE for ordinary launching */
    uint8_t outside_cause;   /* of the time outside CUDA before it; likewise */
    uint8_t awaits;
    uint8_t data;        /* that the ordering which it asks for carries */
    bool loads_code : 1; /* a function was loaded in it, or just before it */
    bool is_captured : 1;
    bool ends_download : 1;    /* it waits for the stream of the pageable download just before it */
    bool has_sleep : 1;        /* see struct sleep; `outside_cause` is then that of the rest */
    bool is_first_launch : 1;  /* of its kernel, in the trace */
    bool is_inferred : 1;      /* its cause is */
    bool follows_pause : 1;    /* recording was paused between the call before and this one */
    bool is_contradicted : 1;  /* the times show that the ordering that it asks for did not hold */
    bool follows_delivery : 1; /* before it, its thread waited for a producer that works ahead, */
    bool is_paced : 1;         /* which had been at work ever since the delivery before */
};

struct op_facts {
    int64_t issued_ns;    /* when the host gate opened */
    int64_t gpu_ready_ns; /* when the last of the ordering gates did */
    int64_t waited_ns;    /* how much sooner it could have started without its cause */
    uint32_t next_in_stream, next_of_call;
    uint32_t blocker; /* an operation, or NONE */
    uint32_t held_by; /* the call that held its thread or stream, or NONE */
    uint8_t cause;
    uint8_t limiter, lacking; /* for CAUSE_GPU_FULL: see struct room */
    uint8_t data;             /* that its fence, or a dependency without a call, carries */
    uint8_t opacity;          /* why it may use memory that it does not name */
    bool is_inferred : 1;
    bool is_evidence : 1;      /* the wait is real enough to base a finding on */
    bool follows_host : 1;     /* its start followed the host gate, */
    bool follows_ordering : 1; /* or an ordering gate; neither, if it followed a hardware gate */
    bool held_outside : 1;     /* the time before `held_by` held it, not that call itself */
    bool ends_idle : 1;        /* the device was idle until it started */
    bool waits_for_channel_end : 1;
    bool ignores_fence : 1;
    bool ignores_load : 1;
    bool may_deadlock : 1; /* its code was loaded behind a kernel that may have been waiting for it
                            */
};

/* A further cause that made an operation late, beside the one that it is blamed on. */
struct side_cause {
    int64_t waited_ns;
    uint32_t op, held_by;
    uint8_t cause;
    bool held_outside;
};

/* An ordering between two operations that no call spells out: an edge of their CUDA graph, or one
 * that timing shows where the trace lacks the evidence. */
struct dependency {
    uint32_t before; /* NONE if only the wait is known: it then explains a start that nothing else
                        does */
    uint32_t call;   /* that asked for it, or NONE */
    uint8_t cause;
    bool is_inferred;
};

/* The part of an operation's own duration that has a cause. */
struct kernel_delay {
    int64_t ns;
    int64_t more_ns, less_ns; /* that its fix would gain at best, and at worst */
    uint32_t op;
    uint32_t other; /* the kernel that it ran beside, waited for or serves; or NONE */
    uint8_t cause;
    uint8_t flaw;
    bool is_inferred;
    bool needs_second_wave;
};

/* A part of the time outside CUDA before a call, in which its thread slept until the GPU was done
 * or until there was work. */
struct sleep {
    int64_t start_ns, end_ns;
    uint32_t sample; /* the longest of it */
    uint32_t
        blocker; /* the operation that it waited for, or the last before the next work; or NONE */
    enum cause cause; /* CAUSE_HOST_SYNC or CAUSE_NO_WORK */
};

typedef ARRAY(struct trace_overhead) pause_list; /* by process and then by start */

struct stream_facts {
    uint32_t first_op;
    uint32_t op_count;
    bool hides_data;   /* its operations may share more than their conflicts show */
    bool shows_chains; /* it hides none, and each of its operations names a buffer */
};

enum {
    MAX_CONNECTIONS = 32, /* CUDA's own limit */
    LOOK_BACK_OPS = 64,   /* bounds the cost of a search among nearby operations */
};

struct context_facts {
    uint32_t connections; /* channels for kernels */
    uint32_t kernel_streams;
    bool channels_bind; /* an operation was seen to wait for one */
    uint32_t primary;   /* itself, or for a green context the one that it was split from */
    uint32_t sm_pool;   /* see resources.h */
    struct trace_device pool_limits; /* its device, with only the SMs of that pool */
};

struct device_facts {
    int64_t first_start_ns;
    int64_t dispatch_ns; /* the usual gap between kernels queued in one stream */
    int64_t handoff_ns;  /* the same across streams or engines */
    int64_t launch_ns;   /* from the end of a launch call to its operation's start */
    bool dispatch_is_assumed;
    uint32_t engines[COPY_DIRECTION_COUNT]; /* as many as were seen to work at once */
    double pinned_bytes_per_ns[COPY_DIRECTION_COUNT];
    bool pinned_speed_is_assumed[COPY_DIRECTION_COUNT];
    struct peaks peaks;   /* only in a model for replays */
    bool limits_are_bent; /* MPS, MIG, green contexts or managed memory */
};

struct model {
    const struct trace *trace;
    /* One for each item of the trace's array of that name. */
    struct call_facts *calls;
    struct op_facts *ops;
    struct stream_facts *streams;
    struct context_facts *contexts;
    struct device_facts *devices;
    enum role *roles;             /* by call info */
    uint32_t *line_calls;         /* likewise; see model_line_calls */
    struct footprint *footprints; /* by op config; kernels only */
    struct slowdown *slowdowns;   /* likewise */
    struct kernel_facts *kernels; /* by op config; only in a model for replays */
    bool *is_collective; /* by op config. These spin until every rank has come, which is no useful
                            work */

    int64_t
        *callback_ns; /* by call: how long the host function that it queued ran. NULL for none */
    uint32_t *queue_heads;      /* by call: the operation that must have left its queue, or NONE */
    uint32_t *first_dependency; /* by operation; its dependencies run up to the next one's first.
                                   NULL for none */
    ARRAY(struct dependency) dependencies;
    ARRAY(struct conflict) conflicts; /* those of one later operation are adjacent */
    uint32_t *first_conflict; /* by operation, or NONE. NULL if the trace names no buffers */
    struct map carried;       /* see carried_key -> the conflict that explains a wait's data */
    uint32_t *channels;       /* by placement: as recorded, or as the driver deals them; or NONE */
    uint32_t channel_count;
    pause_list pauses;              /* in recording */
    ARRAY(int64_t) burst_starts_ns; /* the ends of those pauses that are rests, in order */
    pause_list no_work;             /* the times in which a whole process had none */
    uint32_t *samples;              /* those of each thread together, in order */
    uint32_t *first_sample; /* by thread, in `samples`; its own run up to the next one's first */
    uint32_t *main_threads; /* by process; or NONE */
    struct frame_facts *frames; /* by frame; see origins.h */
    ARRAY(struct sleep) sleeps;
    struct map sleep_of; /* call -> index in sleeps */
    ARRAY(struct side_cause) side_causes;
    ARRAY(struct kernel_delay) kernel_delays;
    struct diagnosis *diagnoses;  /* by op config, of the slow kernels; NULL without stalls */
    cause_set flaw_ceilings;      /* the causes whose delays here are only upper bounds */
    struct contention contention; /* as is likely */
    struct dag dag;               /* as recorded */
    int64_t call_cost_ns;         /* of an ordinary launch */
    bool uses_managed_memory;
};

void model_free(struct model *model);

/* An ordering belongs to the call that asked for it, or if that is NONE to the operation. */
static inline uint64_t carried_key(uint32_t op, uint32_t call)
{
    return call == NONE ? pair_key(0, op) : pair_key(1, call);
}

/* What that ordering carries. */
static inline enum data model_data_of(const struct model *model, uint32_t op, uint32_t call)
{
    return call == NONE ? model->ops[op].data : model->calls[call].data;
}

static inline bool model_is_opaque(const struct model *model, uint32_t op)
{
    return model->ops[op].opacity != OPACITY_NONE;
}

/* The first reason stays. */
static inline void model_add_opacity(struct model *model, uint32_t op, enum opacity opacity)
{
    if (!model_is_opaque(model, op))
        model->ops[op].opacity = (uint8_t)opacity;
}

/* The conflict after `previous`, or the first for NULL, in which `op` is the later operation. */
static inline const struct conflict *model_next_conflict(const struct model *model, uint32_t op,
                                                         const struct conflict *previous)
{
    if (!model->first_conflict || model->first_conflict[op] == NONE)
        return NULL;
    size_t at =
        previous ? (size_t)(previous - model->conflicts.items) + 1 : model->first_conflict[op];
    return at < model->conflicts.count && model->conflicts.items[at].after == op
               ? &model->conflicts.items[at]
               : NULL;
}

static inline enum role model_role(const struct model *model, uint32_t call)
{
    return model->calls[call].is_captured ? ROLE_GRAPH_EDIT
                                          : model->roles[model->trace->calls.items[call].info];
}

/* How often the run made that call from that stack, as far as the trace shows. */
static inline int64_t model_line_calls(const struct model *model, uint32_t call)
{
    int64_t seen = model->line_calls[model->trace->calls.items[call].info];
    return max64(max64(seen, trace_weigh(model->trace, model->calls[call].next_op, seen)),
                 trace_call_info_of(model->trace, call)->count);
}

/* An operation that waited for a load starts behind all the others that the load let go. */
static inline int64_t model_load_tolerance_ns(const struct model *model, uint32_t op,
                                              int64_t loaded_ns)
{
    int64_t ahead = (int64_t)op - trace_first_op_from(model->trace, loaded_ns);
    return TOLERANCE_NS + clamp64(ahead, 0, MAX_CONNECTIONS) * RELEASE_NS;
}

static inline bool model_is_query(const struct model *model, uint32_t call)
{
    enum role role = model_role(model, call);
    return role == ROLE_QUERY_EVENT || role == ROLE_QUERY_STREAM;
}

static inline int64_t model_callback_ns(const struct model *model, uint32_t call)
{
    return model->callback_ns ? model->callback_ns[call] : 0;
}

/* A copy's share of the time that it would take to pin its memory. That is 0 if the memory is
 * pinned already, or if its line copies so often that the cost is repaid many times. */
int64_t model_pinning_ns(const struct model *model, uint32_t op);

/* For how much of that time one process was in such a pause. */
int64_t pauses_within(const pause_list *list, uint32_t process, int64_t from_ns, int64_t to_ns);
void pauses_sort(pause_list *list);

/* Whether a burst began after the one time, and by the other. What lies between two bursts is no
 * part of any span. */
static inline bool model_rests_between(const struct model *model, int64_t after_ns, int64_t by_ns)
{
    const int64_t *starts_ns = model->burst_starts_ns.items;
    size_t next = FIRST_NOT(i, model->burst_starts_ns.count, starts_ns[i] <= after_ns);
    return next < model->burst_starts_ns.count && starts_ns[next] <= by_ns;
}

/* Returns NULL if its thread had no such sleep before the call. */
static inline const struct sleep *model_sleep_before(const struct model *model, uint32_t call)
{
    return model->calls[call].has_sleep ? &model->sleeps.items[map_get(&model->sleep_of, call)]
                                        : NULL;
}

/* Whether the operation's wait is only that recording was paused, or that there was no work. */
static inline bool model_follows_pause(const struct model *model, uint32_t op)
{
    const struct op_facts *facts = &model->ops[op];
    return facts->held_outside &&
           (facts->cause == CAUSE_NO_WORK || model->calls[facts->held_by].follows_pause);
}

/* Whether it is a kernel that does work of its own, as a collective's does not. */
static inline bool model_computes(const struct model *model, uint32_t op)
{
    return trace_op_config_of(model->trace, op)->kind == OP_KERNEL &&
           !model->is_collective[model->trace->ops.items[op].op_config];
}

static inline uint32_t model_device_of(const struct model *model, uint32_t op)
{
    return trace_stream_of(model->trace, op)->device;
}

static inline const struct footprint *model_footprint(const struct model *model, uint32_t op)
{
    return &model->footprints[model->trace->ops.items[op].op_config];
}

/* A launch can ask for another priority than its stream's. Lower runs first. */
static inline int32_t model_priority(const struct model *model, uint32_t op)
{
    const struct trace *trace = model->trace;
    uint32_t call = trace->ops.items[op].call;
    return call != NONE && trace_call_info_of(trace, call)->has_priority
               ? trace_call_info_of(trace, call)->priority
               : trace_stream_of(trace, op)->priority;
}

/* Whether two operations are of one kind and stream, and so follow each other most quickly. */
static inline bool model_is_dispatch(const struct model *model, uint32_t earlier_op,
                                     uint32_t later_op)
{
    const struct trace *trace = model->trace;
    return trace_placement_of(trace, earlier_op)->stream ==
               trace_placement_of(trace, later_op)->stream &&
           trace_op_config_of(trace, earlier_op)->kind == trace_op_config_of(trace, later_op)->kind;
}

/* The call that this one follows: on its own thread, unless another handed work over. */
static inline uint32_t model_call_before(const struct model *model, uint32_t call)
{
    const struct call_facts *facts = &model->calls[call];
    return facts->handed_over_by != NONE ? facts->handed_over_by : facts->previous;
}

static inline int64_t model_time_outside(const struct model *model, uint32_t call)
{
    uint32_t before = model_call_before(model, call);
    const struct trace_call *calls = model->trace->calls.items;
    return before == NONE ? 0 : max64(0, calls[call].start_ns - calls[before].end_ns);
}

/* Whether the call issues its operations only after it has waited. */
static inline bool awaits_before_issuing(enum awaits awaits)
{
    return awaits != AWAITS_NOTHING && awaits != AWAITS_OWN_OP;
}

/* Of a call that takes an event, a semaphore or the address of a value. */
static inline uint64_t trace_event_key(const struct trace *trace, uint32_t call)
{
    return pair_key(trace_process_of_call(trace, call),
                    (uint32_t)trace->calls.items[call].argument);
}

static inline bool op_config_is_pageable(const struct trace_op_config *op_config)
{
    return op_config->kind == OP_COPY &&
           (op_config->source == MEMORY_PAGEABLE || op_config->destination == MEMORY_PAGEABLE);
}
