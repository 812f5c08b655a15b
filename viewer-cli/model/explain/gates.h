/* The gates that an operation passes before it starts. */
#pragma once

#include "viewer-cli/model/explain/gate.h"

/* Fills in the latest gate of each kind that comes from CUDA's ordering rules, by its cause's
 * tie_rank less one. */
void gates_of_orderings(const struct model *model, uint32_t op,
                        struct gate gates[ORDERING_GATE_COUNT]);

/* Finds each operation's last gate. Those that waited for the host get CAUSE_LAUNCH_BOUND. */
void gates_find(struct model *model);
