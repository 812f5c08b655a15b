/* Runs the gates forward, host threads included, under a scenario's changes. */
#pragma once

#include "viewer-cli/model/order/scenario.h"
#include "viewer-cli/model/replay/schedule.h"

void replay_run(struct schedule *schedule, const struct model *model,
                const struct scenario *scenario);

/* All the times of a replay. */
struct replay_times {
    const struct scenario *scenario;
    struct schedule schedule;
    struct dag dag;                    /* with its `done_ns` */
    int64_t *entered_ns, *returned_ns; /* by call */
};

void replay_with_times(struct replay_times *replay_times, const struct model *model,
                       const struct scenario *scenario);
void replay_times_free(struct replay_times *replay_times);
