/* The buffers that kernels are given, for a command that does not read the calls. A few short
 * stretches of the trace stand for it all, so that the cost does not grow with its length. */
#pragma once

#include "viewer-cli/analysis/measure/op_config_times.h"

#include <sqlite3.h>

/* Adds them to `facts`, by op config of `trace`, which was read from that database. It reads
 * nothing unless they would tell something of a kernel in `times`, and gives nothing if it cannot.
 */
void buffer_probe(struct kernel_facts *facts, const struct trace *trace,
                  const struct op_config_time *times, sqlite3 *database);
