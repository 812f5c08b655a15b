/* Splits a device's span into parts that add up to it. Where several things run at once, the time
 * goes to the kernel that began first, or else to a collective, or else to the copies. */
#pragma once

#include "base/kernel_kinds.h"
#include "viewer-cli/analysis/measure/load.h"
#include "viewer-cli/model/diagnosis.h"

/* Of the launches of one op config. */
struct kernel_load {
    int64_t ns; /* its part of the span */
    int64_t count, summed_ns;
};

/* Takes operations in order of start. */
struct kernel_meter {
    struct kernel_load *loads; /* by op config; several meters can add to one array */
    int64_t until_ns;
    int sign;
};

void kernel_meter_add(struct kernel_meter *meter, const struct model *model, uint32_t op);

/* These go on from enum kernel_kind. */
enum {
    TIME_COLLECTIVE = KIND_COUNT,
    TIME_COPY, /* and fills */
    TIME_IDLE,
    TIME_KIND_COUNT,
};

/* Of all the launches with one name. */
struct kernel_time {
    uint32_t op_config; /* with the most time */
    enum kernel_kind kind;
    int64_t ns;
    struct rates rates;
    bool is_near_limit;
    enum stall_reason reason; /* by its stalls; STALL_OTHER without them */
};

struct time_split {
    int64_t kind_ns[TIME_KIND_COUNT];
    struct rates rates[KIND_COUNT];
    struct rates products;             /* the kinds that multiply, together */
    int64_t near_limit_ns;             /* in kernels that are near one */
    ARRAY(struct kernel_time) kernels; /* longest first; without the collectives */
};

/* `loads` is what a meter found for the same operations as `load`. The model is one for replays. */
struct time_split time_split_of(const struct model *model, const struct load *load,
                                const struct kernel_load *loads);

/* "matmul" or "idle", as in JSON. */
const char *time_kind_name(unsigned kind);

/* How much of the tensor cores' peak a run used: what is known as MFU, but of the arithmetic that
 * was really done, recomputation included. */
struct tensor_use {
    double tflops;      /* over the span; 0 if no FLOPs are known */
    double peak_tflops; /* for that type; 0 if not known */
    enum number_type type;
    bool is_partial; /* the FLOPs of some products are not known */
};

struct tensor_use tensor_use_of(const struct time_split *split, const struct trace_device *device,
                                int64_t span_ns);

/* In all kernels but the collectives. */
int64_t time_split_computing_ns(const struct time_split *split);
