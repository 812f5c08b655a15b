/* The producer's side of finding a collector, shared by the agent and `ktrace run`. */
#pragma once

#include "transport/ring.h"

/* Where kcollect finds the ring that it was started for. */
#define LAUNCH_RING_DESCRIPTOR 3

/* Finds `name` beside the file `neighbour`, or in the `folder` beside that one's folder, as an
 * installation has it, or in the Python package there. `path` holds PATH_MAX bytes. */
bool launch_find_part(const char *neighbour, const char *name, const char *folder, char *path,
                      struct error *error);

/* Starts the kcollect that belongs to the file `neighbour`, and gives it the ring. The caller
 * gets no child and no SIGCHLD, and the collector keeps none of the caller's descriptors. Some
 * thread must already hold the ring's `producer_alive`. Success means only that it started: the
 * ring's state tells the rest. For `terms`, see plan_terms. */
bool launch_collector(const char *neighbour, const char *output, const char *terms,
                      int ring_descriptor, struct error *error);

/* Returns false, with the reason, if the collector failed or died. */
bool launch_collector_is_well(struct ring *ring, struct error *error);

/* Waits for the ring to reach `state`. Returns false, with the reason, if the collector fails or
 * the time runs out. */
bool launch_await(struct ring *ring, enum ring_state state, int64_t timeout_ns,
                  struct error *error);
