/* Copies and fills in a replay. Those that need an engine take turns on their direction's; all else
 * just takes its time. */
#pragma once

#include "viewer-cli/model/replay/state.h"

void replay_engines_create(struct replay *replay);
void replay_engines_free(struct replay *replay);
void replay_engines_submit(struct replay *replay, uint32_t op);
void replay_engines_copy_ends(struct replay *replay, uint32_t op);
