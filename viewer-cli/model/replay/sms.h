/* The block scheduler in a replay. Only the first kernel in the queue places blocks, as many as
 * fit. It leaves the queue when its last wave is placed. Blocks are not followed one by one: a
 * kernel works through them at the rate that its room gives, so a grid of any size costs a few
 * events. */
#pragma once

#include "viewer-cli/model/replay/state.h"

void replay_sms_create(struct replay *replay);
void replay_sms_free(struct replay *replay);
void replay_sms_submit(struct replay *replay, uint32_t op);
void replay_sms_due(struct replay *replay, uint32_t pool);
