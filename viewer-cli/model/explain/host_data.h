/* Marks the waits that the host's own use of memory needs, which no operation shows: it reads what
 * was downloaded, and may refill what was uploaded. */
#pragma once

#include "viewer-cli/model/explain/ancestry.h"

void host_data_mark(struct model *model, struct ancestry *ancestry);
