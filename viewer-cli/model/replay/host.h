/* The host threads in a replay: each makes its recorded calls, with the recorded times between
 * them. */
#pragma once

#include "viewer-cli/model/replay/state.h"

void replay_host_create(struct replay *replay);
void replay_host_free(struct replay *replay);
void replay_host_run(struct replay *replay, uint32_t thread);
/* Lets one stuck thread go on, for a trace that contradicts itself. Returns false if none is. */
bool replay_host_force(struct replay *replay);
