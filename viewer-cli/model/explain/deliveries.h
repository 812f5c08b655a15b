/* Finds the waits for a producer that works ahead, as a loader's workers do. It keeps its pace
 * however quick its consumer gets, so time saved elsewhere only makes the next wait longer. */
#pragma once

#include "viewer-cli/model/model.h"

void deliveries_find(struct model *model);
