/* CUPTI's callbacks: what the host threads asked of the driver. */
#pragma once

#include "base/error.h"

/* Fails if another tool has CUPTI's one subscription. Enables nothing yet. */
bool calls_subscribe(struct error *error);

bool calls_start(struct error *error);

/* Gives the subscription up, if we have it. */
void calls_stop(void);
