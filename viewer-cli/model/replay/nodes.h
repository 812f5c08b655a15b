/* The way of each node through its gates in a replay. */
#pragma once

#include "viewer-cli/model/replay/state.h"

/* Opens the node's host gate at that time. */
void replay_issue(struct replay *replay, uint32_t node, int64_t at_ns);

/* Takes an issued node on, until it is ready or has to wait for another. */
void replay_pass_gates(struct replay *replay, uint32_t index);
