/* What a scenario does to the kernels themselves: their lengths, footprints and priorities. */
#pragma once

#include "viewer-cli/model/replay/state.h"

struct kernel_changes {
    struct footprint *footprints; /* by op config */
    struct footprint
        *split; /* by op config: with many small blocks; no blocks if it is not split */
};

struct changed_kernel {
    const struct footprint *footprint;
    double wave_ns;
    int32_t priority;
};

/* Also fills in the replay's `cut_ns`. */
struct kernel_changes kernel_changes_find(struct replay *replay);
void kernel_changes_free(struct kernel_changes *changes);

struct changed_kernel kernel_changes_apply(const struct kernel_changes *changes,
                                           const struct replay *replay, uint32_t op);
