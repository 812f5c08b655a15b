/* One replay of all the ranks. A collective ends when its last member has come and its transfer is
 * done. */
#pragma once

#include "viewer-cli/job/peers.h"

struct job_changes {
    enum variant variant;
    const struct peers *peers;
    const bool *keeps_up; /* by rank: it does as its peers do. NULL for none */
    bool only_delays;     /* then only where it was well behind them */
};

/* From the first start of an operation on any rank to the last end. */
int64_t job_recorded_span(const struct job *job);
int64_t job_replay(const struct job *job, struct job_changes changes);
