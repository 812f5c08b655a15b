/* What each call, and the time outside CUDA before it, was spent on. */
#pragma once

#include "viewer-cli/model/model.h"

/* A wait that is named here is only a candidate until recorded.c has held it against the times. */
void holds_classify(struct model *model);
