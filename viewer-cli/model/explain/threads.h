/* The order of each thread's calls, and where one thread hands work to another. */
#pragma once

#include "viewer-cli/model/model.h"

void threads_chain(struct model *model);
