/* Other tools do not record the stream of a host function. It is that of the operation which its
 * thread issued just before it, or else just after. */
#pragma once

#include "viewer-cli/import/foreign.h"

/* Returns a new array by call: the stream's id for a host function, and otherwise 0. The calls must
 * be in order of start. `issued` leads from a pid and a correlation to the first operation. */
uint32_t *foreign_callbacks_find_streams(const struct foreign *foreign, const struct map *issued);
