/* Puts the recorded times on the DAG, and holds each ordering and each wait against them. */
#pragma once

#include "viewer-cli/model/model.h"

/* Finds when each node was done, and which calls really waited. */
void recorded_times_settle(struct model *model);
