/* How a process ended that ran no exit handler. It is not the collector's child, so the kernel
 * tells only until its parent has waited for it or, from Linux 6.15 on, through a descriptor. */
#pragma once

#include "schema/record.h"

#include <stdbool.h>

/* Call it while the process lives. Returns a descriptor, or -1. */
int death_watch(int pid);

/* Returns false if the kernel does not tell, as after exec. */
bool death_read(int pid, int watch, struct record_ending *ending);
