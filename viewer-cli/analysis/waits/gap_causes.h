/* What one gap went to, and where in the program. That need not be why the operation that ended it
 * waited: the host can be late by 100 ms, and the launch then be held for 5 ms by something else.
 */
#pragma once

#include "viewer-cli/analysis/waits/evidence.h"
#include "viewer-cli/analysis/waits/parts.h"

struct gap_cause {
    enum cause cause;
    int64_t idle_ns;
    struct parts parts;
    struct wait_place place; /* of its longest piece; without a site unless a thread was held */
    int64_t longest_ns;
};

struct gap_causes {
    struct idle_stretch stretch;
    ARRAY(struct gap_cause) all; /* longest first; none where there is no gap */
};

struct gap_causes gap_causes_of(const struct advisor *advisor, const struct model *model,
                                const struct idle_stretch *stretch);

/* Of the gap that `op` ends, among the selected operations of its device. */
struct gap_causes gap_causes_before(const struct advisor *advisor, const struct model *model,
                                    const bool *selected, uint32_t op);

void gap_causes_free(struct gap_causes *gap);
