/* Runs the gates forward, host threads included, under a scenario's changes. */
#pragma once

#include "viewer-cli/model/order/scenario.h"
#include "viewer-cli/model/replay/schedule.h"

void replay_run(struct schedule *schedule, const struct model *model,
                const struct scenario *scenario);

/* All the times of a replay. */
struct course {
    const struct scenario *scenario;
    struct schedule schedule;
    struct dag dag;                    /* with its `done_ns` */
    int64_t *entered_ns, *returned_ns; /* by call */
};

void replay_course(struct course *course, const struct model *model,
                   const struct scenario *scenario);
void course_free(struct course *course);
