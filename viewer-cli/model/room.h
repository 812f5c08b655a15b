/* How many blocks of a kernel fit beside those that are already on a GPU. */
#pragma once

#include "base/occupancy.h"
#include "schema/trace.h"

/* How the wait for a resource grows with the demand on it. */
enum knee {
    KNEE_SHARP, /* hardly at all, until it is nearly full */
    KNEE_SOFT,
    KNEE_COUNT,
};

/* What a launch asks of its device. */
struct footprint {
    struct occupancy occupancy;
    int64_t blocks;
    int64_t wave_blocks; /* how many the empty device holds; 0 if that is not known */
    double block_load;   /* the share of all SMs that one block of a typical kernel keeps busy */
    int32_t shared_config_bytes; /* what it sets an empty SM to; 0 if not known */
    int32_t sms;                 /* that it may use */
    bool is_cooperative;         /* its blocks start all at once, or not at all */
    /* From its stalls, or else from the size of its buffers; both 0 where neither says. */
    double block_bandwidth; /* the share of the memory's bandwidth that one block asks for */
    double memory_share;    /* of its time, spent waiting for memory */
    double sampled_load;    /* what one block asks of all SMs, by its stalls; 0 without them */
    enum knee sms_knee, memory_knee;
    bool is_guess; /* it has stalls, but they do not show how full its busiest unit is */
};

struct block_needs block_needs_of(const struct trace_op_config *op_config);
struct footprint footprint_of(const struct trace_device *device,
                              const struct trace_op_config *op_config);

/* The same launch, if one of its limits were gone. */
struct footprint footprint_without(struct footprint footprint, enum limiter limiter);

/* The shared memory that the driver is likely to give an SM for this launch alone: what a full SM
 * of its blocks takes, rounded up. For traces that do not say. */
int32_t footprint_likely_config(const struct trace_device *device,
                                const struct footprint *footprint);

int64_t footprint_waves(const struct footprint *footprint);

/* Whether its grid leaves no room worth having. */
bool footprint_fills_gpu(const struct footprint *footprint);

/* The blocks that run at once while it is alone, and those of its last wave. */
int64_t footprint_first_wave(const struct footprint *footprint);
int64_t footprint_last_wave(const struct footprint *footprint);

struct resident {
    const struct footprint *footprint;
    int64_t blocks;
};

struct room {
    int64_t blocks;              /* never more than the newcomer has */
    int64_t blocks_reconfigured; /* the same, were every SM set to all its shared memory */
    enum limiter limiter;        /* what most SMs lack, when nothing fits */
    unsigned lacking;            /* a bit for that limiter, and for each that as many SMs lack */
};

/* Whether a user could make room for `newcomer` by slimming `blocker`: that has a single wave, all
 * that is lacking is threads and registers or else shared memory, and half as much would do. */
bool room_can_be_made(const struct trace_device *device, const struct footprint *newcomer,
                      const struct footprint *blocker, unsigned lacking);

/* Residents come oldest first. A trace does not say where blocks ran, so they are taken to be
 * dealt over the SMs in turn, as the hardware does on an empty device. */
struct room room_for(const struct trace_device *device, const struct footprint *newcomer,
                     const struct resident *residents, size_t count);
