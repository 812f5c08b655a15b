/* How two kernels fared in a trace while they ran side by side. */
#pragma once

#include "viewer-cli/analysis/measure/segment.h"

struct pairing {
    int64_t overlap_ns; /* with both running */
    /* The rest covers the episodes in which they overlapped for a good part of the time, and whose
     * launches were also seen alone. */
    int64_t episodes, episodes_never_alone;
    int64_t together_ns, in_turn_ns;
    double slowdowns[2]; /* while the other ran; 0 if that cannot be told */
    bool paid;
};

/* A stretch in which one of the two kernels, or both, ran without a break. */
struct episode {
    int64_t start_ns, now_ns;
    int64_t until_ns[2], running_ns[2];
    int64_t alone_ns[2]; /* what its launches take on their own */
    int64_t overlap_ns;
    bool has_unknown;
};

/* The kernels are those that have the names of these two op configs, on the first one's device. All
 * else starts zeroed. */
struct pairing_survey {
    uint32_t op_configs[2];
    struct pairing pairing;
    struct episode episode;
    int64_t beside_ns, done_ns[2]; /* the time side by side, and the work that each did in it */
};

/* The context is a survey. */
void pairing_add(void *context, const struct segment *segment);
struct pairing pairing_finish(struct pairing_survey *survey);
