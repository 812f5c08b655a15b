/* The collector's main loop: moving the records of many processes into one trace. */
#pragma once

#include "collector/output.h"
#include "transport/ring.h"

/* Drains `first` and every ring that arrives on `listener`, until all their producers have ended
 * or the trace cannot be written. Closes the output, tells each producer how it went, and takes
 * over the ring. `records_path`, if not NULL, receives a record stream too. If NVML hangs, it then
 * ends the process. */
bool drain_all(struct output *output, int listener, struct ring_reader first,
               const char *records_path);
