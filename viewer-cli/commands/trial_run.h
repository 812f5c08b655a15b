/* Records the least possible CUDA program, in a child process and a temporary trace. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct trial_run {
    bool has_driver, has_gpu;
    int driver_version, gpus;
    int64_t cupti_version;                   /* 0 unless its work was recorded */
    bool has_nvml, has_clocks, has_activity; /* the last two in a reading */
    bool has_stalls;
    struct error why_no_stalls; /* may be empty */
    struct error said;          /* by the driver or the agent, of what failed */
};

/* With no `agent`, only tries the driver. */
void trial_run(struct trial_run *trial, const char *agent);
