/* What must come before what, by CUDA's rules. */
#pragma once

#include "viewer-cli/model/order/scenario.h"

/* Without a scenario, builds the DAG of the recording, with every ordering that may have held.
 * With one, leaves out those that the recording contradicts, and those that the scenario fixes. */
void dag_build(struct dag *dag, const struct model *model, const struct scenario *scenario);
