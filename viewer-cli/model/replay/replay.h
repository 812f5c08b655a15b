/* Runs the gates forward, host threads included, under a scenario's changes. */
#pragma once

#include "viewer-cli/model/order/scenario.h"
#include "viewer-cli/model/replay/schedule.h"

void replay_run(struct schedule *schedule, const struct model *model,
                const struct scenario *scenario);
