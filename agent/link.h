/* The agent's link to a collector: one ring, from its creation to the collector's last word. */
#pragma once

#include "transport/ring.h"

/* Returns a new ring that a collector for `output` is about to drain, or NULL. There is only one at
 * a time. `agent_path` is this library's file. */
struct ring *link_open(const char *agent_path, const char *output, struct error *error);

/* Waits a short while for the collector to store all. Returns whether it did; `message` is then its
 * closing line, which may be empty, and otherwise the reason. */
bool link_finish(struct error *message);

/* Lets the ring go, while the process runs on. */
void link_close(void);

/* Starts a thread that never takes a signal meant for the program. */
bool link_start_thread(void *(*run)(void *), struct error *error);
