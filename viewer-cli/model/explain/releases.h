/* Marks the waits after which the host takes something away that earlier work was using. Only some
 * frees wait for that work themselves, and no call promises to. */
#pragma once

#include "viewer-cli/model/explain/ancestry.h"

void releases_mark(struct model *model, struct ancestry *ancestry);
