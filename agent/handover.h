/* Hands the agent's records to a collector: one ring, from its creation to the collector's closing
 * line. */
#pragma once

#include "transport/ring.h"

/* Returns a new ring that a collector for `output` is about to drain, or NULL. There is only one at
 * a time. `agent_path` is this library's file. */
struct ring *handover_open(const char *agent_path, const char *output, const char *terms,
                           struct error *error);

/* Waits a short while for the collector to store all. Returns whether it did; `message` is then its
 * closing line, which may be empty, and otherwise the reason. */
bool handover_finish(struct error *message);

/* Lets the ring go, while the process runs on. */
void handover_close(void);

/* Starts a thread that never takes a signal meant for the program. */
bool handover_start_thread(void *(*run)(void *), struct error *error);
