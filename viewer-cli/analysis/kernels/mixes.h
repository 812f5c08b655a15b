/* The ways in which blocks of two kernels can share each SM. */
#pragma once

#include "base/array.h"
#include "viewer-cli/model/room.h"

struct mix {
    int64_t blocks[2];            /* on each SM */
    int64_t taken[LIMITER_COUNT]; /* by all of them */
    int64_t carveout_percent; /* that both must ask for; 0 if their own configurations will do */
};

struct mixes {
    ARRAY(struct mix) fullest; /* those with no room for another block of either */
    enum limiter lacking;      /* if there are none: what one block of each would overdraw */
    struct mix chosen;         /* zeroed without a ratio */
    bool is_exact;
};

/* Both op configs are kernels on `device`. `ratio` is two positive numbers, or two zeros for none.
 */
void mixes_analyse(struct mixes *mixes, const struct trace_device *device,
                   const struct trace_op_config *const op_configs[2], const int64_t ratio[2]);
void mixes_free(struct mixes *mixes);
