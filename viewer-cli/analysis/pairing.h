/* How two kernels fared in a trace while they ran side by side. */
#pragma once

#include "viewer-cli/model/model.h"

struct pairing {
    int64_t overlap_ns; /* with both running */
    /* The rest covers the episodes in which they overlapped for a good part of the time, and whose
     * launches were also seen alone. */
    int64_t episodes, episodes_never_alone;
    int64_t together_ns, in_turn_ns;
    double slowdowns[2]; /* while the other ran; 0 if that cannot be told */
    bool paid;
};

/* The kernels are those that have the names of these two shapes, on the first one's device. */
struct pairing pairing_measure(const struct model *model, const bool *selected,
                               const uint32_t shapes[2]);
