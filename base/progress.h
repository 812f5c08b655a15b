/* A bar on stderr for work that takes long. It shows only on a terminal, and only after a moment.
 */
#pragma once

#include <stdint.h>

/* Cheap enough for every thousandth item. A `total` of 0 is unknown. */
void progress_show(const char *label, int64_t done, int64_t total);

/* Takes the bar away, so that something else can be printed. */
void progress_clear(void);
