/* A kernel that ran beside others had less than its usual room and speed for part of its time. A
 * replay applies those effects anew, so they are taken out of the recorded duration first. */
#pragma once

#include "viewer-cli/model/model.h"

/* The averages over one kernel's run. */
struct sharing {
    float with_room_ns;     /* its duration, had it lacked only speed and not room */
    float shared;           /* the share of its time beside others */
    float kernels;          /* running, itself included */
    float pressure;         /* see contention_pressure */
    uint32_t beside;        /* the first kernel that it shared the GPU with, or NONE */
    bool lacked_room;       /* it has one wave, and for much of its time not all of that fit */
    bool needed_more_waves; /* it fits an empty GPU at once, and did not fit this one */
};

/* Each returns a new array by operation. The durations need the model's slowdowns. */
int64_t *time_alone_estimate(const struct model *model, enum outlook outlook);
struct sharing *time_alone_survey(const struct model *model);
