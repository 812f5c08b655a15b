/* The time in collectives' kernels. They spin until every rank has come, so their time is not
 * useful work. */
#pragma once

#include "viewer-cli/model/model.h"

struct communication {
    int64_t kernels;
    int64_t total_ns;  /* the union of them, added up over the processes */
    int64_t hidden_ns; /* of that, beside other kernels of the same process */
};

/* Takes operations in order of start. */
struct communication_meter {
    struct communication communication;
    struct communication_sweep *sweeps; /* by process */
    size_t processes;
};

struct communication_meter communication_meter_start(size_t processes);
void communication_meter_add(struct communication_meter *meter, const struct model *model,
                             uint32_t op);
struct communication communication_meter_finish(struct communication_meter *meter);
