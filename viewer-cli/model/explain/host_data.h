/* Marks the waits that the host's own use of memory needs, which no operation shows: it reads what
 * was downloaded, may refill what was uploaded, and reads the times of events. */
#pragma once

#include "viewer-cli/model/explain/ancestry.h"

void host_data_mark(struct model *model, struct ancestry *ancestry);
