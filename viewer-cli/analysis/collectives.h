/* The time in collectives' kernels. They spin until every rank has come, so their time is not
 * useful work. */
#pragma once

#include "viewer-cli/model/model.h"

struct communication {
    int64_t kernels;
    int64_t total_ns;  /* the union of them, added up over the processes */
    int64_t hidden_ns; /* of that, beside other kernels of the same process */
};

struct communication collectives_measure(const struct model *model, const bool *scope);
