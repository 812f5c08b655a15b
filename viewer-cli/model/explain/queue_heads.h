/* A stream's queue holds about a thousand launches, so no fix lets a thread run further ahead. */
#pragma once

#include "viewer-cli/model/model.h"

/* Fills in the model's `queue_heads`. */
void queue_heads_find(struct model *model);
