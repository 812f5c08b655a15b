/* Puts in doubt each wait whose two sides are not wholly known. */
#pragma once

#include "viewer-cli/model/explain/unread.h"

/* Call it once the waits' own data is marked, and the operations' opacity is final. */
void unproven_mark(struct model *model, const struct unread *unread);
