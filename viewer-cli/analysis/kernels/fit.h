/* How one launch fits on a GPU, and the least change that would fit more of it. */
#pragma once

#include "base/error.h"
#include "base/occupancy.h"

struct launch {
    struct arch arch;
    int64_t sms;     /* 0 if not known */
    int64_t grid[3]; /* zeros if not known */
    int64_t block[3];
    int64_t registers, shared_bytes, carveout_bytes; /* as in struct block_needs */
};

enum knob {
    KNOB_REGISTERS,
    KNOB_SHARED_MEMORY,
    KNOB_BLOCK_SIZE,
    KNOB_COUNT,
};

struct fit_step {
    bool helps; /* on its own */
    int64_t value;
    struct occupancy occupancy;
};

struct fit {
    struct occupancy occupancy;
    int64_t blocks, wave_blocks; /* 0 without a grid, and without a count of SMs */
    struct fit_step steps[KNOB_COUNT];
    /* The most that costs no occupancy. */
    int64_t free_registers, free_shared_bytes;
};

/* Fails, naming the limit, if CUDA would refuse the launch. */
bool fit_analyse(struct fit *fit, const struct launch *launch, struct error *error);
