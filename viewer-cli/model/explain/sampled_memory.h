/* What a kernel's launches ask of the memory, by its samples.
 *
 * The unknown is what one thread asks for when nothing queues. A launch of more threads has a
 * longer queue, so its threads make fewer accesses in a cycle and wait longer for each. The samples
 * give the mean of both over all the launches, and each mean leads to an estimate:
 *
 * - the accesses in a cycle give a floor, if they are coalesced, and a ceiling, if each thread's
 *   access goes to memory on its own;
 * - the wait for each access, over the memory's latency, is the queue, and tells where between the
 *   two the kernel lies.
 *
 * Random reads of 4 bytes may ask for 4% of the bandwidth, and yet wait five times the latency.
 * Only a full memory makes them wait so long, and the ceiling allows that. */
#pragma once

#include "viewer-cli/model/explain/sampled_launches.h"
#include "viewer-cli/model/stall_mix.h"

/* Sets each launch's `block_bandwidth` where the samples show its accesses, and otherwise leaves
 * the guess from its buffers. `is_guess` is set for those that wait much for a cache, or for
 * accesses that the samples do not show. `resident` is the share of a wave's warps that
 * were on the SMs, on average. */
void sampled_memory_fit(const struct trace *trace, struct sampled_kernel kernel,
                        const struct stall_mix *mix, double resident);
