/* Marks the waits after which the host takes something away that earlier work was using. Only some
 * frees wait for that work themselves, and no call promises to. */
#pragma once

#include "viewer-cli/model/explain/ancestry.h"
#include "viewer-cli/model/explain/unread.h"

void releases_mark(struct model *model, struct ancestry *ancestry, const struct unread *unread);

/* Returns a new array by call info: whether such a call may need running work to have ended. */
bool *releases_disturbing_calls(const struct model *model);
