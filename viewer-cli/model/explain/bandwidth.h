/* Guesses what bounds each op config, from the size of its buffers over its duration. */
#pragma once

#include "viewer-cli/model/model.h"

void bandwidth_guess(struct model *model);
