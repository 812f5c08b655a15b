/* Host functions leave no record, so their times are inferred from the work that waited for them.
 */
#pragma once

#include "viewer-cli/model/model.h"

/* Given the DAG's done times for host functions that take no time, returns a new array by node:
 * when each host function must have ended, or NEVER_NS if nothing shows that it took any time.
 * Returns NULL if the trace has no host function. */
int64_t *callbacks_infer_ends(const struct model *model);

/* Given the final done times, sets each host function's `callback_ns`. */
void callbacks_measure(struct model *model);
