/* Puts in doubt each wait of a window that work outside the window may need. */
#pragma once

#include "viewer-cli/model/explain/ancestry.h"
#include "viewer-cli/model/explain/unread.h"

void unread_waits_mark(struct model *model, struct ancestry *ancestry, const struct unread *unread);
