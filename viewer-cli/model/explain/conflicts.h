/* Finds, for each operation, the latest earlier ones that use what it uses. */
#pragma once

#include "viewer-cli/model/explain/unread.h"

/* Fills in the model's conflicts, in order of issue, each operation's opacity, and whether each
 * stream's conflicts are in doubt. */
void conflicts_find(struct model *model, const struct unread *unread);
