/* CUPTI's activity records: what ran on the GPU. */
#pragma once

#include "base/error.h"

bool activity_start(struct error *error);
void activity_stop(void);

/* Has CUPTI deliver the buffers whose operations have all finished; with `everything`, the others
 * too, at the price of their unfinished operations. */
void activity_flush(bool everything);
