/* Finds out whether a GPU's sampler is free. CUPTI takes it only at the next launch, and if it is
 * busy by then, the process gets no more records of any kind. */
#pragma once

#include "agent/libraries.h"

#include <sys/types.h>

/* Keeps other agents from that GPU until the launch. */
struct sampler_claim {
    int socket;
    ino_t inode; /* 0 if nothing is held */
};

/* Returns CUPTI_ERROR_HARDWARE_BUSY if it is taken. On any failure, nothing is held. */
CUptiResult sampler_claim_take(struct sampler_claim *claim, CUcontext context, uint32_t device);

void sampler_claim_drop(struct sampler_claim *claim);
