/* Finds the time that is lost inside kernels, and adds it to the model's delays. */
#pragma once

#include "viewer-cli/model/model.h"

/* The delays of launches.h must be there already. */
void flaws_find(struct model *model);
