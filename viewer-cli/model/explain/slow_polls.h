/* Polling loops that sleep between their queries, and so are not stored as one call (see
 * schema/polling.h). Queries amid real work look much the same. What sets a wait apart is that it
 * asks about one thing only, ends with the first success, and is followed at once by other calls.
 */
#pragma once

#include "viewer-cli/model/model.h"

/* Makes the time between such queries host-sync. Needs the holds. */
void slow_polls_find(struct model *model);
